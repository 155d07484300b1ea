"""Finds the scores that moved far from the baseline's samples, and tells a lasting move from chance.

A row that scored 1, 1, 0.8 and 1 in the baseline and now scores 0 is re-run. If it comes back, that was
noise. If it stays low in more re-runs than chance explains, the move is confirmed.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from ragas_action.gate import stats
from ragas_action.gate.policy import FAR, LOSS, SAMPLES_KEPT, SAMPLES_WANTED, TOLERANCE
from ragas_action.gate.series import Pair, Series

Direction = Literal[-1, 1]
DROP: Direction = -1
RISE: Direction = 1

FEW_RERUNS = 4
"""Enough to confirm a move where no score varies."""
_RERUNS_PER_SAMPLE, _MOST_RERUNS = 16, 48
"""The most re-runs for each of the baseline's samples, and in all."""
LEAST_RERUNS = 2
"""However many rows moved together, since one re-run could fall into the same hiccup as the first sample."""
_RISK = 0.004
"""Of confirming any drop that is only chance, and likewise any rise."""
_RISK_STRICT = 0.003
"""The same for each check, and for the critical rows of each metric. Few of those are ever in doubt."""
_USUALLY = 0.6
"""A move has come back once it shows in less than this share of the samples."""
_SPARE = 2
"""How many re-runs are replaced when the judge gives them no score."""
_WORST = 0.1
"""A score of no more than this is as good as the worst. It is the bar for a new critical row."""
_SHOULD_PASS = (1.0,) * SAMPLES_KEPT
"""Stands for the baseline's samples of a new check, or of a new critical row."""


@dataclass(eq=False)
class Move:
    """A score that lies far from the baseline's samples, or a check that fails."""

    series: Series
    pair: Pair
    direction: Direction
    before: Sequence[float]
    bar: float
    """A sample at or beyond this shows the move."""
    patience: int = 0
    """How many more samples without the move it is forgiven."""
    confirmed: bool = False

    def shows_in(self, sample: float) -> bool:
        return (sample - self.bar) * self.direction >= 0

    @cached_property
    def reruns(self) -> int:
        return len(self.pair.after) - 1

    @cached_property
    def reproduced(self) -> int:
        """How many samples show the move, apart from the one that raised the suspicion."""
        return sum(map(self.shows_in, self.pair.after)) - 1

    @property
    def came_back(self) -> bool:
        return self.reproduced + 1 + self.patience < _USUALLY * (self.reruns + 1)

    @property
    def unscorable(self) -> bool:
        """Whether the judge keeps failing on the re-runs, so that nothing can be settled."""
        return len(self.pair.reruns) - self.reruns > _SPARE and not self.came_back

    @property
    def is_open(self) -> bool:
        return not (self.confirmed or self.came_back or self.unscorable)

    @property
    def size(self) -> float:
        return abs(stats.mean(self.pair.after) - stats.mean(self.before))

    @property
    def past_bar(self) -> float:
        return round(abs(self.pair.first - self.bar), 9)

    @property
    def weight(self) -> float:
        """The size, but at least half the scale for a move to or from the worst score.

        An answer that lost all it had is broken, also on a metric such as ROUGE that seldom gives full marks.
        """
        touches_worst = min(stats.mean(self.pair.after), stats.mean(self.before)) <= _WORST
        return max(self.size, LOSS) if touches_worst else self.size

    @property
    def is_strict(self) -> bool:
        """Whether it blocks alone, whatever else got better."""
        return self.direction == DROP and self.series.is_strict(self.pair)

    @property
    def most_reruns(self) -> int:
        return min(_RERUNS_PER_SAMPLE * len(self.before), _MOST_RERUNS)

    def chance(self) -> float:
        """How often chance reproduces a move this well."""
        return self._chance(self.reruns, self.reproduced)

    def chance_at_best(self) -> float:
        """The same after the most re-runs, if they go as well as can be hoped."""
        # They go on at the rate so far. A move with patience is taken to have had two unlucky re-runs.
        hoped = self.most_reruns * (self.reproduced + 2 * self.patience) // max(1, self.reruns)
        return self._chance(self.most_reruns, min(self.most_reruns, hoped))

    def _chance(self, reruns: int, reproduced: int) -> float:
        shown_before = sum(map(self.shows_in, self.before))
        return stats.chance_to_reproduce(len(self.before), shown_before, reruns, reproduced)


def far_moves(series: Series, direction: Direction, *, has_reruns: bool, far: float = FAR) -> Iterator[Move]:
    """The moves of one metric in one direction."""
    if direction == RISE and series.metric.check:
        return
    for pair in series.moved if direction == RISE else series.pairs + series.new:
        is_strict = direction == DROP and series.is_strict(pair)
        # A strict row has a second look, so a good first sample does not clear it.
        score = min(pair.after[:2]) if is_strict else pair.first
        if not pair.before or series.name in pair.planned.new_checks:
            move = Move(series, pair, DROP, _SHOULD_PASS, _WORST)
        elif direction == DROP and not _may_have_dropped(series, pair, score + far):
            continue
        else:
            outliers = _outliers_allowed(series, len(pair.before)) if has_reruns else 0
            bar = _bar(pair.before, score, direction, outliers, far)
            move = Move(series, pair, direction, pair.before, bar)
        move.patience = 1 if is_strict else 0
        if move.shows_in(score) and not pair.planned.excused:
            yield move


