"""The rows that are to blame, one line each, for annotations."""

from typing import NamedTuple

from ragas_action.report.diagnosis import cause, objections, question
from ragas_action.report.ranking import Ranking
from ragas_action.result.models import Result
from ragas_action.result.rows import ScoredRow


class WorstRow(NamedTuple):
    id: str
    line: int | None
    """None also for a row that the change removes."""
    metric: str
    before: float | None
    """None for a row that is named for its low score, not for a drop."""
    after: float | None
    """None where the answer became a refusal."""
    cause: str
    """One line of plain text. It may quote the application, and is not escaped."""
    question: str


def worst_rows(result: Result, count: int) -> list[WorstRow]:
    """A first run that passes blames none."""
    if result.baseline is None and result.verdict == "pass":
        return []
    removed = {row.id for row in result.removed_rows}
    return [
        WorstRow(
            row.id,
            None if row.id in removed else row.line,
            worst.metric,
            worst.before,
            worst.after,
            _explanation(result, row, worst.metric),
            question(row, 100),
        )
        for row, (worst, *_) in Ranking(result).worst[:count]
    ]


def _explanation(result: Result, row: ScoredRow, metric: str) -> str:
    clues = objections(row, metric, result.metrics[metric], 120)
    return " ".join([cause(row, [metric]), *map(str, clues[:1])]).strip() or "No reason is on record."
