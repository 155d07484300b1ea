"""Progress: a bar on a terminal, and a plain line now and then in a log."""

import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from ragas_action import console
from ragas_action.plumbing import packages

if TYPE_CHECKING:
    from rich.progress import Progress as Bar

_SECONDS_A_LINE = 10


class Progress:
    def __init__(self) -> None:
        self._bar: Bar | None = None
        self._is_terminal = sys.stderr.isatty()
        self._last_line = time.monotonic()
        if self._is_terminal:
            self("Starting", 0, 0)

    def __call__(self, step: str, done: int, total: int) -> None:
        if self._is_terminal:
            self._bar = self._bar or _start_bar()
            self._bar.update(self._bar.task_ids[0], description=step, completed=done, total=total or None)
        elif time.monotonic() - self._last_line >= _SECONDS_A_LINE:
            self._last_line = time.monotonic()
            console.note(f"{step}: {done} of {total} rows")

    def close(self) -> None:
        if self._bar:
            with suppress(OSError):  # the terminal was closed
                self._bar.stop()


def _start_bar() -> "Bar":
    packages.require("terminal")
    from rich import progress
    from rich.console import Console

    columns = (progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeElapsedColumn())
    bar = progress.Progress("{task.description}", *columns, console=Console(stderr=True), transient=True)
    bar.add_task("", total=None)
    bar.start()
    return bar
