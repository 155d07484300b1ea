"""The test of means: did a metric drop, over all rows or in one slice, by more than chance?

The first sample only shows which means look suspicious. Those are re-run, and the re-runs alone decide, so
that neither an unlucky draw nor a hiccup of the application blocks a change.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil, fsum, sqrt
from typing import Literal, NamedTuple

from ragas_action.gate import stats
from ragas_action.gate.asks import Ask
from ragas_action.gate.policy import CLIP, FAR, LIKELY, RISK_MEANS, SAMPLES_WANTED, TOLERANCE, VISIBLE
from ragas_action.gate.series import Pair, Series, shuffled
from ragas_action.result.findings import Code, Finding
from ragas_action.result.metrics import Verdict
from ragas_action.suite.plan import Plan

SUSPICIOUS = (-1.6, -0.8, -1.4, -1.8)
"""The z score below which a mean is re-run a first, second, third and fourth time.

The first lets one harmless mean in eighteen through, which sets the cost. The second is lenient because it
reads a single fresh sample. The others close in on the bound, as more samples leave less to chance.
"""
_SUSPICIOUS_SLICE = -2.3
"""Slices are many, so only one harmless slice in a hundred is re-run."""
_RISK_SLICES = 0.02
"""Of taking chance for a drop in any slice."""
_LIKELY_IF_STEADY = -1.4
"""Where no score varies, two rows that drop are enough to make a visible drop of the mean likely."""
_MARGIN = 1.4
"""Some of the rows are re-run first, if they are expected to give a z score of this many times the bound."""
_FEWEST_ROWS = 12
"""Fewer rows cannot reach the bound even if all of them drop."""

_FINDINGS: dict[str, tuple[Code, Verdict]] = {
    "dropped": ("mean_dropped", "fail"),
    "doubtful": ("mean_may_have_dropped", "inconclusive"),
    "rose": ("mean_rose", "pass"),
}


@dataclass(frozen=True)
class MeanTest:
    series: Series
    tag: str | None
    outcome: Literal["dropped", "doubtful", "rose"] | None
    change: float
    pairs: Sequence[Pair] = ()
    """The rows that the outcome rests on."""
    asks: Sequence[Ask] = ()
    """The re-runs that are missing. Until they come, the first samples stand in for them."""

    def findings(self) -> list[Finding]:
        if not self.outcome:
            return []
        code, verdict = _FINDINGS[self.outcome]
        size = abs(self.change) * self.series.scale.width
        return [Finding(code=code, verdict=verdict, metric=self.series.name, tag=self.tag, value=size)]


class Shift(NamedTuple):
    """How far a mean moved: in standard deviations of chance, and as a share of the scale."""

    z: float
    change: float
    worst: float
    """The change less its standard error: the lowest that it may plausibly be."""


def tests_by_rerunning(all_series: Sequence[Series], plan: Plan) -> list[MeanTest]:
    """A test for each mean that moved in a way that matters, or that is still in doubt."""
    moved = [series for series in all_series if series.moved]
    if not moved:
        return []
    slices = [(series, tag) for series in moved if series.gated for tag in series.slices]
    bound = stats.z_for(RISK_MEANS / max(1, sum(series.gated for series in all_series)))
    slice_bound = stats.z_for(_RISK_SLICES / max(1, len(slices)))
    tests = [_test(series, None, bound, plan) for series in moved]
    tests += [_test(series, tag, slice_bound, plan) for series, tag in slices]
    return [test for test in tests if test and (test.outcome or test.asks)]


def _test(series: Series, tag: str | None, bound: float, plan: Plan) -> MeanTest | None:
    """Test one mean, over all rows or those with `tag`. It dropped if re-runs give a z score of `bound`."""
    pairs = series.pairs if tag is None else series.slices[tag]
    if all(abs(pair.change) <= TOLERANCE for pair in pairs):
        return None
    varying = [pair for pair in pairs if not _is_unchanged(pair, series)]
    least = plan.rules.min_effect - TOLERANCE

    def measure(some: Sequence[Pair], reruns: int) -> Shift:
        z, change, worst = mean_shift(some, reruns)
        share = len(varying) / len(pairs)
        # A shard sees a part of the evidence, and must sample whatever the whole run may need.
        return Shift(z * sqrt(plan.shards), change * share, worst * share)

    first = found = measure(varying, 0)
    test = MeanTest(series, tag, None, first.change, varying)
    if tag is None and first.z >= -bound and first.change >= least:
        return replace(test, outcome="rose")
    if not series.gated:
        return None
    lowest_possible = -sqrt(len(varying) * plan.shards)  # the z score if every row dropped alike
    if tag is not None and (first.z > _SUSPICIOUS_SLICE or lowest_possible > bound):
        return None
    telling = _telling_rows(varying, first.z, bound) if plan.shards == 1 else []
    if telling and -first.change >= least:
        again = measure(telling, 1)
        if (asks := _missing(series, telling, 1)) or (again.z <= bound and -again.change >= least):
            return replace(test, outcome="dropped", asks=asks)
    has_groups = len({pair.unit for pair in varying}) < len(varying)
    for reruns, suspicious in enumerate(SUSPICIOUS, 1):
        nothing_to_learn = reruns > 1 and not (series.noisy or has_groups)
        # A few conversations give no low z score, however far they drop.
        looks_fine = found.z > suspicious and -found.change < FAR
        if looks_fine or -found.worst < least or nothing_to_learn:
            break
        found = measure(varying, reruns)
        test = replace(test, change=found.change, asks=test.asks or _missing(series, varying, reruns))
        if found.z <= bound and -found.change >= least:
            return replace(test, outcome="dropped")
    likely = _LIKELY_IF_STEADY if series.is_deterministic else LIKELY
    is_doubtful = tag is None and found.z <= likely and -found.change >= max(VISIBLE - TOLERANCE, least)
    return replace(test, outcome="doubtful") if is_doubtful else test


def _telling_rows(pairs: Sequence[Pair], z: float, bound: float) -> list[Pair]:
    """Enough random rows to confirm a plain drop, or none if that takes over half of them."""
    if z >= 0:
        return []
    needed = max(_FEWEST_ROWS, ceil(len(pairs) * (_MARGIN * bound / z) ** 2))
    return sorted(pairs, key=lambda pair: shuffled(pair.unit))[:needed] if needed <= len(pairs) / 2 else []


def _missing(series: Series, pairs: Sequence[Pair], reruns: int) -> list[Ask]:
    return [Ask("rerun", pair.row, series.name, reruns) for pair in pairs if len(pair.reruns) < reruns]


def _is_unchanged(pair: Pair, series: Series) -> bool:
    """Whether a row's change is known to be zero. Amid noise, one equal sample does not show it."""
    is_steady = len(pair.before) >= SAMPLES_WANTED and not series.noisy_baseline
    return pair.is_settled or (pair.same_output and (is_steady or not pair.same_test))


