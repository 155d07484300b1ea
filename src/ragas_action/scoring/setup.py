"""The metrics of a run together with the models that score them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from importlib import import_module
from types import ModuleType
from typing import Self

from ragas_action.judge.providers import Endpoint, embeddings_endpoint, judge_endpoint
from ragas_action.metrics.catalog import KINDS
from ragas_action.metrics.resolve import Metric, plan_metrics
from ragas_action.plumbing.digest import digest
from ragas_action.privacy import may_keep_text
from ragas_action.project import Project
from ragas_action.redact import Redactor
from ragas_action.result.metrics import MetricResult
from ragas_action.result.models import Result
from ragas_action.rows import Row


@cache
def backend_module(name: str) -> ModuleType:
    """The module of this package that a metric names as its backend. `backend.py` has its protocol."""
    return import_module(f"{__package__}.{name}")


@dataclass(frozen=True)
class Setup:
    project: Project
    env: Mapping[str, str]
    metrics: dict[str, Metric]
    judge: Endpoint | None
    """None unless a metric of the config needs an LLM."""
    embeddings: Endpoint | None
    redact: Redactor
    keep_text: bool
    """Whether the application's text may be stored and shown."""
    inherited: Mapping[str, str] = field(default_factory=dict)
    """The baseline's scorer digests, by their portless forms."""

    @classmethod
    def of(cls, project: Project, env: Mapping[str, str], *, may_be_public: bool) -> Self:
        config = project.config
        metrics = plan_metrics(config)
        judge = embeddings = None
        if config.judge and any(metric.kind.judge for metric in metrics):
            judge = judge_endpoint(config.judge, env)
        if any(metric.embeddings for metric in metrics):
            embeddings = embeddings_endpoint(config.embeddings, config.judge, env)
        variables = ["GITHUB_TOKEN", *(config.target.secret_variables() if config.target else [])]
        secrets = [env.get(name, "") for name in variables]
        secrets += [secret for endpoint in (judge, embeddings) if endpoint for secret in endpoint.secrets]
        keep_text = may_keep_text(config.report.text, public=may_be_public)
        by_name = {metric.name: metric for metric in metrics}
        return cls(project, env, by_name, judge, embeddings, Redactor(env, secrets), keep_text)

    def for_rows(self, rows: Sequence[Row]) -> Self:
        """A copy that also has the row checks that these rows ask for, such as `must_contain`."""
        checks = [kind for kind in KINDS if kind.check and any(getattr(row, kind.name) for row in rows)]
        implicit = {kind.name: Metric(kind.name, kind) for kind in checks if kind.name not in self.metrics}
        return replace(self, metrics=self.metrics | implicit)

    def continuing(self, baseline: Result | None) -> Self:
        """A copy that keeps the baseline's scorer digests where only a local judge's port has changed."""
        metrics = baseline.metrics.values() if baseline else ()
        return replace(
            self, inherited={metric.portless_scorer or metric.scorer: metric.scorer for metric in metrics}
        )

    def identifying(self, metric: Metric, scorer: str) -> Self:
        """A copy that gives the metric this scorer digest, so that the scores stored under it are found."""
        return replace(self, inherited={**self.inherited, self.define(metric).portless_scorer: scorer})

    @cached_property
    def definitions(self) -> dict[str, MetricResult]:
        """Each metric as a result describes it, before the gate has run."""
        return {name: self.define(metric) for name, metric in self.metrics.items()}

    def keyless(self, metric: Metric) -> Endpoint | None:
        """An endpoint that the metric needs and has no key for."""
        return next((model for model in self._models(metric) if model and model.lacks_key), None)

    def define(self, metric: Metric) -> MetricResult:
        """Describe the metric. Its `scorer` is a digest of all that decides its scores but the row."""
        identity = backend_module(metric.kind.backend).identity(metric, self.project)
        revision = [metric.kind.revision] if metric.kind.revision else []
        models = self._models(metric)

        def scorer_as(**form: bool) -> str:
            identities = [model.identity_as(**form) if model else "" for model in models]
            return digest(*identity, metric.options, *identities, *revision, size=8)

        portless_scorer = scorer_as(portless=True)
        with_tier = [scorer_as(portless=portless, with_tier=True) for portless in (True, False)]
        inherited = (self.inherited[key] for key in (portless_scorer, *with_tier) if key in self.inherited)
        return MetricResult(
            type=metric.kind.name,
            scorer=next(inherited, scorer_as(portless=False)),
            portless_scorer=portless_scorer,
            revision=metric.kind.revision,
            lower_is_better=metric.lower_is_better,
            scale=metric.scale,
            judged=metric.kind.judge or (metric.kind.name == "expect" and self.judge is not None),
            limits=metric.limits,
            tags=list(metric.tags),
            gate=metric.gate,
            check=metric.kind.check,
        )

    def _models(self, metric: Metric) -> tuple[Endpoint | None, Endpoint | None]:
        return self.judge if metric.kind.judge else None, self.embeddings if metric.embeddings else None
