"""Brings back what a change takes out of its test, so that it cannot drop the metric that it would fail."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ragas_action.baseline import BaseConfig, base_config, is_committed
from ragas_action.ci.context import CiContext
from ragas_action.dataset import load_dataset
from ragas_action.errors import UserError
from ragas_action.git.remote import open_repository
from ragas_action.metrics.catalog import lookup
from ragas_action.metrics.resolve import Metric
from ragas_action.privacy import question_digest
from ragas_action.project import Project, project_from
from ragas_action.result.metrics import MetricDefinition, MetricResult
from ragas_action.result.models import Result
from ragas_action.rows import EXPECTATIONS
from ragas_action.scoring.inputs import as_asked
from ragas_action.scoring.setup import Setup
from ragas_action.suite.plan import Suite
from ragas_action.target import check_target

_WITHHELD = ("user_input", "history", "other_references", "extra", *EXPECTATIONS)


@dataclass(frozen=True)
class Restored:
    suite: Suite
    """The base's metrics, by their names in the plan, and its target if the head has none to run."""
    setup: Setup
    """Scores those metrics as the base commit does."""


def with_base_tags(head: Setup, baseline: Result) -> Setup:
    """The head's setup, in which a metric that the change limits to fewer tags still scores the others."""
    metrics = dict(head.metrics)
    for name, old in _gated(baseline).items():
        if (metric := metrics.get(name)) and metric.tags:
            tags = tuple(dict.fromkeys([*metric.tags, *old.tags])) if old.tags else ()
            metrics[name] = replace(metric, tags=tags)
    return replace(head, metrics=metrics)


def with_base_rows(baseline: Result, head: Setup, ci: CiContext, own_set: Path | None) -> Result:
    """The baseline with the rows that it withholds filled in, if the change reads another golden set.

    They come from the set that the base's config names, so that a row which is left out can be asked again.
    Where the change's `own_set` is committed, its result publishes every row, so none is filled in.
    """
    if baseline.run.has_references or (own_set and is_committed(head.project.location, ci, own_set)):
        return baseline
    _, base = _base_setup(head, baseline, ci)
    config = base.project.config
    if config.dataset == head.project.config.dataset:
        return baseline
    try:
        dataset = load_dataset(config.dataset, base.project.location.root, has_target=bool(config.target))
    except UserError:
        return baseline
    golden = {(row.id, question_digest(row)): row for row in as_asked(dataset.rows, base)}
    rows = []
    for old in baseline.rows:
        row = golden.get((old.id, old.question_digest or ""))
        rows.append(old.replace(**{name: getattr(row, name) for name in _WITHHELD}) if row else old)
    return baseline.replace(rows=rows)


def restore(head: Setup, baseline: Result, ci: CiContext, scratch: Path) -> Restored | None:
    """The baseline's metrics that the head drops or redefines, and its target if the head runs none.

    What cannot be set up any more is left out. The gate then finds that too little was compared, which a
    maintainer can accept. `scratch` is an empty folder for the base commit's code.
    """
    lost = {name: old for name, old in _gated(baseline).items() if _is_lost(name, old, head)}
    own_target = head.project.config.target
    needs_target = baseline.run.can_rerun and (own_target is None or own_target.kind == "file")
    if not (lost or needs_target):
        return None
    found, base = _base_setup(head, baseline, ci)
    base = base.for_rows(baseline.rows)
    root = None
    metrics: dict[str, Metric] = {}
    definitions: dict[str, MetricDefinition] = {}
    for name, old in lost.items():
        metric = base.metrics.get(name) if found or old.check else _by_type(name, old, head)
        if not metric:
            continue
        if found and metric.python:
            root = root or _export(head.project, ci, found, scratch)
            # The baseline was scored by this very code, which is no longer in the checkout.
            base = base.identifying(metric, old.scorer)
        redefined_as = name if name in head.metrics else ""
        planned_name = f"{name} (old definition)" if redefined_as else name
        metrics[planned_name] = replace(metric, name=planned_name, code_root=root)
        definitions[planned_name] = base.define(metric).replace(dropped=True, redefined_as=redefined_as)
    target = _runnable_target(base, ci) if found and needs_target else None
    return Restored(Suite(rows=(), metrics=definitions, target=target), replace(base, metrics=metrics))


def _gated(baseline: Result) -> dict[str, MetricResult]:
    return {name: old for name, old in baseline.metrics.items() if old.gate and old.scored}


def _is_lost(name: str, old: MetricResult, head: Setup) -> bool:
    """Whether the change drops the metric or gives it another scorer. A release's correction is no change."""
    new = head.definitions.get(name)
    return new is None or (new.scorer != old.scorer and not new.corrects(old))


def _base_setup(head: Setup, baseline: Result, ci: CiContext) -> tuple[BaseConfig | None, Setup]:
    """The base commit's config and its setup, or else the head's setup."""
    location = head.project.location
    with suppress(UserError):
        if found := base_config(location, ci, baseline.run.commit):
            base = Setup.of(project_from(found.data, location), ci.env, may_be_public=ci.may_be_public)
            return found, replace(base, keep_text=head.keep_text).continuing(baseline)
    return None, head


def _by_type(name: str, old: MetricResult, head: Setup) -> Metric | None:
    """Without the base commit, a dropped metric with default options can still be known by its type."""
    kind = lookup(old.type or name)
    if not kind or kind.backend == "python" or kind.required or name in head.metrics:
        return None
    metric = Metric(name, kind, kind.preset)
    has_models = (head.judge or not kind.judge) and (head.embeddings or not metric.embeddings)
    return metric if has_models else None


def _export(project: Project, ci: CiContext, base: BaseConfig, scratch: Path) -> Path:
    """Write the base commit's files, and give the folder of its config."""
    assert project.location.repository
    with open_repository(project.location.repository, ci.env) as repository:
        repository.snapshot(base.commit).export(scratch)
    return (scratch / base.path).parent


def _runnable_target(base: Setup, ci: CiContext) -> str | None:
    """The kind of the base's target, unless it is known not to work."""
    if target := base.project.config.target:
        with suppress(UserError):
            check_target(target, base.project.location.root, ci.env)
            return target.kind
    return None
