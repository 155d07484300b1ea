"""The one family of errors that users see. Any other exception is a bug of ours."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import ClassVar


class UserError(Exception):
    """What is wrong, where it is, and what to do about it."""

    stage: ClassVar[str] = "run"

    def __init__(self, what: str, *, where: str = "", fix: str = "", output: str = "", row: str = "") -> None:
        super().__init__(what)
        self.row = row
        """The id of the row to look at. The reports give the command that runs it."""
        self.output = output
        """What the user's own code printed. It is withheld wherever the application's text is."""
        self.what = what
        self.where = where
        self.fix = fix

    def __str__(self) -> str:
        located = f"{self.where}: {self.what}" if self.where else self.what
        return f"{located}\n{self.fix}" if self.fix else located


class ConfigError(UserError):
    stage = "config"


class SettingError(ConfigError):
    """A wrong setting, known by its keys. The loader turns them into a line."""

    def __init__(self, keys: tuple[str | int, ...], what: str, *, fix: str = "") -> None:
        super().__init__(what, where=".".join(map(str, keys)), fix=fix)
        self.keys = keys


class DataError(UserError):
    stage = "data"


class TargetError(UserError):
    stage = "target"


class JudgeError(UserError):
    stage = "judge"


class MissingKeyError(JudgeError):
    stage = "key"


class BudgetError(UserError):
    stage = "budget"


class BaselineError(UserError):
    stage = "baseline"


class SelectionError(UserError):
    """An option names rows that the golden set does not have."""


class CancelledError(UserError):
    stage = "cancelled"


class PublishError(UserError):
    stage = "publish"


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that names the nearest known word, or all of them when none is near."""
    choices = list(known)
    if near := get_close_matches(word.lower(), choices, n=1):
        return f"Did you mean '{near[0]}'?"
    return f"Use one of: {', '.join(choices)}."
