"""The test of means: did a metric drop, over all rows or in one slice, by more than chance?

The first sample only shows which means look suspicious. Those are re-run, and the re-runs alone decide, so
that neither an unlucky draw nor a hiccup of the application blocks a change.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import sqrt
from typing import Literal

from ragas_action.gate import policy, stats
from ragas_action.gate.asks import Ask
from ragas_action.gate.policy import SAMPLES_WANTED, TOLERANCE, VISIBLE
from ragas_action.gate.series import Pair, Series
from ragas_action.result.findings import Code, Finding
from ragas_action.result.metrics import Verdict
from ragas_action.suite.plan import Plan, Sampling

_FINDINGS: dict[str, tuple[Code, Verdict]] = {
    "dropped": ("mean_dropped", "fail"),
    "doubtful": ("mean_may_have_dropped", "inconclusive"),
    "rose": ("mean_rose", "pass"),
}


@dataclass(frozen=True)
class MeanTest:
    series: Series
    tag: str | None
    outcome: Literal["dropped", "doubtful", "rose", "unfinished"]
    change: float
    pairs: Sequence[Pair] = ()
    """The rows that the outcome rests on."""
    reruns: int = 0
    """How many re-runs of them an unfinished test wants."""

    def findings(self) -> list[Finding]:
        if self.outcome == "unfinished":
            return []
        code, verdict = _FINDINGS[self.outcome]
        size = abs(self.change) * self.series.scale.width
        return [Finding(code=code, verdict=verdict, metric=self.series.name, tag=self.tag, value=size)]

    def asks(self, plan: Plan) -> Iterator[Ask]:
        """More re-runs, or the baseline's answers judged again before any blame."""
        name, judged = self.series.name, self.series.planned.may_drift
        for pair in self.pairs:
            if len(pair.reruns) < self.reruns:
                yield Ask("rerun", pair.row, name, self.reruns)
            blamed = self.outcome in ("dropped", "doubtful") and judged
            if blamed and plan.can_rejudge and not pair.rejudged:
                yield Ask("rejudge", pair.row, name, 1)


def check_means(all_series: Sequence[Series], plan: Plan, min_effect: float) -> list[MeanTest]:
    """A test for each mean that moved in a way that matters."""
    moved = [series for series in all_series if series.moved]
    if not moved:
        return []
    slices = [(series, tag) for series in moved if series.gated for tag in series.slices]
    bound = stats.z_for(policy.RISK_MEANS / max(1, sum(series.gated for series in all_series)))
    slice_bound = stats.z_for(policy.RISK_SLICES / max(1, len(slices)))
    tests = [_test(series, None, bound, plan, min_effect) for series in moved]
    tests += [_test(series, tag, slice_bound, plan, min_effect) for series, tag in slices]
    return [test for test in tests if test]


def _test(series: Series, tag: str | None, bound: float, plan: Plan, min_effect: float) -> MeanTest | None:
    pairs = series.pairs if tag is None else series.slices[tag]
    varying = [pair for pair in pairs if not _is_settled(pair, series)]

    def measure(reruns: int) -> tuple[float, float, float]:
        """The z score, the change of the mean, and the worst that it may plausibly be."""
        samples = [(pair, _samples(pair, reruns)) for pair in varying]
        z = stats.z_score((pair.unit, stats.clipped_change(pair.before, after)) for pair, after in samples)
        changes = [(pair.unit, stats.mean(after) - stats.mean(pair.before)) for pair, after in samples]
        share = len(varying) / len(pairs)
        change = share * stats.mean([change for _, change in changes])
        # A shard sees a part of the evidence, and must sample whatever the whole run may need.
        return z * sqrt(plan.shards), change, change - share * stats.standard_error(changes)

    if all(abs(pair.change) <= TOLERANCE for pair in pairs):
        return None
    z, change, plausible = measure(0)
    if tag is None and z >= -bound and change >= min_effect - TOLERANCE:
        return MeanTest(series, tag, "rose", change, varying)
    units = len({pair.unit for pair in varying}) * plan.shards
    if not series.gated or (tag is not None and (z > policy.SUSPICIOUS_SLICE or sqrt(units) < -bound)):
        return None
    for reruns, suspicious in enumerate(policy.SUSPICIOUS, 1):
        if z > suspicious or -plausible < min_effect - TOLERANCE or (reruns > 1 and not series.noisy):
            break
        if plan.sampling is Sampling.LIVE and any(len(pair.reruns) < reruns for pair in varying):
            return MeanTest(series, tag, "unfinished", change, varying, reruns)
        z, change, plausible = measure(reruns)
        if z <= bound and -change >= min_effect - TOLERANCE:
            return MeanTest(series, tag, "dropped", change, varying)
    doubtful = policy.SUSPICIOUS[0] if series.is_deterministic else policy.DOUBTFUL
    if tag is None and z <= doubtful and -change >= max(VISIBLE, min_effect) - TOLERANCE:
        return MeanTest(series, tag, "doubtful", change, varying)
    return None


def _is_settled(pair: Pair, series: Series) -> bool:
    """Whether a row's change is known to be zero. Amid noise, one equal sample does not show it."""
    deterministic = len(pair.before) >= SAMPLES_WANTED and not series.noisy_baseline
    return pair.same_output and (pair.replayed or not pair.same_test or deterministic)


def _samples(pair: Pair, reruns: int) -> list[float]:
    return [sample for sample in pair.reruns[:reruns] if sample is not None] or [pair.first]
