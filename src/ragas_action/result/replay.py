"""What a result records of the application's own model calls."""

from typing import Self

from ragas_action.model import Record


class RequestChange(Record):
    """One way in which the application's requests differ from the baseline's."""

    what: str
    """Such as "model", "temperature" or "system prompt". Never holds the application's text."""
    requests: int
    before: str = ""
    after: str = ""


class ReplayInfo(Record):
    replayed: int = 0
    live: int = 0
    changes: list[RequestChange] = []

    def without_text(self) -> Self:
        changes = [RequestChange(what=change.what, requests=change.requests) for change in self.changes]
        return self.model_copy(update={"changes": changes})
