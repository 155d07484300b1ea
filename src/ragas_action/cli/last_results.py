"""The last result of the whole set, which outlasts the runs of a part that follow it."""

import shutil
from contextlib import suppress
from pathlib import Path

from ragas_action.errors import DataError
from ragas_action.result.io import read_result
from ragas_action.result.models import Result

WHOLE = "whole-result.json"


def keep_whole_result(folder: Path) -> None:
    """Copy result.json, if it is of the whole set, before a run of a part replaces it."""
    with suppress(DataError, OSError):  # There is none yet, or writing the reports will say what is wrong.
        if _is_whole(read_result(folder / "result.json")):
            shutil.copyfile(folder / "result.json", folder / WHOLE)


def forget_whole_result(folder: Path) -> None:
    with suppress(OSError):
        (folder / WHOLE).unlink()


def last_results(folder: Path) -> list[Result]:
    """The last result. If that is of a part, the last whole result comes before it."""
    last = read_result(folder / "result.json")
    return [last] if _is_whole(last) or not (folder / WHOLE).exists() else [read_result(folder / WHOLE), last]


def _is_whole(result: Result) -> bool:
    return bool(result.rows) and not result.run.part
