"""The samples that make a result fit to be the next baseline. A sample is one run of the application."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from ragas_action.gate import means, moves, outages, single_run, stats
from ragas_action.gate.asks import Ask
from ragas_action.gate.moves import DROP, FEW_RERUNS, RISE, Move
from ragas_action.gate.policy import FAR, LOSS, SAMPLES_KEPT, SAMPLES_WANTED, VISIBLE
from ragas_action.gate.series import Pair, Series
from ragas_action.result.rows import Cell, ScoredRow
from ragas_action.suite.plan import Plan, Samples, Sampling

_SHIFTED_DOWN, _SHIFTED_UP = -2.33, 3.0
"""The z scores at which a merge has given a mean a new level, which costs three passes to sample.

A drop that is missed would be pinned on the next change. A rise that is missed only lowers the bar a little.
"""


class NextBaseline:
    """Which samples the result keeps for the next change to be compared with, and which it still lacks."""

    def __init__(self, all_series: Sequence[Series], plan: Plan, samples: Samples) -> None:
        self._series, self._plan, self._samples = all_series, plan, samples
        down = outages.rows_down(all_series, samples)
        self._histories = {series.name: _History(series, plan, down) for series in all_series}

    def new_levels(self) -> list[Ask]:
        """After a merge, a score that moved far is sampled again until it comes back or has a new level.

        Then so is every row, once, if the mean is still in doubt.
        """
        of_rows = [
            Ask("repeat", row, name, moves.next_reruns(move, FEW_RERUNS))
            for name, history in self._histories.items()
            for row, move in history.moves.items()
            if move.is_open and move.reruns < FEW_RERUNS
        ]
        return of_rows or [
            Ask("repeat", pair.row, name)
            for name, history in self._histories.items()
            for pair in history.second_pass
            if not pair.reruns
        ]

    def lacking(self) -> Iterator[Ask]:
        """The re-runs that would give each score as many samples as a baseline should have."""
        for series in self._series:
            for row in self._plan.sampled(self._samples, "head"):
                cell, kept = row.cells.get(series.name), self._carried[series.name].get(row.id, _Carried([]))
                has_score = cell is not None and cell.state in ("scored", "empty", "no_claims")
                lacking = _earlier_samples_wanted(series, row) - len(kept.earlier)
                if cell and has_score and len(cell.again) < lacking and not kept.collapsed:
                    yield Ask("repeat", row.id, series.name, lacking)

    def cells_of(self, row: ScoredRow) -> dict[str, Cell]:
        """The row's cells as a baseline keeps them: with older samples, and re-runs where those are few."""
        cells = dict(row.cells)
        for series in self._series:
            if (cell := cells.get(series.name)) is None:
                continue
            earlier, collapsed = self._carried[series.name].get(row.id) or (cell.earlier, cell.collapsed)
            is_short = cell.again and len(earlier) < _earlier_samples_wanted(series, row)
            if is_short and not (collapsed or series.name in self._spoiled):
                earlier = _newest([*earlier, *(each for each in cell.again if each is not None)])
            if (earlier, collapsed) != (cell.earlier, cell.collapsed):
                cells[series.name] = cell.replace(earlier=earlier, collapsed=collapsed)
        return cells

    @cached_property
    def _carried(self) -> dict[str, dict[str, "_Carried"]]:
        """The baseline's samples that still apply, by metric and row."""
        plan = self._plan
        was_run = plan.target is not None and plan.sampling is not Sampling.REUSED
        if plan.target == "file":  # a file in which no answer changed was only read again
            was_run = any(not pair.same_output for series in self._series for pair in series.pairs)
        return {name: history.carried(is_new_sample=was_run) for name, history in self._histories.items()}

    @cached_property
    def _spoiled(self) -> set[str]:
        """The metrics whose re-runs a baseline must not keep."""
        return {each.name for each in self._series if outages.spoiled_reruns(each, self._plan, self._samples)}


class _Carried(NamedTuple):
    earlier: list[float]
    collapsed: bool = False


