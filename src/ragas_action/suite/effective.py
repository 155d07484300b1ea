"""Makes the plan. Where the head's test and the base's differ, the stricter holds until the merge."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import get_args

from ragas_action.config.gate import GateSettings, Limits, ResourceLimits, ResourceSettings
from ragas_action.metrics.catalog import lookup
from ragas_action.metrics.kind import REFERENCE
from ragas_action.privacy import recognised
from ragas_action.result.metrics import MetricDefinition, MetricResult, Resource
from ragas_action.result.models import Result
from ragas_action.result.rows import ScoredRow
from ragas_action.suite import align, expectations, marks
from ragas_action.suite.plan import Guard, Plan, PlannedMetric, PlannedRow, Purpose, Role, Sampling, Suite

_WITHOUT_RERUNS = {Sampling.LIVE: Sampling.ONCE, Sampling.STORED_LIVE: Sampling.STORED_ONCE}


def make_plan(
    head: Suite,
    baseline: Result | None,
    purpose: Purpose,
    sampling: Sampling,
    restored: Suite | None = None,
) -> Plan:
    """The plan for a run of `head`.

    `baseline` has its metrics under the head's names, as `align.with_head_names` gives them. `restored` has
    the metrics and the target that the run takes from the base commit, as `base.restore` finds them.
    """
    restored = restored or Suite(rows=(), metrics={})
    base = None if purpose is Purpose.RECORD else baseline
    rules = _stricter_rules(head.rules, base.gate) if base else head.rules
    if not rules.ask_again:
        sampling = _WITHOUT_RERUNS.get(sampling, sampling)
    target = restored.target or head.target
    baseline = baseline and recognised(baseline, head.rows)
    former_rows = baseline.rows if baseline else []
    if baseline:
        baseline = align.with_old_definitions(baseline, restored.metrics)
        baseline = align.with_plan_ids(baseline, head, can_ask=target not in (None, "file"))
    rows = _head_rows(head, baseline, purpose)
    lost = set()
    if baseline and target and purpose is Purpose.CHECK:
        removed, withheld = _removed_rows(former_rows, baseline, head), align.unaskable(baseline.rows)
        lost = {planned.id for planned in removed if planned.id in withheld}
        # A finished run may hold the scores of a row that cannot be asked now.
        rows += [planned for planned in removed if planned.id not in lost or not sampling.can_ask]
    plan = Plan(
        purpose=purpose,
        sampling=sampling,
        head=head,
        baseline=baseline,
        rows={row.id: row for row in rows},
        metrics={},
        rules=rules,
        resources={} if purpose is Purpose.INSPECT else _resource_limits(head, base),
        lost=lost if target != "file" else (),
        target=target,
        target_origin="base" if restored.target else "head",
        needs_target=bool(base and base.run.target and rules.tests and not head.is_table),
    )
    return _with_metrics(plan, {**head.metrics, **restored.metrics})


def stored_plan(result: Result, baseline: Result | None, purpose: Purpose) -> Plan:
    """The plan for gating a finished run, from the test that its result records."""
    own = {name: metric for name, metric in result.metrics.items() if not metric.dropped}
    dropped = {name: metric for name, metric in result.metrics.items() if metric.dropped}
    resources = ResourceSettings(**{name: each.limits for name, each in result.resources.items()})
    head = Suite(result.rows, own, result.gate, resources, result.run.target, is_table=not result.run.config)
    baseline = baseline and align.with_head_names(baseline, result.metrics)
    purpose = Purpose.INSPECT if result.run.part else purpose
    sampling = Sampling.REUSED if result.run.reused else Sampling.STORED_ONCE
    plan = make_plan(head, baseline, purpose, sampling, Suite(rows=(), metrics=dropped))
    plan = marks.marked(plan, result.documents, result.trailers)
    plan = replace(plan, baseline_failed=result.run.baseline_failed and not baseline)
    return plan.only(plan.rows, with_removed=False) if result.run.part else plan


def outdated_metrics(plan: Plan) -> list[str]:
    """The metrics whose baseline scores came from another scorer, and whose answers can be scored again."""
    if not plan.baseline or plan.baseline.run.text == "withheld":
        return []
    old_metrics = plan.baseline.metrics
    return [name for name, each in plan.metrics.items() if name in old_metrics and not each.compared_with]


def with_rescored_rows(plan: Plan, rows: Sequence[ScoredRow]) -> Plan:
    """The plan after today's scorers have scored the baseline's answers on the `outdated_metrics`."""
    assert plan.baseline
    metrics = dict(plan.baseline.metrics)
    for name in outdated_metrics(plan):
        old, new = metrics[name], plan.metrics[name].definition
        metrics[name] = old.replace(scorer=new.scorer, redefined=not new.corrects(old))
    by_id = {row.id: row for row in rows}
    plan = replace(
        plan,
        baseline=plan.baseline.replace(metrics=metrics, rows=list(rows)),
        rows={key: replace(row, compared_with=by_id.get(key)) for key, row in plan.rows.items()},
    )
    return _with_metrics(plan, {name: each.definition for name, each in plan.metrics.items()})


def _stricter_rules(head: GateSettings, base: GateSettings) -> GateSettings:
    return GateSettings(
        inconclusive="fail" if "fail" in (head.inconclusive, base.inconclusive) else "pass",
        tests=head.tests or base.tests,
        ask_again=head.ask_again or base.ask_again,
        min_effect=min(head.min_effect, base.min_effect),
    )


def _resource_limits(head: Suite, base: Result | None) -> dict[Resource, list[ResourceLimits]]:
    """The head's limits, and those of the base's that the baseline itself met."""
    in_force = {}
    for name in get_args(Resource):
        own, old = getattr(head.resources, name), base.resources.get(name) if base else None
        in_force[name] = [own] if own else []
        if old and old.limits and old.value <= (old.limits.max or old.value):
            in_force[name].append(old.limits)
    return in_force


def _head_rows(head: Suite, baseline: Result | None, purpose: Purpose) -> list[PlannedRow]:
    """Until the merge, a row keeps the group, the tags and the critical mark that it has in the baseline."""
    old_rows = {row.id: row for row in baseline.rows} if baseline else {}
    rows = []
    for row in head.rows:
        old = old_rows.get(row.id)
        planned = PlannedRow(row.id, row, "head", old, _unit(row.id, row.group), row.tags, row.critical)
        if baseline and old and purpose is not Purpose.RECORD:
            planned.unit = _unit(row.id, old.group or (row.group if head.is_table else None))
            planned.tags = row.tags if row.tags == old.tags else sorted({*row.tags, *old.tags})
            planned.critical = row.critical or old.critical
            leeway = expectations.leeway(row, old, has_references=baseline.run.has_references)
            planned.also_accepted, planned.new_checks = leeway
        planned.is_added = baseline is not None and old is None
        rows.append(planned)
    return _with_turns_linked(rows)


def _removed_rows(former_rows: Sequence[ScoredRow], baseline: Result, head: Suite) -> list[PlannedRow]:
    """The baseline's rows that nothing continues. They are asked under their old ids and turns."""
    kept = {row.id for row in head.rows}
    if all(old.id in kept for old in baseline.rows):
        return []
    rows = [
        PlannedRow(old.id, former, "base", old, _unit(old.id, old.group), old.tags, old.critical)
        for former, old in zip(former_rows, baseline.rows, strict=True)
    ]
    return [row for row in _with_turns_linked(rows) if row.id not in kept]


