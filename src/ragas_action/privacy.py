"""Decides whether text may be kept, and takes it out of a result where it may not."""

from typing import Literal, TypeVar

from ragas_action.result.models import Result
from ragas_action.result.rows import Scored, ScoredRow
from ragas_action.result.run import RunInfo
from ragas_action.rows import APPLICATION_TEXT, EXPECTATIONS

S = TypeVar("S", bound=Scored)
TextSetting = Literal["auto", "show", "hide"]

REFERENCE_FIELDS = ("other_references", *(field for field in EXPECTATIONS if field != "expect"))
"""The fields of a golden row that give away the right answer."""


def may_keep_text(setting: TextSetting, *, public: bool) -> bool:
    """Whether the application's text may be stored and shown. `setting` is `report.text`."""
    return setting == "show" or (setting == "auto" and not public)


def apply_text_policy(result: Result, setting: TextSetting, *, public: bool) -> Result:
    """The result as it may be stored and shown, with `run.text` saying which it is."""
    if setting == "auto" and result.run.text == "opted_in":
        setting = "show"
    if result.run.text == "withheld" or not may_keep_text(setting, public=public):
        return withhold_text(result)
    return with_run(result, text="opted_in" if setting == "show" else "kept")


def withhold_text(result: Result) -> Result:
    """The result with no answers, passages or judge's words. Scores, fingerprints and digests stay."""
    run = result.run
    against = result.against and with_run(result.against, dataset_committed=run.dataset_committed)
    return with_run(result, text="withheld").model_copy(
        update={
            "rows": [_bare_row(row, run) for row in result.rows],
            "removed_rows": [_bare_row(row, run) for row in result.removed_rows],
            "replay": result.replay and result.replay.without_text(),
            "against": against and withhold_text(against),
            "error": result.error and result.error.model_copy(update={"output": ""}),
        }
    )


def with_run(result: Result, **facts: object) -> Result:
    return result.model_copy(update={"run": result.run.model_copy(update=facts)})


def _bare_row(row: ScoredRow, run: RunInfo) -> ScoredRow:
    """A golden set that the repository does not hold is as private as the answers, but for its questions."""
    update: dict[str, object] = {"before": row.before and _bare(row.before)}
    if not run.dataset_committed:
        update |= dict.fromkeys(REFERENCE_FIELDS) | {"extra": {}}
        if run.target is None and isinstance(row.user_input, list):  # The other turns are the application's.
            update["user_input"] = [turn for turn in row.user_input if turn.type == "human"]
    return _bare(row).model_copy(update=update)


def _bare(side: S) -> S:
    cells = {name: cell.model_copy(update={"evidence": []}) for name, cell in side.cells.items()}
    return side.model_copy(update=dict.fromkeys(APPLICATION_TEXT) | {"cells": cells})
