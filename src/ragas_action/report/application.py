"""The application's own latency, tokens and cost, and what changed in its requests to its model."""

from collections.abc import Callable
from typing import NamedTuple

from ragas_action.config.gate import ResourceLimits
from ragas_action.plumbing.word_diff import Piece, word_diff
from ragas_action.report.markup import ICONS
from ragas_action.result.models import Result
from ragas_action.text import NONE, count, duration, line, money

_RESOURCES: dict[str, tuple[str, Callable[[float], str]]] = {
    "latency": ("Latency (p95)", duration),
    "tokens": ("Tokens per question", "{:,.0f}".format),
    "cost": ("Cost per question", money),
}
_LATENCY_JITTER = 0.02
"""Seconds. A runner's clock is no steadier, so a smaller change is not given as a ratio."""


class ResourceLine(NamedTuple):
    name: str
    verdict: str
    icon: str
    baseline: str
    current: str
    change: str
    limit: str
    rose: bool
    """Whether the gate calls the rise large."""


class RequestLine(NamedTuple):
    what: str
    requests: str
    before: list[Piece]
    after: list[Piece]


def resource_lines(result: Result) -> list[ResourceLine]:
    found = [] if result.verdict == "error" else (resource_line(result, key) for key in _RESOURCES)
    return [each for each in found if each]


def resource_line(result: Result, key: str) -> ResourceLine | None:
    """Where the gate found a rise, the line has the two figures that it compared."""
    resource = next((each for name, each in result.resources.items() if name == key), None)
    if resource is None:
        return None
    (label, written), before, after = _RESOURCES[key], resource.baseline, resource.value
    codes = ("resource_rose", "resource_over_limit")
    found = next(
        (each for each in result.findings.reasons if each.metric == key and each.code in codes), None
    )
    if found and found.setting != "max" and found.value:
        before, after = found.limit, found.value
        label = label.replace("p95", "median") if found.code == "resource_rose" else label
    is_gated = resource.limits is not None or resource.verdict != "pass"
    is_jitter = key == "latency" and abs(after - (before or 0)) < _LATENCY_JITTER
    return ResourceLine(
        name=label,
        verdict=resource.verdict if is_gated else "",
        icon=ICONS[resource.verdict] if is_gated and not result.run.not_run else "",
        baseline=NONE if before is None else written(before),
        current=written(after),
        change=_change(after / before) if before and not is_jitter else NONE,
        limit=_limit(resource.limits or ResourceLimits.model_construct(), written),
        rose=found is not None,
    )


def request_lines(result: Result, quote: int) -> list[RequestLine]:
    if result.replay is None or result.verdict == "error":
        return []
    shown = quote and result.run.text != "withheld"
    return [
        RequestLine(
            line(change.what, 80),
            count(change.requests, "request"),
            *(word_diff(change.before, change.after, quote) if shown else ([], [])),
        )
        for change in result.replay.changes
    ]


def _change(ratio: float) -> str:
    if ratio >= 2:
        return f"{ratio:,.1f}x"
    return f"{ratio - 1:+.0%}".replace("-", "−") if round(ratio - 1, 2) else "0%"


def _limit(limits: ResourceLimits, written: Callable[[float], str]) -> str:
    parts = [] if limits.max is None else [f"≤ {written(limits.max)}"]
    if limits.max_increase is not None:
        parts.append(f"rise ≤ {limits.max_increase * 100:g}%")
    return ", ".join(parts)
