"""The samples that make a result fit to be the next baseline. A sample is one run of the application."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ragas_action.gate import means, moves, outages, single_run, stats
from ragas_action.gate.asks import Ask
from ragas_action.gate.moves import DROP, FEW_RERUNS, RISE, Move
from ragas_action.gate.policy import FAR, LOSS, SAMPLES_KEPT, SAMPLES_WANTED, VISIBLE
from ragas_action.gate.series import Pair, Series
from ragas_action.result.rows import ScoredRow
from ragas_action.suite.plan import Plan, Sampling

_SHIFTED_DOWN, _SHIFTED_UP = -2.33, 3.0
"""The z scores at which a merge has given a mean a new level, which costs three passes to sample.

A drop that is missed would be pinned on the next change. A rise that is missed only lowers the bar a little.
"""


class Carried(NamedTuple):
    earlier: list[float]
    collapsed: bool = False


class History:
    """Decides which of the baseline's samples of one metric still apply to this run's rows."""

    def __init__(self, series: Series, plan: Plan, down: set[str]) -> None:
        self._series, self._plan = series, plan
        self._pairs = [pair for pair in series.pairs if pair.planned.origin == "head"]
        self._outage = outages.collapsed(series, down)
        self._has_shifted = self._mean_has_shifted()
        # Where no score varies, even a small move is a new level.
        far = FAR if series.noisy_baseline else VISIBLE
        self._moves: dict[str, Move] = {
            move.pair.row: move
            for direction in (DROP, RISE)
            for move in moves.far_moves(series, direction, has_reruns=plan.sampling.has_reruns, far=far)
        }
        # A file gives one sample, which shows a new level only if the other answers repeat word for word.
        self._can_tell_noise = plan.target != "file" or single_run.stand_still(
            [series], list(self._moves.values()), in_words=True
        )

    def carried(self, *, is_new_sample: bool) -> dict[str, Carried]:
        """For each row, its earlier samples. `is_new_sample` says that the application was run."""
        series = self._series
        found = {pair.row: self._carry(pair, is_new_sample and not pair.replayed) for pair in self._pairs}
        for row, _ in series.unscored:  # a row that the judge failed on keeps its past
            old = self._plan.rows[row.id].compared_with
            if old and series.planned.compared_with and series.name in old.cells:
                latest = [score] if (score := old.scores.get(series.name)) is not None else []
                found[row.id] = Carried([*old.cells[series.name].earlier, *latest][1 - SAMPLES_KEPT :])
        return found

    def new_levels(self) -> Iterator[Ask]:
        """After a merge, a score that moved far is sampled again until it comes back or has a new level."""
        for row, move in self._moves.items():
            if move.is_open and move.reruns < FEW_RERUNS:
                yield Ask("repeat", row, self._series.name, moves.next_reruns(move, FEW_RERUNS))

    def _carry(self, pair: Pair, is_new_sample: bool) -> Carried:
        old = pair.planned.compared_with
        if old and pair.is_still_down and pair.change < FAR:
            return Carried(old.cells[self._series.name].earlier, collapsed=True)
        if pair.row in self._outage:
            kept = pair.before
        elif self._has_new_level(pair):
            kept = []
        else:
            kept = pair.before if is_new_sample else pair.before[:-1]
        scale = self._series.scale
        return Carried(scale.scores(kept[1 - SAMPLES_KEPT :]), collapsed=pair.row in self._outage)

    def _has_new_level(self, pair: Pair) -> bool:
        """Samples from before a change that was merged would pin it on the next one."""
        if not pair.same_test:
            return True
        if not pair.same_output and (self._has_shifted or self._plan.target is None):
            return True
        move = self._moves.get(pair.row)
        if not move or move.came_back or not self._can_tell_noise:
            return False
        return move.reruns > 0 or move.size >= LOSS

    def _mean_has_shifted(self) -> bool:
        """Only first samples count, since the rows that were re-run were chosen for having moved."""
        pairs = [pair for pair in self._pairs if not pair.is_settled and pair.same_test]
        if not (self._series.moved and pairs):
            return False
        step = stats.mean([stats.clipped_change(pair.before, [pair.first]) for pair in pairs])
        is_large = abs(step) >= self._plan.rules.min_effect / 2
        return is_large and not _SHIFTED_DOWN < means.evidence(pairs, 0).z < _SHIFTED_UP


def was_run(plan: Plan, all_series: Sequence[Series]) -> bool:
    """Whether the run is a new sample. A file of answers in which none changed was only read again."""
    if plan.target == "file":
        return any(not pair.same_output for series in all_series for pair in series.pairs)
    return plan.target is not None and plan.sampling is not Sampling.REUSED


def wanted(series: Series, row: ScoredRow) -> int:
    """How many samples a baseline should have of this row, beside its latest."""
    return (SAMPLES_KEPT if series.metric.check or row.critical else SAMPLES_WANTED) - 1
