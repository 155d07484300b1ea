"""What a change did to the test itself."""

from collections.abc import Iterator

from ragas_action.gate.pairing import has_new_basis, is_comparable, is_reworded
from ragas_action.gate.scores import Scores
from ragas_action.result.findings import Changes, Finding
from ragas_action.result.metrics import FORMER
from ragas_action.result.models import Result
from ragas_action.result.rows import ScoredRow, is_edited

_EASIER = {"min": -1, "max": 1, "max_drop": 1, "max_increase": 1}
"""The way in which each limit must move to be easier to meet."""


def changes(scores: Scores, baseline: Result) -> Changes:
    rows, old_rows = ({row.id: row for row in side.rows} for side in (scores, baseline))
    shared = [
        name for name, metric in scores.metrics.items() if is_comparable(metric, baseline.metrics.get(name))
    ]
    kept = [(rows[key], old_rows[key]) for key in sorted(rows.keys() & old_rows.keys())]
    own = [name for name, metric in scores.metrics.items() if not metric.dropped]
    return Changes(
        added=sorted(rows.keys() - old_rows.keys()),
        removed=sorted(old_rows.keys() - rows.keys()),
        edited=[row.id for row, old in kept if _was_edited(row, old, shared)],
        dropped_metrics=[name for name in baseline.metrics if name not in own and not name.endswith(FORMER)],
        incomparable=[name for name in scores.metrics if name in baseline.metrics and name not in shared],
        redefined=[name for name in shared if baseline.metrics[name].redefined],
    )


def _was_edited(row: ScoredRow, old: ScoredRow, metrics: list[str]) -> bool:
    """A cell's basis alone also changes when its row is found to expect a refusal, which is nobody's edit."""
    return (is_reworded(row, old) or any(has_new_basis(row, old, name) for name in metrics)) and is_edited(
        row, old
    )


def loosened(scores: Scores, baseline: Result) -> Iterator[Finding]:
    for name, metric in scores.metrics.items():
        if (old := baseline.metrics.get(name)) and not metric.dropped:
            yield from _limits(name, dict(old.limits), dict(metric.limits))
            if old.gate and not metric.gate:
                yield _loosened("gate", name)
    for resource, used in baseline.resources.items():
        yield from _limits(resource, dict(used.limits or {}), dict(getattr(scores.resources, resource) or {}))
    own, base = scores.rules, baseline.gate
    was, now = baseline.run.target, scores.own_target
    if scores.from_config and was and now != was and now in (None, "file"):
        yield _loosened("target.file" if scores.own_target else "target")
    if base.tests and not own.tests:
        yield _loosened("tests")
    if base.ask_again and not own.ask_again:
        yield _loosened("ask_again")
    if (base.inconclusive, own.inconclusive) == ("fail", "pass"):
        yield _loosened("inconclusive")
    if own.min_effect > base.min_effect:
        yield _loosened("min_effect", "", own.min_effect, base.min_effect)
    marked = {row.id for row in baseline.rows if row.critical}
    if unmarked := sorted(row.id for row in scores.rows if row.id in marked and not row.critical):
        yield Finding(code="rule_loosened", verdict="pass", setting="critical", rows=unmarked)


def _limits(name: str, was: dict[str, float | None], now: dict[str, float | None]) -> Iterator[Finding]:
    for key, limit in was.items():
        value = now.get(key)
        if limit is not None and (value is None or (value - limit) * _EASIER[key] > 0):
            yield _loosened(key, name, value, limit)


def _loosened(
    setting: str, metric: str = "", value: float | None = None, limit: float | None = None
) -> Finding:
    return Finding(
        code="rule_loosened", verdict="pass", metric=metric, setting=setting, value=value, limit=limit
    )
