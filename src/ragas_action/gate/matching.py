"""Which of a run's scores may be compared with which of the baseline's."""

from ragas_action.result.models import Result
from ragas_action.result.rows import Cell, ScoredRow

BARE = Cell.model_construct()
"""Stands for the cell of a score that came with nothing behind it."""


def shared_metrics(head: Result, base: Result | None) -> list[str]:
    """The metrics that both sides have from the same scorer. An unknown scorer matches any."""
    known = base.metrics if base else {}
    return [
        name
        for name, metric in head.metrics.items()
        if name in known and not _differ(metric.scorer, known[name].scorer)
    ]


def rows_by_id(result: Result | None) -> dict[str, ScoredRow]:
    return {row.id: row for row in result.rows} if result else {}


def same_test(row: ScoredRow, old: ScoredRow, metric: str) -> bool:
    """Whether the golden fields that the metric reads are as they were."""
    basis, old_basis = row.cells.get(metric, BARE).basis, old.cells.get(metric, BARE).basis
    return basis == old_basis if basis and old_basis else not reworded(row, old)


def reworded(row: ScoredRow, old: ScoredRow) -> bool:
    return _differ(row.user_input, old.user_input) or _differ(row.reference, old.reference)


def same_answer(cell: Cell, old: Cell) -> bool:
    """Whether the judge was shown exactly the same thing, so that any difference is its own noise."""
    return bool(cell.fingerprint) and cell.fingerprint == old.fingerprint


def _differ(one: object, other: object) -> bool:
    return bool(one and other) and one != other
