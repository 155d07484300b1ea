"""The test of rows: which scores changed far and stayed there in every re-run, and what outweighs what?"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from ragas_action.gate import policy, stats
from ragas_action.gate.asks import Ask
from ragas_action.gate.policy import (
    FAR,
    FEW_RERUNS,
    MOST_RERUNS,
    RISK_ROWS,
    SAMPLES_WANTED,
    TOLERANCE,
    USUAL_RERUNS,
)
from ragas_action.gate.series import Pair, Series
from ragas_action.result.findings import Code, Finding
from ragas_action.result.metrics import Verdict
from ragas_action.suite.plan import Plan, Sampling

Direction = Literal[-1, 1]
DROP: Direction = -1
RISE: Direction = 1
_WORST = 0.1
"""A new critical row has nothing to drop from. It is broken when it scores no more than this."""
_SPARE = 2
"""How many re-runs are replaced when the judge gives them no score."""


@dataclass(eq=False)
class FarMove:
    """A score beyond all its baseline samples and far from their mean, or a row that fails a check."""

    series: Series
    pair: Pair
    direction: Direction
    bar: float
    """A sample at or beyond this shows the move."""
    confirmed: bool = False

    def shows_in(self, sample: float) -> bool:
        return (sample - self.bar) * self.direction >= 0

    @property
    def reproduced(self) -> int:
        return sum(map(self.shows_in, self.pair.after[1:]))

    @property
    def reruns(self) -> int:
        return len(self.pair.after) - 1

    @property
    def came_back(self) -> bool:
        return self.reproduced < self.reruns

    @property
    def unscorable(self) -> bool:
        return not self.came_back and len(self.pair.reruns) - self.reruns > _SPARE

    @property
    def size(self) -> float:
        return abs(stats.mean(self.pair.after) - stats.mean(self.pair.before or [1.0]))

    @property
    def is_weighed(self) -> bool:
        """A check has no size, and a new row has nothing to have dropped from."""
        return bool(self.pair.before) and not self.series.metric.check

    @property
    def is_never_traded(self) -> bool:
        return self.direction == DROP and (self.series.metric.check or self.pair.planned.critical)

    def asks_to_rejudge(self) -> Iterator[Ask]:
        """Before any blame, the baseline's own answer is judged again; twice, if it now scores low too."""
        pair, judged = self.pair, self.series.planned.may_drift
        if self.is_weighed and judged:
            first = pair.rejudged[0] if pair.rejudged else None
            wanted = 2 if judged and first is not None and first <= pair.before[-1] - FAR + TOLERANCE else 1
            if len(pair.rejudged) < wanted:
                yield Ask("rejudge", pair.row, self.series.name, wanted)


def far_moves(all_series: Sequence[Series], direction: Direction, *, has_baseline: bool) -> list[FarMove]:
    moves = []
    for series in all_series:
        # An edited row may gain because its test became easier, and a removed row's gain is nobody's.
        pairs = [pair for pair in series.moved if direction == DROP or pair.can_gain]
        moves += [FarMove(series, pair, direction, _bar(pair.before, direction)) for pair in pairs]
        if direction == DROP and (series.metric.check or has_baseline):
            moves += [FarMove(series, pair, DROP, _WORST) for pair in series.new]
    return [move for move in moves if move.shows_in(move.pair.first)]


def _bar(before: Sequence[float], direction: Direction) -> float:
    furthest = max(sample * direction for sample in before)
    return direction * max(furthest + TOLERANCE, stats.mean(before) * direction + FAR - TOLERANCE)


def confirm(moves: Sequence[FarMove], all_series: Sequence[Series], plan: Plan, *, most: int) -> list[Ask]:
    """Mark the moves that lasted longer than chance explains, and say which want more re-runs."""
    if not moves:
        return []
    any_noise = any(series.noisy for series in all_series)
    asks: list[Ask] = []
    alike = defaultdict(list)
    for move in moves:
        samples = 0 if move.series.metric.check else len(move.pair.before)
        alike[samples, samples < SAMPLES_WANTED and move.pair.planned.critical].append(move)
    for (samples, _), group in alike.items():
        lasting = [move for move in group if not move.came_back]
        needed = min(most, _reruns_needed(samples, len(moves) * plan.shards))
        for move in lasting:
            # Few baseline samples say little about one metric's noise, so then any metric's counts.
            noisy = move.series.noisy if samples >= SAMPLES_WANTED else any_noise
            enough = needed if noisy else min(needed, FEW_RERUNS * (1 + (0 < samples < SAMPLES_WANTED)))
            if plan.sampling is Sampling.LIVE and move.reruns < enough and not move.unscorable:
                # Most moves are noise and come back at once, so re-runs are bought in growing batches.
                more = min(enough - move.reruns, max(1, move.reruns))
                asks.append(Ask("rerun", move.pair.row, move.series.name, len(move.pair.reruns) + more))
        # Against few baseline samples, some moves last by chance: the more came back, the more.
        expected = (len(group) - len(lasting)) * stats.chance_to_last(samples, needed)
        by_chance = stats.most_by_chance(expected, 2 * RISK_ROWS)
        is_luck = 0 < samples < SAMPLES_WANTED and _units(lasting) <= by_chance
        for move in lasting:
            move.confirmed = not (is_luck or move.unscorable)
    return asks


def _reruns_needed(samples: int, moves: int) -> int:
    """As many as make it unlikely that any of so many moves lasts by chance."""
    if samples < SAMPLES_WANTED:
        return USUAL_RERUNS
    counts = range(FEW_RERUNS, MOST_RERUNS)
    return next((n for n in counts if moves * stats.chance_to_last(samples, n) <= RISK_ROWS), MOST_RERUNS)


def _units(moves: Sequence[FarMove]) -> int:
    return len({move.pair.unit for move in moves})


def untraded(drops: Sequence[FarMove]) -> list[Finding]:
    """The failed checks and the broken critical rows among the confirmed drops. No gain makes up for them."""
    by_series = defaultdict(list)
    for move in drops:
        if move.is_never_traded:
            by_series[move.series].append(move)
    return [
        finding("check_failed" if series.metric.check else "critical_row_broke", "fail", moves, series.name)
        for series, moves in by_series.items()
    ]


def weigh(drops: Sequence[FarMove], gain: float) -> list[Finding]:
    """What the confirmed drops come to beside the gain."""
    traded = [move for move in drops if move.is_weighed]
    loss = sum(move.size for move in traded)
    if not traded:
        return []
    if loss - gain >= policy.LOSS - TOLERANCE:
        return [finding("rows_broke", "fail", traded)]
    if gain >= policy.CLEAR_GAIN * loss - TOLERANCE:
        return [finding("gain_with_cost", "pass", traded)]
    if loss < policy.LOSS - TOLERANCE:
        return [finding("rows_broke", "pass", traded)]
    return [finding("trade_off", "inconclusive", traded)]


def finding(code: Code, verdict: Verdict, moves: Sequence[FarMove], metric: str = "") -> Finding:
    reruns = min(move.reproduced for move in moves)
    return Finding(code=code, verdict=verdict, metric=metric, rows=furthest_first(moves), reruns=reruns)


def furthest_first(moves: Sequence[FarMove]) -> list[str]:
    """The ids of their rows."""
    sizes = stats.by_unit((move.pair.row, move.size) for move in moves)
    return sorted(sizes, key=lambda row: (-round(sizes[row], 9), row))
