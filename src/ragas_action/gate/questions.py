"""Counts each question once, by its answer, and weighs the worse answers against the better ones."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ragas_action.gate import stats
from ragas_action.gate.moves import DROP, RISE, Move, furthest_first
from ragas_action.gate.policy import LOSS, TOLERANCE, TOO_MANY
from ragas_action.gate.series import Pair, Series
from ragas_action.result.findings import Code, Finding
from ragas_action.result.metrics import Verdict

_CLEAR_GAIN = 3
"""Gains of this many times the loss pass. Less is a trade-off."""


class Change(NamedTuple):
    """By how much one score of a row got better, or worse where that is negative."""

    row: str
    amount: float
    of_answer: bool
    """False where retrieval stands in for the answer."""


@dataclass
class Questions:
    all_series: Sequence[Series]

    def counts(self, series: Series, pair: Pair) -> bool:
        """Whether this score speaks for the row's answer.

        Retrieval only explains, unless nothing measures whether the answer is right. Even then it cannot have
        harmed an answer that is scored and has not changed.
        """
        if series.planned.role != "retrieval":
            return True
        return pair.row not in self._rows_with["rightness"] and not (
            pair.same_answer and pair.row in self._rows_with["answer"]
        )

    def weigh(self, confirmed: Sequence[Move], rose: Iterable[Series] = ()) -> list[Finding]:
        """What the confirmed moves come to. On a metric whose mean `rose`, small gains count too."""
        changes = [
            _change(move.series, move.pair, move.direction * move.weight)
            for move in confirmed
            if _is_weighed(move)
        ]
        for series in rose:
            changes += self._spread_gain(series, {move.pair.row for move in confirmed})
        counted = _one_for_each_question(changes)
        worse = {change.row for change in counted if change.amount < 0}
        moves = [move for move in confirmed if move.direction == DROP and move.pair.row in worse]
        if not moves:
            return []
        loss, gain = _loss_and_gain(counted)
        if loss - gain >= LOSS - TOLERANCE or self.too_many_broke(moves):
            return [finding("rows_broke", "fail", moves)]
        if gain >= _CLEAR_GAIN * loss - TOLERANCE:
            return [finding("gain_with_cost", "pass", moves)]
        if loss < LOSS - TOLERANCE:
            return [finding("rows_broke", "pass", moves)]
        return [finding("trade_off", "inconclusive", moves)]

    def too_many_broke(self, drops: Sequence[Move]) -> bool:
        """Whether so many answers lost half their score that no gain makes up for them."""
        of_answers = (move for move in drops if move.series.planned.role != "retrieval" and _is_weighed(move))
        broken = {move.pair.row for move in of_answers if move.weight >= LOSS - TOLERANCE}
        return len(broken) >= max(2, TOO_MANY * len(set().union(*self._rows_with.values())) - TOLERANCE)

    def _spread_gain(self, series: Series, moved_far: set[str]) -> list[Change]:
        """The net gain of the rows that did not move far, as a share for each of them."""
        pairs = [p for p in series.pairs if p.can_gain and p.row not in moved_far and self.counts(series, p)]
        each = stats.mean([pair.first - stats.mean(pair.before) for pair in pairs]) if pairs else 0.0
        return [_change(series, pair, each) for pair in pairs] if each > 0 else []

    @cached_property
    def _rows_with(self) -> dict[str, set[str]]:
        """For each role, the rows that a gated metric of that role is compared on."""
        rows = defaultdict[str, set[str]](set)
        for series in self.all_series:
            if series.gated and not series.metric.check:
                rows[series.planned.role].update(pair.row for pair in series.pairs)
        return rows


def _is_weighed(move: Move) -> bool:
    """Whether the move adds to the losses or gains. A check has no size, and a new row no former score."""
    if move.series.metric.check or not move.pair.before:
        return False
    return move.direction == DROP or move.pair.can_gain


def _change(series: Series, pair: Pair, amount: float) -> Change:
    """The change of a score. One that rose beside the very same answer shows only better passages."""
    of_answer = series.planned.role != "retrieval" and not (amount > 0 and pair.same_answer)
    return Change(pair.row, amount, of_answer)


def _one_for_each_question(changes: Iterable[Change]) -> list[Change]:
    """Each question's largest change. A worse answer outranks any retrieval, and a drop an equal rise."""
    by_row = defaultdict(list)
    for change in changes:
        by_row[change.row].append(change)
    counted = []
    for own in by_row.values():
        if any(change.of_answer and change.amount < 0 for change in own):
            own = [change for change in own if change.of_answer or change.amount < 0]
        counted.append(max(own, key=lambda one: (round(abs(one.amount), 9), one.amount < 0, one.of_answer)))
    return counted


def _loss_and_gain(changes: Sequence[Change]) -> tuple[float, float]:
    """The summed losses and gains. Better retrieval offsets only worse retrieval, never a false answer."""

    def total(direction: int, *, of_answer: bool) -> float:
        return sum(max(0.0, direction * each.amount) for each in changes if each.of_answer == of_answer)

    answers_lost, retrieval_lost = total(DROP, of_answer=True), total(DROP, of_answer=False)
    answers_gained, retrieval_gained = total(RISE, of_answer=True), total(RISE, of_answer=False)
    offset = min(retrieval_gained, retrieval_lost) if answers_lost else retrieval_gained
    return answers_lost + retrieval_lost, answers_gained + offset


def strict_failures(confirmed: Sequence[Move]) -> list[Finding]:
    """The failed checks and the broken critical rows. No gain makes up for them."""
    by_series = defaultdict(list)
    for move in confirmed:
        if move.is_strict:
            by_series[move.series].append(move)
    return [
        finding("check_failed" if series.metric.check else "critical_row_broke", "fail", moves, series.name)
        for series, moves in by_series.items()
    ]


def finding(code: Code, verdict: Verdict, moves: Sequence[Move], metric: str = "") -> Finding:
    reruns = min(move.reproduced for move in moves)
    return Finding(code=code, verdict=verdict, metric=metric, rows=furthest_first(moves), reruns=reruns)
