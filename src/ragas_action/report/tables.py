"""The tables of figures: of the metrics, of the tags, and of the application's latency, tokens and cost."""

from collections.abc import Callable
from typing import NamedTuple

from ragas_action.config.gate import ResourceLimits
from ragas_action.report.markup import ICONS
from ragas_action.result.findings import Code, Finding
from ragas_action.result.metrics import MetricResult, Resource, Scale, SliceResult
from ragas_action.result.models import Result
from ragas_action.result.run import HistoryPoint
from ragas_action.text import NONE, count, decimals, duration, line, money, score, signed

_BARS = "▁▂▃▄▅▆▇"
_TREND_POINTS = 8
_TREND_SPAN = 0.2  # of the scale, at least, so that noise does not look like a cliff
_LIMITS = {"below_min": "min", "above_max": "max", "over_max_drop": "max_drop"}
RISES: tuple[Code, ...] = ("resource_rose", "resource_over_limit")
_RESOURCES: dict[Resource, tuple[str, Callable[[float], str]]] = {
    "latency": ("Latency (p95)", duration),
    "tokens": ("Tokens per question", "{:,.0f}".format),
    "cost": ("Cost per question", money),
}
_LATENCY_JITTER = 0.02
"""Seconds. A runner's clock is no steadier, so a smaller change is not given as a ratio."""


class Figures(NamedTuple):
    baseline: str
    current: str
    change: str
    interval: str = ""


class FigureLine(NamedTuple):
    """A metric, or one of the application's resources, as a line of a table."""

    name: str
    verdict: str
    icon: str
    """Empty where the figures beside it would say otherwise."""
    baseline: str
    current: str
    change: str
    interval: str = ""
    limit: str = ""
    lower_is_better: bool = False
    kind: str = ""
    """Such as "only reported"; empty for an ordinary metric."""
    improved: bool = False
    rose: bool = False
    """Whether the gate calls a resource's rise large."""
    trend: str = ""
    remark: str = ""
    """What its figures leave out."""

    @property
    def status(self) -> str:
        """The word for its mark."""
        if self.improved:
            return "improved"
        return self.verdict if self.icon else ""


class SliceLine(NamedTuple):
    tag: str
    metric: str
    rows: int
    verdict: str
    icon: str
    baseline: str
    current: str
    change: str


def timeline(result: Result) -> list[HistoryPoint]:
    """The earlier baselines, then this run."""
    means = {} if result.verdict == "error" else {name: m.mean for name, m in result.metrics.items()}
    return [*result.history, HistoryPoint(commit=result.run.commit, created=result.run.created, means=means)]


def series(result: Result, name: str) -> list[float | None]:
    return [point.means.get(name) for point in timeline(result)]


def slice_lines(result: Result) -> list[SliceLine]:
    """The tags that failed, then those that moved, the largest drop first. A first run has them all."""

    def order(part: SliceResult) -> tuple[bool, float]:
        scale = Scale.of(result.metrics.get(part.metric, MetricResult()))
        return part.verdict == "pass", scale.gain(part.delta or 0.0)

    def tells(part: SliceResult) -> bool:
        if part.verdict != "pass":
            return True
        return part.rows > 0 if part.delta is None else round(part.delta, 2) != 0

    return [slice_line(part) for part in sorted(result.findings.slices, key=order) if tells(part)]


def slice_line(part: SliceResult) -> SliceLine:
    before, after = part.baseline, part.mean
    if before is not None and part.delta is not None:
        after = before + part.delta  # over the same rows
    icon = "" if part.verdict == "pass" else ICONS[part.verdict]
    baseline, current, change, _ = _subtraction(before, after, 2)
    tag, metric = line(part.tag, 80) or NONE, line(part.metric, 80)
    return SliceLine(tag, metric, part.rows, part.verdict, icon, baseline, current, change)


def has_dropped(metric: MetricResult, part: SliceResult | None = None) -> bool:
    """Whether the table shows a change for the worse, of the metric or of one of its tags."""
    return round(Scale.of(metric).gain((part or metric).delta or 0.0), 6) < 0


