"""The rows to look at first, and whether there is anything to look at."""

from typing import NamedTuple

from ragas_action.report.diagnosis import cause, question
from ragas_action.report.ranking import VISIBLE, Suspect, low_rows, moved_rows, span
from ragas_action.result.findings import Changes
from ragas_action.result.models import Result


class WorstRow(NamedTuple):
    id: str
    line: int | None
    metric: str
    before: float | None
    """None for a row that is named for its low score, not for a fall."""
    after: float | None
    """None where the answer became a refusal."""
    cause: str
    """One line of plain text. It may quote the application, and is not escaped."""
    question: str


def suspects(result: Result) -> list[Suspect]:
    """The rows that fell. Where a metric fails though none fell on it, those that hold it past its limit."""
    if result.verdict == "error":
        return []
    fallen = moved_rows(result)
    blamed = (result.metrics[shift.metric].verdict == "fail" for row in fallen for shift in row.shifts)
    return fallen if result.verdict != "fail" or any(blamed) else low_rows(result)


def featured(result: Result) -> list[Suspect]:
    """The rows that a report leads with. A first run has no suspects, but its low scores are news."""
    first = result.baseline is None and result.verdict != "error"
    return suspects(result) or (low_rows(result) if first else [])


def worst_rows(result: Result, count: int) -> list[WorstRow]:
    return [
        WorstRow(
            row.id,
            row.line,
            worst.metric,
            worst.before,
            worst.after,
            cause(row, worst.metric),
            question(row, 100),
        )
        for row, (worst, *_) in suspects(result)[:count]
    ]


def something_moved(result: Result) -> bool:
    """Whether a reviewer would learn anything from a comment."""
    return (
        result.verdict != "pass"
        or result.baseline is None
        or result.findings.changes != Changes()
        or any(abs(metric.delta or 0) >= VISIBLE * span(metric) for metric in result.metrics.values())
        or bool(moved_rows(result) or moved_rows(result, rose=True))
    )
