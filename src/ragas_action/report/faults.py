"""The word for what is wrong with an answer, and how bad that is."""

import re
from collections.abc import Mapping

from ragas_action.metrics.refusal import declines
from ragas_action.result.metrics import MetricDefinition
from ragas_action.result.rows import ScoredRow

_WORST_FIRST = ("false", "missing", "declined", "unsupported", "incomplete", "")
_OF_SUPPORT = ("faithfulness", "nv_response_groundedness")
"""The metrics that ask a language model whether the passages support the answer."""
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")


def fault(row: ScoredRow, metrics: Mapping[str, MetricDefinition]) -> str:
    """One of `_WORST_FIRST`, by the metrics on which the row did badly. Empty where they do not tell."""
    cells = [row.cells[name] for name in metrics if name in row.cells]
    if row.failure or row.response == "":
        return "missing"
    if judged := next((said.fault for cell in cells for said in cell.evidence if said.fault), None):
        return judged
    is_refusal = any(cell.state == "no_claims" for cell in cells) or declines(row.response or "")
    if is_refusal and row.expect != "refusal" and not declines(row.reference or ""):
        return "declined"
    return "unsupported" if any(metric.type in _OF_SUPPORT for metric in metrics.values()) else ""


def gravity(row: ScoredRow, metrics: Mapping[str, MetricDefinition]) -> int:
    """The answer's place among the faults, from 0 for the worst."""
    word = fault(row, metrics)
    return 0 if word in ("", "unsupported") and _has_another_number(row) else _WORST_FIRST.index(word)


def _has_another_number(row: ScoredRow) -> bool:
    """Whether a number of the reference gave way to another, which a measure of likeness hardly sees."""
    texts = (row.reference, row.before and row.before.response, row.response)
    expected, before, now = (set(_NUMBER.findall(text or "")) for text in texts)
    return bool((expected & before) - now and now - expected - before)
