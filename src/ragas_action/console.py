"""Lines for a terminal or a CI log, in which users' text stays text."""

import os
import re
import sys
import traceback
from collections.abc import Mapping
from typing import TextIO

from ragas_action.privacy import Redactor

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_COMMAND = re.compile(r"^([^\S\n]*):(?=:)", re.MULTILINE)
_LEGACY_COMMAND = re.compile(r"##(?=(?:vso)?\[)")


def plain(text: str) -> str:
    """The text with no control character and nothing that a runner would take for a command."""
    text = _COMMAND.sub(r"\1: ", _CONTROL.sub(" ", text))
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
