"""The application's own latency, tokens and cost, and what changed in its requests to its model."""

from collections.abc import Callable
from typing import NamedTuple

from ragas_action.report.markup import ICONS
from ragas_action.result.metrics import Resource, ResourceResult
from ragas_action.result.models import Result
from ragas_action.text import NONE, count, duration, line, money
from ragas_action.word_diff import Piece, word_diff

_RESOURCES: dict[Resource, tuple[str, Callable[[float], str]]] = {
    "latency": ("Latency (p95)", duration),
    "tokens": ("Tokens per question", "{:,.0f}".format),
    "cost": ("Cost per question", money),
}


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
    if result.verdict == "error":
        return []
    risen = {finding.metric for finding in result.findings.reasons if finding.code == "resource_rose"}
    return [
        ResourceLine(
            name=label,
            verdict=resource.verdict if resource.limits else "",
            icon=ICONS[resource.verdict] if resource.limits else "",
            baseline=NONE if resource.baseline is None else written(resource.baseline),
            current=written(resource.value),
            change=_change(resource, written),
            limit=_limit(resource, written),
            rose=key in risen or resource.verdict != "pass",
        )
        for key, (label, written) in _RESOURCES.items()
        if (resource := result.resources.get(key))
    ]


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


def _change(resource: ResourceResult, written: Callable[[float], str]) -> str:
    if not resource.baseline:
        return NONE
    ratio = 1 if written(resource.value) == written(resource.baseline) else resource.value / resource.baseline
    if ratio >= 2:
        return f"{ratio:,.1f}x"
    return f"{ratio - 1:+.0%}".replace("-", "−") if round(ratio - 1, 2) else "0%"


def _limit(resource: ResourceResult, written: Callable[[float], str]) -> str:
    if (limits := resource.limits) is None:
        return ""
    parts = [] if limits.max is None else [f"≤ {written(limits.max)}"]
    if limits.max_increase is not None:
        parts.append(f"rise ≤ {limits.max_increase * 100:g}%")
    return ", ".join(parts)
