"""The samples that make a result fit to be the next baseline. A sample is one run of the target."""

from ragas_action.gate.asking import Ask
from ragas_action.gate.matching import BARE, rows_by_id, same_answer, same_test, shared_metrics
from ragas_action.gate.thresholds import EARLIER_KEPT, EARLIER_WANTED
from ragas_action.gate.weighing import can_ask
from ragas_action.result.models import Result
from ragas_action.result.rows import ScoredRow


def carry_samples(head: Result, base: Result | None) -> Result:
    """The decided `head`, with each cell's `earlier` taken over from the baseline where it still applies."""
    if base is None:
        return head
    carrier, old_rows = _Carrier(head, base), rows_by_id(base)
    return head.model_copy(update={"rows": [carrier.carry(row, old_rows.get(row.id)) for row in head.rows]})


def samples_wanted(result: Result) -> list[Ask]:
    """The cells that a baseline should top up, and how many samples each should add to its `earlier`."""
    if not can_ask(result):
        return []
    return sorted(
        Ask(row.id, name, short)
        for row in result.rows
        for name, cell in row.cells.items()
        if row.scores.get(name) is not None
        and (short := (EARLIER_KEPT if row.critical else EARLIER_WANTED) - len(cell.earlier)) > 0
    )


class _Carrier:
    def __init__(self, head: Result, base: Result) -> None:
        self._shared = shared_metrics(head, base)
        self._has_target = head.run.target is not None
        self._ran = head.run.can_ask_again or (
            self._has_target and not head.run.reused and _any_new(head, base)
        )
        self._shifted = {name for name, metric in head.metrics.items() if metric.worsened or metric.improved}
        self._slices = {(part.tag, part.metric) for part in head.findings.slices if part.verdict == "fail"}
        # A move that could have been asked again, and was not, may be real; and stale samples hide falls.
        lasting = (True, None) if can_ask(head) else (True,)
        moves = head.findings.fell + head.findings.rose
        self._moved = {(move.row, move.metric) for move in moves if move.repeated in lasting}

    def carry(self, row: ScoredRow, old: ScoredRow | None) -> ScoredRow:
        cells = {}
        for name, cell in row.cells.items():
            comparable = old and name in self._shared and same_test(row, old, name)
            earlier = self._earlier(row, old, name)[-EARLIER_KEPT:] if old and comparable else []
            cells[name] = cell if earlier == cell.earlier else cell.model_copy(update={"earlier": earlier})
        return row.model_copy(update={"cells": cells})

    def _earlier(self, row: ScoredRow, old: ScoredRow, name: str) -> list[float]:
        cell, old_cell, latest = row.cells[name], old.cells.get(name, BARE), old.scores.get(name)
        if not same_answer(cell, old_cell) and self._starts_afresh(row, name):
            return [sample for sample in cell.again if sample is not None]
        return [*old_cell.earlier, latest] if self._ran and latest is not None else old_cell.earlier

    def _starts_afresh(self, row: ScoredRow, name: str) -> bool:
        return (
            not self._has_target
            or name in self._shifted
            or (row.id, name) in self._moved
            or any((tag, name) in self._slices for tag in row.tags)
        )


def _any_new(head: Result, base: Result) -> bool:
    """A file of answers in which none changed was only read again, and is no new sample."""
    old_rows = rows_by_id(base)
    return any(
        cell.fingerprint != old.cells[name].fingerprint
        for row in head.rows
        if (old := old_rows.get(row.id))
        for name, cell in row.cells.items()
        if name in old.cells and same_test(row, old, name)
    )
