"""The metrics of a run together with the models that score them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from ragas_action.digest import digest
from ragas_action.judge.providers import Endpoint, embeddings_endpoint, judge_endpoint
from ragas_action.metrics.catalog import KINDS
from ragas_action.metrics.resolve import Metric, plan_metrics
from ragas_action.privacy import Redactor
from ragas_action.project import Project
from ragas_action.result.metrics import MetricResult
from ragas_action.rows import Row
from ragas_action.scoring.backend import backend_of


@dataclass(frozen=True)
class Setup:
    project: Project
    env: Mapping[str, str]
    metrics: dict[str, Metric]
    judge: Endpoint | None
    embeddings: Endpoint | None
    redact: Redactor
    keep_text: bool
    """Whether the application's text may be stored and shown."""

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
        keep_text = config.report.text == "show" or (config.report.text == "auto" and not may_be_public)
        by_name = {metric.name: metric for metric in metrics}
        return cls(project, env, by_name, judge, embeddings, Redactor(env, secrets), keep_text)

    def for_rows(self, rows: Sequence[Row]) -> Self:
        """With the row checks that these rows ask for, such as `must_contain`."""
        checks = [kind for kind in KINDS if kind.check and any(getattr(row, kind.name) for row in rows)]
        implicit = {kind.name: Metric(kind.name, kind) for kind in checks if kind.name not in self.metrics}
        return replace(self, metrics=self.metrics | implicit)

    @cached_property
    def judge_identity(self) -> str:
        """All that can change a whole reply. `max_tokens` cannot, since a cut-off reply is never kept."""
        settings = self.project.config.judge
        if not (self.judge and settings):
            return ""
        return digest(
            self.judge.url, settings.model, settings.temperature, sorted(settings.extra_body.items())
        )

    @cached_property
    def embeddings_identity(self) -> str:
        return digest(self.embeddings.url, self.embeddings.model) if self.embeddings else ""

    @cached_property
    def definitions(self) -> dict[str, MetricResult]:
        """Each metric as a result describes it, before the gate has run."""
        return {name: self._definition(metric) for name, metric in self.metrics.items()}

    def keyless(self, metric: Metric) -> Endpoint | None:
        """An endpoint that the metric needs and has no key for."""
        used = (self.judge if metric.kind.judge else None, self.embeddings if metric.embeddings else None)
        return next((endpoint for endpoint in used if endpoint and endpoint.lacks_key), None)

    def _definition(self, metric: Metric) -> MetricResult:
        judge = self.judge_identity if metric.kind.judge else ""
        embeddings = self.embeddings_identity if metric.embeddings else ""
        identity = backend_of(metric).identity(metric, self.project, self.env)
        revision = [metric.kind.revision] if metric.kind.revision else []
        return MetricResult(
            type=metric.kind.name,
            scorer=digest(*identity, metric.options, judge, embeddings, *revision, size=8),
            revision=metric.kind.revision,
            lower_is_better=metric.lower_is_better,
            scale=metric.scale,
            judged=metric.kind.judge,
            limits=metric.limits,
            gate=metric.gate,
            check=metric.kind.check,
        )
