"""When the scores that are missing leave no verdict."""

from collections.abc import Sequence

from ragas_action.gate.causes import worst
from ragas_action.gate.columns import Column
from ragas_action.gate.matching import BARE
from ragas_action.gate.weighing import Weighing
from ragas_action.result.models import Result
from ragas_action.result.run import Problem
from ragas_action.text import count

_RUN_AGAIN = (
    "Run again: only the missing scores are paid for. If the same rows stay unscored, see their cause."
)
_MEND_TABLE = "Score those rows again, or take them, or that column, out of both tables."
_GIVE_FIELDS = "Check that the rows have the fields that the metrics read, and that the application answers."


def outside_error(result: Result) -> Problem | None:
    """The result's error, unless an earlier decision put it there."""
    ours = result.error and result.error.fix in (_RUN_AGAIN, _MEND_TABLE, _GIVE_FIELDS)
    return None if ours else result.error


def problem_with(columns: Sequence[Column], readings: Sequence[Weighing]) -> tuple[Problem, set[str]] | None:
    """Why there is no verdict, if there is none, and the metrics that are to blame."""
    if crowded := [column for column in columns if column.too_many_missing or _all_missing(column)]:
        column = max(crowded, key=lambda column: len(column.missing))
        total = count(len(column.missing) + len(column.scores), "row")
        lacking = f"{len(column.missing):,} of {total}"
        what = f"The judge gave no {column.name} score for {lacking}, too many to decide."
        return _unscored(what, crowded)
    if len({reading.verdict for reading in readings}) > 1:
        gapped = [c for c in columns if c.missing or any(None in pair.fresh for pair in c.pairs)]
        rows = {row.id for column in gapped for row in column.missing}
        rows |= {pair.row for column in gapped for pair in column.pairs if None in pair.fresh}
        return _unscored(
            f"The judge gave no score for {count(len(rows), 'row')} that could change the outcome.", gapped
        )
    cause = worst(readings[0].causes)
    if cause and cause.verdict == "fail":
        return None
    if not any(column.scores for column in columns):
        return Problem(stage="judge", what="No row has a score.", fix=_GIVE_FIELDS), {c.name for c in columns}
    if cause and cause.verdict == "error":
        return Problem(stage="judge", what=f"{cause.metric} {cause.clause}.", fix=_GIVE_FIELDS), set()
    return None


def _all_missing(column: Column) -> bool:
    return bool(column.missing) and not column.scores


def _unscored(what: str, columns: Sequence[Column]) -> tuple[Problem, set[str]]:
    firsts = ((column.missing[0], column.name) for column in columns if column.missing)
    where = ""
    if first := next(firsts, None):
        row, metric = first
        cause = row.cells.get(metric, BARE).cause
        where = f"row {row.id}" + (f" ({cause.rstrip('.')})" if cause else "")
    fix = _RUN_AGAIN if any(column.metric.scorer for column in columns) else _MEND_TABLE
    return Problem(stage="judge", what=what, where=where, fix=fix), {column.name for column in columns}