def _unit(row_id: str, group: str | None) -> str:
    return f"group {group}" if group else f"row {row_id}"


def _with_turns_linked(rows: list[PlannedRow]) -> list[PlannedRow]:
    last_turns: dict[str, PlannedRow] = {}
    for planned in rows:
        if conversation := planned.row.conversation_id:
            if previous := last_turns.get(conversation):
                planned.previous_turn, planned.turn = previous, previous.turn + 1
            last_turns[conversation] = planned
    return rows


def _with_metrics(plan: Plan, definitions: Mapping[str, MetricDefinition]) -> Plan:
    metrics = {name: _planned_metric(plan, name, metric) for name, metric in definitions.items()}
    return replace(plan, metrics=metrics, guards=list(_guards(plan, metrics)))


def _planned_metric(plan: Plan, name: str, metric: MetricDefinition) -> PlannedMetric:
    """The metric with the gate, the scale and the limits that it keeps from the baseline until the merge."""
    old = plan.baseline.metrics.get(name) if plan.baseline else None
    planned = PlannedMetric(
        definition=metric,
        origin="base" if metric.dropped else "head",
        compared_with=old if old and _is_comparable(metric, old, plan) else None,
        role=_role(metric),
        gated=metric.gate,
        scaled_as=metric,
        limits=Limits() if plan.purpose is Purpose.INSPECT else metric.limits,
    )
    if not old or plan.purpose is Purpose.RECORD:
        return planned
    keeps_scale = planned.compared_with and old.scorer and old.type == metric.type
    planned = replace(planned, gated=metric.gate or old.gate, scaled_as=old if keeps_scale else metric)
    return planned if plan.purpose is Purpose.INSPECT else _with_base_limits(plan, name, planned, old)


