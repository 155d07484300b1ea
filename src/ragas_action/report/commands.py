"""The commands that a report offers its reader, quoted for a POSIX shell."""

import os
import shlex
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from ragas_action.report.markup import Block, Code
from ragas_action.result.run import RunInfo
from ragas_action.text import listing

_OPTIONS = ("--config", "--name", "--dataset", "--baseline")
_LONGEST = 1000
_ROWS_A_DOCUMENT = 3


def show_command(row: str, *options: str) -> Code:
    return Code(_command("ragas-action", "show", *options, *(["--", row] if row.startswith("-") else [row])))


def run_command(run: RunInfo, row: str, place: Callable[[str], str] = str) -> Code:
    """`place` rewrites each path, which is from the top of the repository. Empty if no config was run."""
    if run.config is None:
        return Code()
    given = {"--config": run.config} | _options_in(run.command)
    options = {key: value if key == "--name" else place(value) for key, value in given.items()}
    words = [word for pair in options.items() if pair != ("--config", "ragas.yml") for word in pair]
    return Code(_command("ragas-action", "run", *words, "--id", row))


def generate_command(documents: Sequence[str], *options: str) -> Block:
    paths = [f"./{path}" if path.startswith("-") else path for path in documents]
    rows = str(_ROWS_A_DOCUMENT * len(paths))
    return Block(_command("ragas-action", "generate", *paths, "-n", rows, *options) if paths else "")


def accept_command(rows: Sequence[str]) -> Block:
    trailers = [word for row in rows for word in ("--trailer", f"Ragas-Accept: {row} REASON")]
    return Block(_command("git", "commit", "--allow-empty", "-m", f"Accept {listing(rows)}", *trailers))


@lru_cache(maxsize=1)  # the page asks once for each row
def _options_in(command: str) -> dict[str, str]:
    with suppress(ValueError):
        return {key: value for key, value in pairwise(shlex.split(command)) if key in _OPTIONS}
    return {}


def config_option(run: RunInfo, place: Callable[[str], str] = str) -> list[str]:
    config = place(run.config) if run.config else "ragas.yml"
    return [] if config == "ragas.yml" else ["--config", config]


def from_here(path: str) -> str:
    """A path from the top of the repository, as it is typed in the current folder."""
    here = Path.cwd()
    top = next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)
    with suppress(OSError, ValueError):  # not every string is a path
        if (top / path).exists():
            return os.path.relpath(top / path)
    return path


def _command(*words: str) -> str:
    """Empty where a report could not print it exactly, since a cut or changed command may do anything."""
    command = shlex.join(words)
    return command if command.isprintable() and len(command) <= _LONGEST else ""
