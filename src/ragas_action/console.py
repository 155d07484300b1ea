"""Lines for a terminal or a CI log, in which users' text stays text."""

import os
import re
import sys
import traceback
from collections.abc import Mapping
from typing import TextIO

from ragas_action.redact import Redactor
from ragas_action.text import printable

_COMMAND = re.compile(r"^([^\S\n]*):(?=:)", re.MULTILINE)
_LEGACY_COMMAND = re.compile(r"##(?=(?:vso)?\[)")


def plain(text: str) -> str:
    """The text with no control character and nothing that a runner would take for a command."""
    text = _COMMAND.sub(r"\1: ", printable(text))
    return _LEGACY_COMMAND.sub("## ", text)


def say(text: str) -> None:
    """Print a result."""
    _print(text, sys.stdout)


def note(text: str) -> None:
    """Print progress, a warning or an error."""
    _print(text, sys.stderr)


def _print(text: str, stream: TextIO) -> None:
    try:
        print(plain(text), file=stream, flush=True)
    except BrokenPipeError:  # a reader that has left, such as `head`, must not change the exit code
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def show_bug(bug: BaseException, env: Mapping[str, str]) -> None:
    note(Redactor(env)("".join(traceback.format_exception(bug))))