def figures(result: Result, name: str) -> Figures:
    """The two means over the rows that both sides scored, or the mean that broke a `min` or a `max`."""
    metric = result.metrics.get(name, MetricResult())
    if metric.check:
        return _passes(metric)
    before, after = metric.paired_baseline, metric.paired_mean
    if after is None:
        before, after = metric.baseline, metric.mean
    # Enough decimals to tell the mean from its limits, and a change that matters from none.
    digits = decimals((after, metric.limits.min), (after, metric.limits.max))
    if metric.verdict != "pass" or metric.improved:
        drop = metric.delta and abs(metric.delta)
        digits = max(digits, decimals((drop, 0.0), (before, after), (drop, metric.limits.max_drop)))
    for broken in _broken_limits(result, name):
        digits = max(digits, decimals((broken.value, broken.limit)))
        if broken.code != "over_max_drop" and score(broken.value, digits) != score(after, digits):
            return _subtraction(metric.baseline, broken.value, digits)
    if metric.delta is None:
        return Figures(score(before, digits), score(after, digits), NONE)
    shown, (low, high) = _subtraction(before, after, digits), metric.interval or (0.0, 0.0)
    # Re-runs of single questions can be certain where the mean is not, and excused rows are in no interval.
    belies_verdict = (metric.verdict == "fail" or metric.improved) and low < 0 < high
    if low < metric.delta < high and round(metric.delta, digits) and not belies_verdict:
        return shown._replace(interval=f"{signed(low, digits)} to {signed(high, digits)}")
    return shown


def metric_line(result: Result, name: str, *, improved: bool) -> FigureLine:
    metric, run, shown = result.metrics[name], result.run, figures(result, name)
    decided = metric.gate and not run.shard and (metric.mean is not None or metric.verdict != "pass")
    is_marked = decided and _shows_its_verdict(result, name)
    kinds = {
        "only reported": not metric.gate,
        "removed": metric.dropped and not metric.redefined_as,
        "row check": metric.check,
        f"{len(result.rows):,} of {len(result.rows) + run.not_run:,} rows": run.not_run > 0,
    }
    remarks = []
    if metric.reason and (not metric.scored or (metric.verdict != "pass" and not is_marked)):
        remarks.append(f"It {line(metric.reason, 300)}.")
    if metric.unscored:
        remarks.append(f"Its mean leaves out {count(metric.unscored, 'row')} that could not be scored.")
    return FigureLine(
        name=line(name, 80),
        verdict=metric.verdict if decided else "",
        icon=ICONS[metric.verdict] if is_marked else "",
        lower_is_better=metric.lower_is_better,
        kind=", ".join(kind for kind, holds in kinds.items() if holds),
        **shown._asdict(),
        improved=improved and metric.verdict == "pass",
        limit=_limit(result, name),
        trend="" if run.part or metric.mean is None else _trend(metric, series(result, name)),
        remark=" ".join(remarks),
    )


def _shows_its_verdict(result: Result, name: str) -> bool:
    """Whether the metric's figures agree with its verdict. A mean can rise while questions break."""
    metric = result.metrics[name]
    mean = metric.paired_mean if metric.mean is None else metric.mean
    if metric.check:
        return (mean == 1) == (metric.verdict == "pass")
    if metric.verdict != "pass":
        limits = [each.code for each in _broken_limits(result, name) if each.code != "over_max_drop"]
        return has_dropped(metric) or bool(limits)
    # The rows that are compared can lie past a limit that all the rows together meet.
    shown, low, high = metric.paired_mean, metric.limits.min, metric.limits.max
    if shown is None:
        return True
    return (low is None or round(shown - low, 6) >= 0) and (high is None or round(shown - high, 6) <= 0)


def _broken_limits(result: Result, name: str) -> list[Finding]:
    return [each for each in result.findings.reasons if each.metric == name and each.code in _LIMITS]