def _may_have_dropped(series: Series, pair: Pair, level: float) -> bool:
    """Whether the baseline reached this level, and the row does not just repeat its usual answer there."""
    if level > max(pair.before) + TOLERANCE or pair.is_settled:
        return False
    second_look_fell = series.is_strict(pair) and min(pair.after[:2]) < pair.first
    return not pair.same_output or second_look_fell or series.metric.check or pair.was_a_slip


def _outliers_allowed(series: Series, samples: int) -> int:
    """How many of the baseline's samples may show the move themselves, as after a call that failed once.

    A check guards a row unless it usually fails there. Where many rows flip, none may, or the re-runs would
    never end.
    """
    if series.metric.check:
        return (samples - 1) // 2
    return samples // SAMPLES_WANTED if series.seldom_flips else 0


def _bar(before: Sequence[float], score: float, direction: Direction, outliers: int, far: float) -> float:
    """The level that a sample must reach to show a move: beyond the baseline's, and `far` from their mean.

    Up to `outliers` of the baseline's samples are passed over, if they lie as far out as `score`.
    """
    ordered = sorted((sample * direction for sample in before), reverse=True)
    passed_over = min(outliers, sum(sample >= score * direction - TOLERANCE for sample in ordered))
    # A row that was this bad before is looked at again only for a large move, or noise would keep it busy.
    distance = 2 * far if passed_over else far
    return direction * max(ordered[passed_over] + TOLERANCE, stats.mean(ordered) + distance - TOLERANCE)


def confirm(moves: Sequence[Move], all_series: Sequence[Series], shards: int) -> list[Move]:
    """Mark the moves that lasted longer than chance explains. Returns those that are worth more re-runs."""
    by_series = defaultdict(list)
    for move in moves:
        by_series[move.series, move.is_strict].append(move)
    metrics = max(1, sum(series.gated for series in all_series))
    hopeful = []
    for (series, is_strict), alike in by_series.items():
        risk = (_RISK_STRICT if is_strict else _RISK / metrics) / shards
        # Once one row has lasted, others may be failing most of the time and not always.
        if series.seldom_flips and any(move.reruns >= FEW_RERUNS and not move.came_back for move in alike):
            for move in alike:
                move.patience = 1
        tried = sum(move.reruns > 0 for move in alike)
        lasting = [move for move in alike if move.is_open and move.reruns >= LEAST_RERUNS]
        for move in _beyond_chance({move: move.chance() for move in lasting}, tried, risk):
            move.confirmed = True
        if shards == 1:  # a shard cannot tell whether the other shards' rows vary
            for move in lasting:
                move.confirmed = move.confirmed or _is_plainly_lasting(move, series, all_series)
        in_reach = _beyond_chance({move: move.chance_at_best() for move in lasting}, tried, risk)
        least = FEW_RERUNS if series.noisy else 2 * FEW_RERUNS
        hopeful += [move for move in alike if move.is_open and (move.reruns < least or move in in_reach)]
    return hopeful


def _beyond_chance(chances: Mapping[Move, float], tried: int, risk: float) -> list[Move]:
    """The largest set of moves such that chance seldom lets so many of those tried last so well.

    One move needs many re-runs, and many moves need few. The rows of a group count once.
    """
    best_of_unit: dict[str, float] = {}
    for move, chance in chances.items():
        best_of_unit[move.pair.unit] = min(chance, best_of_unit.get(move.pair.unit, 1.0))
    ranked = list(enumerate(sorted(best_of_unit.values()), 1))
    for count, bound in reversed(ranked):
        if stats.chance_of_at_least(count, tried, bound) <= risk:
            return [move for move, chance in chances.items() if chance <= bound]
    return []


def _is_plainly_lasting(move: Move, series: Series, all_series: Sequence[Series]) -> bool:
    """Whether the move showed in every re-run, where no score varies at all."""
    if move.reproduced < move.reruns:
        return False
    if len(move.before) >= SAMPLES_WANTED:
        return move.reruns >= FEW_RERUNS and not series.noisy
    # Few baseline samples say little about one metric's noise, so then any metric's counts.
    return move.reruns >= 2 * FEW_RERUNS and not any(each.noisy for each in all_series)


def next_reruns(move: Move, most: int) -> int:
    """How many re-runs the move should have next. Most moves come back at once, so the number doubles."""
    failed = len(move.pair.reruns) - move.reruns
    return failed + min(most, max(1, 2 * move.reruns))


def furthest_first(moves: Sequence[Move]) -> list[str]:
    """The ids of their rows, by each row's largest move."""
    ordered = sorted(moves, key=lambda move: (-round(move.size, 9), move.pair.row))
    return list(dict.fromkeys(move.pair.row for move in ordered))
