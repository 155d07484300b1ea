"""The application's latency, tokens and cost, beside the baseline's and their limits."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ragas_action.config.gate import ResourceLimits
from ragas_action.gate import stats
from ragas_action.gate.policy import COMPARED
from ragas_action.gate.scores import Ask, Scores
from ragas_action.result.findings import Finding
from ragas_action.result.metrics import Resource, ResourceResult
from ragas_action.result.models import Result
from ragas_action.result.rows import ScoredRow

TIMINGS = 3
"""How often a slow row is measured again before it is blamed. Its fastest time counts."""
_JITTER = 0.02
"""Seconds by which latency must rise at the least: no runner's clock is steadier."""
_KNOWN = 0.8
"""The share of the rows that must have a figure for it to stand for the run."""
_LARGE_RISE: dict[Resource, float] = {"latency": 1.0, "tokens": 0.5, "cost": 0.5}


def _seconds(row: ScoredRow) -> float | None:
    times = [row.seconds, *row.seconds_again]
    return min((seconds for seconds in times if seconds is not None), default=None)


def _p95(values: Sequence[float]) -> float:
    return sorted(values)[len(values) * 95 // 100]


def _median(values: Sequence[float]) -> float:
    return sorted(values)[len(values) // 2]


_MEASURES: dict[Resource, Callable[[ScoredRow], float | None]] = {
    "latency": _seconds,
    "tokens": lambda row: row.usage.input_tokens + row.usage.output_tokens if row.usage else None,
    "cost": lambda row: row.cost,
}


@dataclass(frozen=True)
class Measured:
    """One resource. `pairs` holds the figure before and after for each row that has both."""

    name: Resource
    own_limits: ResourceLimits | None
    in_force: list[ResourceLimits]
    values: dict[str, float]
    pairs: list[tuple[float, float]]
    known_before: int
    """How many of these rows had a figure in the baseline."""

    def _summary(self, values: Sequence[float]) -> float:
        return _p95(values) if self.name == "latency" else stats.mean(values)

    @property
    def value(self) -> float:
        return self._summary(list(self.values.values()))

    @property
    def rise(self) -> tuple[float, float] | None:
        """Before and after over the same rows, so that a new, longer question is no rise."""
        if not self.pairs:
            return None
        before, after = zip(*self.pairs, strict=True)
        return self._summary(before), self._summary(after)

    def _allowed(self, before: float, increase: float) -> float:
        return max(before * (1 + increase), before + _JITTER * (self.name == "latency")) * (1 + 1e-9)

    def findings(self) -> Iterator[Finding]:
        name, rise = self.name, self.rise
        if self.own_limits and not self.values:
            yield Finding(code="limit_without_value", verdict="error", metric=name)
            return
        # Replay leaves most rows untimed once a latency limit is gone, which hides nothing.
        if self.in_force and name != "latency" and len(self.pairs) < COMPARED * self.known_before:
            compared, known = len(self.pairs), self.known_before
            yield Finding(code="not_compared", verdict="fail", metric=name, value=compared, limit=known)
            return
        for limits in self.in_force:
            if (
                rise
                and limits.max_increase is not None
                and rise[1] > self._allowed(rise[0], limits.max_increase)
            ):
                yield self._over("max_increase", rise[1], rise[0])
                return
            if limits.max is not None and self.values and self.value > limits.max * (1 + 1e-9):
                yield self._over("max", self.value, limits.max)
                return
        if rise:
            # With no limit nothing was measured again, so the slowest rows may only have been the first.
            medians = (_median(side) for side in zip(*self.pairs, strict=True))
            before, after = medians if name == "latency" else rise
            if before > 0 and after >= self._allowed(before, _LARGE_RISE[name]) * (1 - 1e-6):
                yield Finding(code="resource_rose", verdict="pass", metric=name, value=after, limit=before)

    def _over(self, setting: str, value: float, limit: float) -> Finding:
        return Finding(
            code="resource_over_limit",
            verdict="fail",
            metric=self.name,
            setting=setting,
            value=value,
            limit=limit,
        )

    def slow_rows(self, *, merged: bool) -> list[str]:
        """The rows that hold latency over a limit, or that set the level which later changes are held to."""
        if merged and self.own_limits and self.own_limits.max_increase is not None:
            level = self.value
            return [row for row, seconds in self.values.items() if seconds >= level]
        rise = self.rise
        bars = [limits.max for limits in self.in_force if limits.max is not None and self.value > limits.max]
        for limits in self.in_force:
            if rise and limits.max_increase is not None:
                allowed = self._allowed(rise[0], limits.max_increase)
                bars += [allowed] * (rise[1] > allowed)
        return [row for row, seconds in self.values.items() if bars and seconds > min(bars)]


def measure(scores: Scores, baseline: Result | None) -> list[Measured]:
    """Each resource that is known, or that has a limit."""
    if scores.reused:
        return []
    old_rows = {row.id: row for row in baseline.rows} if baseline else {}
    found = []
    for name, figure in _MEASURES.items():
        own: ResourceLimits | None = None if scores.part else getattr(scores.resources, name)
        values = {row.id: value for row in scores.rows if (value := figure(row)) is not None}
        old = baseline.resources.get(name) if baseline and not (scores.merged or scores.part) else None
        held = old.limits if old and old.limits and old.value <= (old.limits.max or old.value) else None
        if own or (held and name != "latency") or (values and len(values) >= _KNOWN * len(scores.rows)):
            # Deleting the rows that it made costly does not bring a change within a limit.
            asked = (row for row in [*scores.rows, *scores.removed_rows] if row.id in old_rows)
            sides = [(was, figure(row)) for row in asked if (was := figure(old_rows[row.id])) is not None]
            pairs = [(before, after) for before, after in sides if after is not None]
            in_force = [limits for limits in (own, held) if limits]
            found.append(Measured(name, own, in_force, values, pairs, len(sides)))
    return found


def timings_wanted(all_measured: Sequence[Measured], scores: Scores) -> list[Ask]:
    if not scores.can_rerun:
        return []
    taken = {row.id: len(row.seconds_again) for row in scores.rows}
    latency = (measured for measured in all_measured if measured.name == "latency" and measured.values)
    slow = [row for measured in latency for row in measured.slow_rows(merged=scores.merged)]
    return [Ask("time", row, "", taken[row] + 1) for row in slow if taken[row] < TIMINGS]


def resource_result(measured: Measured, findings: Sequence[Finding]) -> ResourceResult:
    failed = any(f.verdict == "fail" and f.metric == measured.name for f in findings)
    return ResourceResult(
        value=measured.value,
        baseline=measured.rise[0] if measured.rise else None,
        limits=measured.own_limits,
        verdict="fail" if failed else "pass",
    )