def _is_comparable(metric: MetricDefinition, old: MetricResult, plan: Plan) -> bool:
    """Whether the baseline's scores can be set beside the metric's own, as they are."""
    assert plan.baseline
    if old.scorer == metric.scorer or not (old.scorer and metric.scorer):  # a table names no scorer
        return True
    # Withheld answers cannot be scored again, and a check's known failures must not block after an upgrade.
    return metric.check and metric.corrects(old) and plan.baseline.run.text == "withheld"


def _role(metric: MetricDefinition) -> Role:
    kind = lookup(metric.type)
    if not kind or kind.check:
        return "answer"
    # One kind of context precision reads the answer, but only to tell which passages were of use.
    if kind.reads == "retrieval" or kind.name.startswith("context_"):
        return "retrieval"
    return "rightness" if kind.reads == "generation" and REFERENCE in kind.needs else "answer"


def _with_base_limits(plan: Plan, name: str, planned: PlannedMetric, old: MetricResult) -> PlannedMetric:
    """A limit that the baseline itself breaks may be lowered. Any other holds for this change."""
    assert plan.baseline
    scores = [score for row in plan.baseline.rows if (score := row.scores.get(name)) is not None]
    level = sum(scores) / len(scores) if scores and planned.compared_with else None
    # When a release corrects a formula, the limits were set for the old one.
    is_corrected = planned.definition.corrects(old)
    if is_corrected and (level is None or not planned.limits.admit(level)):
        return replace(planned, limits=Limits())
    level = old.mean if level is None else level
    return replace(planned, base_limits=old.limits if level is not None and old.limits.admit(level) else None)


def _guards(plan: Plan, metrics: Mapping[str, PlannedMetric]) -> Iterator[Guard]:
    """A guard for each metric that gated the baseline, but for those that a release has since corrected."""
    if not (plan.baseline and plan.rules.tests) or plan.purpose is Purpose.RECORD:
        return
    by_scorer = {metric.definition.scorer: name for name, metric in metrics.items() if metric.compared_with}
    for name, old in plan.baseline.metrics.items():
        planned = metrics.get(name)
        if not old.gate or (planned and planned.definition.corrects(old)):
            continue
        if planned and (own := metrics.get(planned.definition.redefined_as)):
            if own.compared_with:
                yield Guard(name, name, has_stand_in=True)
        elif planned and not planned.compared_with:
            yield Guard(name, by_scorer.get(old.scorer), is_redefined=True)
        else:
            yield Guard(name, name if planned else None)