def _subtraction(before: float | None, after: float | None, digits: int) -> Figures:
    """Two numbers, and the difference of what is shown of them, so that the line adds up."""
    if before is None or after is None:
        return Figures(score(before, digits), score(after, digits), NONE)
    change = round(after, digits) - round(before, digits)
    return Figures(score(before, digits), score(after, digits), signed(change, digits))


def _passes(metric: MetricResult) -> Figures:
    """A row check's means as numbers of rows. New rows count, since a check blocks on them too."""

    def passing(mean: float | None, rows: int) -> str:
        return f"{round(mean * rows):,} of {rows:,} pass" if rows and mean is not None else NONE

    mean, rows = (metric.paired_mean, metric.paired) if metric.mean is None else (metric.mean, metric.scored)
    change = metric.delta * rows if metric.delta is not None and rows == metric.paired else None
    return Figures(passing(metric.paired_baseline, metric.paired), passing(mean, rows), signed(change, 0))


def _limit(result: Result, name: str) -> str:
    """The metric's limits. Where one is broken it may be the base commit's, which still holds."""
    metric = result.metrics[name]
    limits = dict(metric.limits) | {_LIMITS[each.code]: each.limit for each in _broken_limits(result, name)}
    signs = {"min": "≥", "max": "≤", "max_drop": "rise ≤" if metric.lower_is_better else "drop ≤"}
    return ", ".join(
        f"{sign} {limit_text(limit)}" for key, sign in signs.items() if (limit := limits[key]) is not None
    )


def limit_text(limit: float) -> str:
    return score(limit) if round(limit, 2) == limit else f"{limit:g}"


def _trend(metric: MetricResult, points: list[float | None]) -> str:
    """The last means as a row of bars; empty where they are too few or all alike."""
    means = [mean for mean in points if mean is not None][-_TREND_POINTS:]
    if len(means) < 3:
        return ""
    middle = (max(means) + min(means)) / 2
    height = max(max(means) - min(means), _TREND_SPAN * Scale.of(metric, means).width)
    places = (min(1.0, max(0.0, 0.5 + (mean - middle) / height)) for mean in means)
    bars = [_BARS[round(place * (len(_BARS) - 1))] for place in places]
    return "".join(bars) if len(set(bars)) > 1 else ""


def resource_lines(result: Result) -> dict[str, FigureLine]:
    return {key: _resource_line(result, key) for key in _RESOURCES if key in result.resources}


def _resource_line(result: Result, key: Resource) -> FigureLine:
    """Where the gate found a rise, the line has the two figures that it compared."""
    resource, (label, written) = result.resources[key], _RESOURCES[key]
    before, after = resource.baseline, resource.value
    found = next(
        (each for each in result.findings.reasons if each.metric == key and each.code in RISES), None
    )
    if found and found.setting != "max" and found.value:
        before, after = found.limit, found.value
        label = label.replace("p95", "median") if found.code == "resource_rose" else label
    is_gated = resource.limits is not None or resource.verdict != "pass"
    is_jitter = key == "latency" and abs(after - (before or 0)) < _LATENCY_JITTER
    return FigureLine(
        name=label,
        verdict=resource.verdict if is_gated else "",
        icon=ICONS[resource.verdict] if is_gated and not result.run.not_run else "",
        baseline=NONE if before is None else written(before),
        current=written(after),
        change=_ratio_text(after / before) if before and not is_jitter else NONE,
        limit=_resource_limit(resource.limits, written) if resource.limits else "",
        rose=found is not None,
    )


def _ratio_text(ratio: float) -> str:
    if ratio >= 2:
        return f"{ratio:,.1f}x"
    return f"{ratio - 1:+.0%}".replace("-", "−") if round(ratio - 1, 2) else "0%"


def _resource_limit(limits: ResourceLimits, written: Callable[[float], str]) -> str:
    parts = [] if limits.max is None else [f"≤ {written(limits.max)}"]
    if limits.max_increase is not None:
        parts.append(f"rise ≤ {limits.max_increase * 100:g}%")
    return ", ".join(parts)
