"""The application's latency, tokens and cost, beside the baseline's and their limits."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ragas_action.config.gate import ResourceLimits
from ragas_action.gate import stats
from ragas_action.gate.asks import Ask
from ragas_action.gate.policy import COMPARED, TOLERANCE
from ragas_action.result.findings import Finding
from ragas_action.result.metrics import Resource, ResourceResult
from ragas_action.result.rows import ScoredRow
from ragas_action.suite.plan import Plan, Purpose, Samples, Sampling

TIMINGS = 3
"""How often a slow row is measured again before it is blamed. Its fastest time counts."""
_JITTER = 0.02
"""Seconds by which latency must rise at the least: no runner's clock is steadier."""
_KNOWN = 0.8
"""The share of the rows that must have a figure for it to stand for the run."""
_LARGE_RISE: dict[Resource, float] = {"latency": 1.0, "tokens": 0.5, "cost": 0.5}
"""A rise by this share is told even where no limit is set."""
_ROUNDING = 1 + 1e-9
"""A sum of floats may pass a limit by this factor, and still equal it."""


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


class _Breach(NamedTuple):
    """A limit that is broken."""

    setting: str
    value: float
    held_against: float
    allowed: float


@dataclass(frozen=True)
class Measured:
    """One resource. `pairs` holds the figure before and after for each row that has both."""

    name: Resource
    own_limits: ResourceLimits | None
    in_force: Sequence[ResourceLimits]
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
        """The highest figure that is within an increase."""
        least = before + _JITTER if self.name == "latency" else before
        return max(before * (1 + increase), least) * _ROUNDING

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
        if breach := next(self._breaches(), None):
            setting, value, limit, _ = breach
            yield Finding(
                code="resource_over_limit",
                verdict="fail",
                metric=name,
                setting=setting,
                value=value,
                limit=limit,
            )
            return
        if rise:
            # With no limit nothing was measured again, so the slowest rows may only have been the first.
            medians = (_median(side) for side in zip(*self.pairs, strict=True))
            before, after = medians if name == "latency" else rise
            if before > 0 and after >= self._allowed(before, _LARGE_RISE[name]) * (1 - TOLERANCE):
                yield Finding(code="resource_rose", verdict="pass", metric=name, value=after, limit=before)

    def _breaches(self) -> Iterator[_Breach]:
        rise = self.rise
        for limits in self.in_force:
            if rise and limits.max_increase is not None:
                before, after = rise
                if after > (allowed := self._allowed(before, limits.max_increase)):
                    yield _Breach("max_increase", after, before, allowed)
            if limits.max is not None and self.values and self.value > limits.max * _ROUNDING:
                yield _Breach("max", self.value, limits.max, limits.max)

    def slow_rows(self, purpose: Purpose) -> list[str]:
        """The rows that hold latency over a limit, or that set the level which later changes are held to."""
        if purpose is Purpose.RECORD and self.own_limits and self.own_limits.max_increase is not None:
            level = self.value
            return [row for row, seconds in self.values.items() if seconds >= level]
        allowed = min((breach.allowed for breach in self._breaches()), default=math.inf)
        return [row for row, seconds in self.values.items() if seconds > allowed]

    def result(self, findings: Sequence[Finding]) -> ResourceResult:
        failed = any(finding.verdict == "fail" and finding.metric == self.name for finding in findings)
        return ResourceResult(
            value=self.value,
            baseline=self.rise[0] if self.rise else None,
            limits=self.own_limits,
            verdict="fail" if failed else "pass",
        )


def measure(plan: Plan, samples: Samples) -> list[Measured]:
    """Each resource that is known, or that has a limit."""
    if plan.sampling is Sampling.REUSED:
        return []
    rows = plan.sampled(samples, "head")
    found = []
    for name, figure in _MEASURES.items():
        in_force = plan.resources.get(name, ())
        own: ResourceLimits | None = getattr(plan.head.resources, name) if in_force else None
        values = {row.id: value for row in rows if (value := figure(row)) is not None}
        is_known = bool(values) and len(values) >= _KNOWN * len(rows)
        if not (is_known or own or (in_force and name != "latency")):
            continue
        sides = [
            (before, figure(samples[key]))
            for key, planned in plan.rows.items()
            if key in samples
            and planned.compared_with
            and (before := figure(planned.compared_with)) is not None
        ]
        pairs = [(before, after) for before, after in sides if after is not None]
        found.append(Measured(name, own, in_force, values, pairs, len(sides)))
    return found


def timings_wanted(all_measured: Sequence[Measured], plan: Plan, samples: Samples) -> list[Ask]:
    """One more timing of each slow row, up to TIMINGS."""
    if plan.sampling is not Sampling.LIVE:
        return []
    latency = (measured for measured in all_measured if measured.name == "latency" and measured.values)
    taken = {row: len(samples[row].seconds_again) for each in latency for row in each.slow_rows(plan.purpose)}
    return [Ask("time", row, samples=times + 1) for row, times in taken.items() if times < TIMINGS]
