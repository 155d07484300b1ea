"""What a change did to the test itself, for the report. None of it blocks."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from ragas_action.result.findings import Changes, Finding
from ragas_action.result.metrics import Scale
from ragas_action.result.models import Result
from ragas_action.result.rows import ScoredRow, has_other_expectations, is_edited
from ragas_action.suite.plan import Plan, PlannedRow, Samples

_loosened = partial(Finding, code="rule_loosened", verdict="pass")


def edits(plan: Plan, samples: Samples) -> Changes:
    """The rows and metrics that the change adds, edits or removes."""
    if not plan.baseline:
        return Changes()
    old_metrics, own_metrics, own_rows = plan.baseline.metrics, plan.scored_by("head"), plan.rows_from("head")
    compared = [name for name, metric in plan.metrics.items() if metric.compared_with]
    # A redefined metric is also held to its baseline through the base's definition of it.
    held = {*compared, *(plan.metrics[name].definition.redefined_as for name in compared)}
    old_definitions = [name for name, metric in plan.metrics.items() if metric.definition.redefined_as]

    def was_edited(planned: PlannedRow) -> bool:
        old, row = planned.compared_with, samples.get(planned.id)
        if not (old and row and is_edited(planned.row, old)):
            return False
        return any(has_other_expectations(row, old, name) for name in compared)

    added = sorted(key for key, row in own_rows.items() if row.is_added)
    is_right = {key: _is_right(samples[key], plan) for key in added if key in samples}
    return Changes(
        added=added,
        added_right=[key for key in is_right if is_right[key]],
        added_wrong=[key for key in is_right if is_right[key] is False],
        removed=sorted(old.id for old in plan.baseline.rows if old.id not in own_rows),
        edited=sorted(key for key, row in own_rows.items() if was_edited(row)),
        dropped_metrics=[name for name in old_metrics if name not in (*own_metrics, *old_definitions)],
        incomparable=[name for name in plan.metrics if name in old_metrics and name not in held],
        redefined=[
            name
            for name in own_metrics
            if name in held and (name not in compared or old_metrics[name].redefined)
        ],
    )


def _is_right(row: ScoredRow, plan: Plan) -> bool | None:
    """Whether the row gets over half marks from its checks and from the best measures of its answer."""
    shares = defaultdict(list)
    for name, metric in plan.metrics.items():
        score, cell = row.scores.get(name), row.cells.get(name)
        if metric.gated and (score is not None or (cell and cell.state == "no_claims")):
            share = 0.0 if score is None else Scale.of(metric.definition, [score]).share(score)
            shares["check" if metric.definition.check else metric.role].append(share)
    deciding = shares["check"] + (shares["rightness"] or shares["answer"] or shares["retrieval"])
    return min(deciding) > 0.5 if deciding else None


def loosened_rules(plan: Plan) -> Iterator[Finding]:
    """A finding for each limit or setting that the change makes easier to pass."""
    if not plan.baseline:
        return
    head, baseline = plan.head, plan.baseline
    yield from _loosened_limits(plan, baseline)
    if baseline.run.target not in (None, head.target) and head.target in (None, "file") and not head.is_table:
        yield _loosened(setting="target.file" if head.target else "target")
    own, base = head.rules, baseline.gate
    if base.tests and not own.tests:
        yield _loosened(setting="tests")
    if base.ask_again and not own.ask_again:
        yield _loosened(setting="ask_again")
    if (base.inconclusive, own.inconclusive) == ("fail", "pass"):
        yield _loosened(setting="inconclusive")
    if own.min_effect > base.min_effect:
        yield _loosened(setting="min_effect", value=own.min_effect, limit=base.min_effect)
    marked = {row.id for row in baseline.rows if row.critical}
    if unmarked := sorted(row.id for row in head.rows if row.id in marked and not row.critical):
        yield _loosened(setting="critical", rows=unmarked)


def _loosened_limits(plan: Plan, baseline: Result) -> Iterator[Finding]:
    for name in plan.scored_by("head"):
        metric, old = plan.metrics[name].definition, baseline.metrics.get(name)
        if old:
            yield from _easier(name, dict(old.limits), dict(metric.limits))
        if old and old.gate and not metric.gate:
            yield _loosened(setting="gate", metric=name)
    for name, used in baseline.resources.items():
        yield from _easier(name, dict(used.limits or {}), dict(getattr(plan.head.resources, name) or {}))


def _easier(name: str, was: dict[str, float | None], now: dict[str, float | None]) -> Iterator[Finding]:
    """A finding for each limit that is gone, or that is easier to meet than it was."""
    for key, limit in was.items():
        value = now.get(key)
        if limit is not None and (value is None or (value < limit if key == "min" else value > limit)):
            yield _loosened(setting=key, metric=name, value=value, limit=limit)
