"""A change is tested by the rules of its base commit too: it cannot drop the metric that it would fail."""

from contextlib import suppress

from ragas_action.baseline import base_config
from ragas_action.ci.context import CiContext
from ragas_action.config.metrics import MetricSettings
from ragas_action.config.settings import Config
from ragas_action.errors import UserError
from ragas_action.metrics.resolve import Metric, plan_metrics
from ragas_action.project import Project, project_from
from ragas_action.result.metrics import FORMER
from ragas_action.result.models import Result
from ragas_action.scoring.setup import Setup


def with_base_rules(setup: Setup, baseline: Result, ci: CiContext) -> Project | None:
    """The project with the metrics, tags and target that the change takes away; None if it takes none."""
    project, own = setup.project, setup.project.config
    guarded = {
        name: old for name, old in baseline.metrics.items() if old.gate and old.scored and not old.check
    }
    dropped = [name for name in guarded if name not in setup.metrics]
    narrowed = {
        name: _settings(metric, tags=[*metric.tags, *old.tags] if old.tags else None)
        for name, old in guarded.items()
        if (metric := setup.metrics.get(name))
        and metric.tags
        and not (old.tags and set(old.tags) <= set(metric.tags))
    }
    lost_target = baseline.run.target not in (None, "file") and (
        own.target is None or own.target.kind == "file"
    )
    outdated = [
        name
        for name, old in guarded.items()
        if (new := setup.definitions.get(name)) and new.scorer != old.scorer and new.revision == old.revision
    ]
    base = _base(project, ci, baseline) if dropped or lost_target or outdated else None
    defined = {metric.name: _settings(metric) for metric in plan_metrics(base)} if base else {}
    redefined = {
        name + FORMER: defined[name]
        for name in outdated
        if name in defined and _definition(defined[name]) != _definition(_settings(setup.metrics[name]))
    }
    if not (dropped or narrowed or lost_target or redefined):
        return None
    # Without the base commit, a metric with default options can still be known by its type.
    restored = {
        name: defined.get(name) or MetricSettings(type=guarded[name].type or name) for name in dropped
    }
    held = dict(own) | {"metrics": own.metrics | narrowed | restored | redefined}
    if base:
        held |= {"judge": own.judge or base.judge, "embeddings": own.embeddings or base.embeddings}
        held |= {"target": base.target} if lost_target else {}
    return project_from(held, project.location)


def _base(project: Project, ci: CiContext, baseline: Result) -> Config | None:
    with suppress(UserError):
        if found := base_config(project.location, ci, baseline.run.commit):
            return project_from(found.data, project.location).config
    return None


def _settings(metric: Metric, **changes: object) -> MetricSettings:
    options = {key: value for key, value in metric.options.items() if key in metric.kind.options}
    own = {
        "type": metric.kind.name,
        "python": metric.python,
        "tags": metric.tags or None,
        "gate": metric.gate,
    }
    return MetricSettings.model_validate(own | dict(metric.limits) | options | changes)


def _definition(settings: MetricSettings) -> object:
    return settings.type, settings.python, settings.model_extra
