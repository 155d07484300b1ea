"""The commands with which a reader looks at one row, quoted for a POSIX shell."""

import os
import shlex
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from ragas_action.report.markup import Code
from ragas_action.result.run import RunInfo

_OPTIONS = ("--config", "--name", "--dataset", "--baseline")
_LONGEST = 400


def show_command(row: str, *options: str) -> Code:
    return _command("show", *options, *(["--"] if row.startswith("-") else []), row)


def run_command(run: RunInfo, row: str, place: Callable[[str], str] = str) -> Code:
    """`place` rewrites each path, which is from the top of the repository. Empty if no config was run."""
    if run.config is None:
        return Code()
    given = {"--config": run.config} | _options_in(run.command)
    options = {key: value if key == "--name" else place(value) for key, value in given.items()}
    words = [word for pair in options.items() if pair != ("--config", "ragas.yml") for word in pair]
    return _command("run", *words, "--id", row)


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


def _command(*words: str) -> Code:
    """Empty where a report could not print it exactly, since a cut or changed command may do anything."""
    command = shlex.join(["ragas-action", *words])
    return Code(command if command.isprintable() and len(command) <= _LONGEST else "")
