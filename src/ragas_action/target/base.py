"""What each kind of target provides."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from ragas_action.rows import Row
from ragas_action.target.reply import Reply

Payload = dict[str, Any]
"""A row as the application is sent it."""


class Target(ABC):
    """Built from `(settings, root, env)`, which checks the settings and starts nothing."""

    concurrency: int | None = None
    """The calls that it takes at once. None if it sets its own pace."""
    stays_alive = False
    """Whether one process of ours answers sample after sample."""
    history_note = ""
    """What to tell the user, if a row has earlier turns and the application cannot know them."""
    golden_set: Sequence[Row] = ()
    """All the rows, of which this run may ask only some."""

    def expect(self, rows: Sequence[Row]) -> None:  # noqa: B027
        """Learn which rows will be asked next. Raises a UserError if they cannot be."""

    async def start(self) -> None:  # noqa: B027
        """Wait for the end of its start-up, if it tells when that is. Raises CallFailed."""

    @abstractmethod
    async def call(self, row: Row, payload: Payload) -> Reply:
        """One attempt at one row. Raises CallFailed."""

    async def stop(self, *, kill: bool = False) -> None:  # noqa: B027
        """Leave nothing running. A later call starts it afresh."""