def mean_shift(pairs: Sequence[Pair], reruns: int) -> Shift:
    """What this many re-runs say of the mean of these rows. With none, what the first samples say."""
    units = defaultdict(list)
    for pair in pairs:
        after = [sample for sample in pair.reruns[:reruns] if sample is not None] or [pair.first]
        units[pair.unit].append((pair.before, after))
    changes = [
        (unit, stats.mean(after) - stats.mean(before))
        for unit, rows in units.items()
        for before, after in rows
    ]
    change = stats.mean([change for _, change in changes])
    # A step of twice the mean's is no outlier, and cutting it off would hide how far the rows fell.
    clip = max(CLIP, 2 * abs(change))
    sums, variances = zip(*(_sum_and_variance(rows, clip) for rows in units.values()), strict=True)
    spread = sqrt(fsum(variances))
    z = fsum(sums) / spread if spread > stats.NO_SPREAD else 0.0
    return Shift(z, change, change - stats.standard_error(changes))


def _sum_and_variance(
    rows: Sequence[tuple[Sequence[float], Sequence[float]]], clip: float
) -> tuple[float, float]:
    """The summed change of one group's rows, and its variance if nothing had changed.

    The turns of a conversation may rise and fall together, which only separate runs can show. So the variance
    is the larger of that between the group's questions and that between its runs.
    """
    changes = [stats.clipped_change(before, after, clip) for before, after in rows]
    between_questions = fsum(change * change for change in changes)
    if len(rows) == 1:
        return changes[0], between_questions
    runs = min(len(side) for sides in rows for side in sides)
    by_run = [
        fsum(stats.clipped_change(before[::-1][run::runs], after[run::runs], clip) for before, after in rows)
        / runs
        for run in range(runs)
    ]
    return fsum(by_run), max(between_questions, fsum(change * change for change in by_run))
