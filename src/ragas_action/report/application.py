"""The application's own latency, tokens and cost, and what changed in its requests to its model."""

from collections.abc import Callable
from typing import NamedTuple

from ragas_action.config.gate import ResourceLimits
from ragas_action.plumbing.word_diff import Piece, word_diff
from ragas_action.report.markup import ICONS
from ragas_action.report.metrics import FigureLine
from ragas_action.result.findings import Code
from ragas_action.result.metrics import Resource
from ragas_action.result.models import Result
from ragas_action.text import NONE, count, duration, line, money

RISES: tuple[Code, ...] = ("resource_rose", "resource_over_limit")
_RESOURCES: dict[Resource, tuple[str, Callable[[float], str]]] = {
    "latency": ("Latency (p95)", duration),
    "tokens": ("Tokens per question", "{:,.0f}".format),
    "cost": ("Cost per question", money),
}
_LATENCY_JITTER = 0.02
"""Seconds. A runner's clock is no steadier, so a smaller change is not given as a ratio."""


class RequestLine(NamedTuple):
    what: str
    requests: str
    before: list[Piece]
    after: list[Piece]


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
        change=_change(after / before) if before and not is_jitter else NONE,
        limit=_limit(resource.limits, written) if resource.limits else "",
        rose=found is not None,
    )


def request_lines(result: Result, quote: int) -> list[RequestLine]:
    lines = []
    for change in result.replay.changes if result.replay else []:
        is_quoted = quote and result.run.text != "withheld"
        before, after = word_diff(change.before, change.after, quote) if is_quoted else ([], [])
        lines.append(RequestLine(line(change.what, 80), count(change.requests, "request"), before, after))
    return lines


def _change(ratio: float) -> str:
    if ratio >= 2:
        return f"{ratio:,.1f}x"
    return f"{ratio - 1:+.0%}".replace("-", "−") if round(ratio - 1, 2) else "0%"


def _limit(limits: ResourceLimits, written: Callable[[float], str]) -> str:
    parts = [] if limits.max is None else [f"≤ {written(limits.max)}"]
    if limits.max_increase is not None:
        parts.append(f"rise ≤ {limits.max_increase * 100:g}%")
    return ", ".join(parts)