class _History:
    """Decides which of the baseline's samples of one metric still apply to this run's rows."""

    def __init__(self, series: Series, plan: Plan, down: set[str]) -> None:
        self._series, self._plan = series, plan
        self._pairs = [pair for pair in series.pairs if pair.planned.origin == "head"]
        self._outage = outages.collapsed(series, down)
        # Where no score varies, even a small move is a new level.
        far = FAR if series.noisy_baseline else VISIBLE
        self.moves: dict[str, Move] = {
            move.pair.row: move
            for direction in (DROP, RISE)
            for move in moves.far_moves(series, direction, has_reruns=plan.sampling.has_reruns, far=far)
        }
        # With no re-run, one sample shows a new level only if the other answers repeat word for word.
        self._can_tell_noise = plan.sampling.has_reruns or single_run.stand_still(
            [series], list(self.moves.values()), in_words=True
        )
        # Failures that come and go can hit any row, also one that gave its usual answer this time.
        self._is_erratic = sum(m.direction == DROP and m.came_back for m in self.moves.values()) >= 2
        self._has_shifted, self.second_pass = self._test_mean()

    def carried(self, *, is_new_sample: bool) -> dict[str, _Carried]:
        """For each row, its earlier samples. `is_new_sample` says that the application was run."""
        series = self._series
        found = {pair.row: self._carry(pair, is_new_sample and not pair.replayed) for pair in self._pairs}
        for key in self._outage.keys() & {pair.row for pair in series.unpaired}:
            found[key] = _Carried(series.scale.scores(_newest(self._outage[key])), collapsed=True)
        for row, _ in series.unscored:  # a row that the judge failed on keeps its past
            old = self._plan.rows[row.id].compared_with
            if old and series.planned.compared_with and series.name in old.cells:
                latest = [score] if (score := old.scores.get(series.name)) is not None else []
                found[row.id] = _Carried(_newest([*old.cells[series.name].earlier, *latest]))
        return found

    def _carry(self, pair: Pair, is_new_sample: bool) -> _Carried:
        old = pair.planned.compared_with
        if old and pair.is_still_down and pair.change < FAR and not self._series.failures_moved:
            return _Carried(old.cells[self._series.name].earlier, collapsed=True)
        if pair.row in self._outage:
            kept = pair.before
        elif self._has_new_level(pair):
            kept = []
        else:
            kept = pair.before if is_new_sample else pair.before[:-1]
        return _Carried(self._series.scale.scores(_newest(kept)), collapsed=pair.row in self._outage)

    def _has_new_level(self, pair: Pair) -> bool:
        """Whether the row's samples start afresh. Older ones would pin a merged change on the next one."""
        if not pair.same_test:
            return True
        if self._has_shifted and self._is_erratic:
            return True
        if not pair.same_output and (self._has_shifted or self._plan.target is None):
            return True
        move = self.moves.get(pair.row)
        if not move or move.came_back or not self._can_tell_noise:
            return False
        return move.reruns > 0 or move.size >= LOSS

    def _test_mean(self) -> tuple[bool, list[Pair]]:
        """Whether the mean has a new level, apart from any outage, and the rows to run again to show it.

        Failures that come and go get a second pass if they would get a pull request one. Otherwise the pull
        request would see the drop that the push missed, and be blamed for it.
        """
        pairs = [pair for pair in self._pairs if not pair.is_settled and pair.same_test]
        pairs = [pair for pair in pairs if pair.row not in self._outage]
        if not (self._series.moved and pairs):
            return False, []
        step = stats.mean([stats.clipped_change(pair.before, [pair.first]) for pair in pairs])
        if abs(step) < self._plan.rules.min_effect / 2:
            return False, []
        z = means.mean_shift(pairs, 0).z
        if self._is_erratic and _SHIFTED_DOWN < z <= means.SUSPICIOUS[0]:
            return means.mean_shift(pairs, 1).z <= means.SUSPICIOUS[1], pairs
        return not _SHIFTED_DOWN < z < _SHIFTED_UP, []


def _earlier_samples_wanted(series: Series, row: ScoredRow) -> int:
    return (SAMPLES_KEPT if series.metric.check or row.critical else SAMPLES_WANTED) - 1


def _newest(earlier: Sequence[float]) -> list[float]:
    """As many earlier samples as are kept beside the latest."""
    return list(earlier[1 - SAMPLES_KEPT :])
