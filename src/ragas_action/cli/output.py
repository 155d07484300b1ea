"""What several commands print: progress, rows, and how a dataset was read."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import click

from ragas_action import console
from ragas_action.dataset import Dataset
from ragas_action.plumbing import packages

_SECONDS_A_LINE = 10


@contextmanager
def progress() -> Iterator[Callable[[str, int, int], None]]:
    """A function of the step, the rows done and the rows in all: a bar on a terminal, and lines in a log."""
    if not sys.stderr.isatty():
        yield _line_now_and_then()
        return
    packages.require("terminal")
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = (BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    bar = Progress("{task.description}", *columns, console=Console(stderr=True), transient=True)
    task = bar.add_task("Starting", total=None)
    bar.start()
    try:
        yield lambda step, done, total: bar.update(task, description=step, completed=done, total=total)
    finally:
        with suppress(OSError):  # the terminal was closed
            bar.stop()


def _line_now_and_then() -> Callable[[str, int, int], None]:
    last_line = time.monotonic()

    def show(step: str, done: int, total: int) -> None:
        nonlocal last_line
        if time.monotonic() - last_line >= _SECONDS_A_LINE:
            last_line = time.monotonic()
            console.note(f"{step}: {done} of {total} rows")

    return show


def print_record(record: dict[str, Any]) -> None:
    """One line of JSON, in UTF-8 whatever the locale. What the console would alter is escaped."""
    line = json.dumps(record, ensure_ascii=False)
    if console.plain(line) != line:
        line = json.dumps(record).replace("#", "\\u0023")
    click.echo(line.encode())


def describe(dataset: Dataset) -> None:
    """Say which column was taken for what."""
    if renamed := [f"'{column}' as {field}" for field, column in dataset.columns.items() if column != field]:
        console.note(f"Read {', '.join(renamed)}.")
    for note in dataset.notes:
        console.note(f"note: {note}")
