"""The backend for metrics that are plain functions of ours. They are in the `metrics` package."""

from ragas_action.errors import ConfigError
from ragas_action.metrics.kind import Score
from ragas_action.metrics.resolve import Metric
from ragas_action.project import Project
from ragas_action.result.rows import Cell, Evidence
from ragas_action.scoring.backend import Backend, Context, Inputs, Outcome
from ragas_action.text import line

CACHED = False


def identity(metric: Metric, project: Project) -> tuple[object, ...]:
    """Stored digests name the release of ragas whose values these functions give."""
    return "0.4.3", metric.kind.ragas or metric.kind.name


async def open_backend(context: Context) -> Backend:
    return Functions()


class Functions(Backend):
    async def score(self, metric: Metric, inputs: Inputs, draw: int) -> Outcome:
        assert metric.kind.function
        try:
            returned = metric.kind.function(**inputs, **metric.options)
        except (ArithmeticError, ImportError, KeyError, RuntimeError) as error:
            if "kwargs" not in metric.options:
                raise
            where, fix = f"metrics.{metric.name}.kwargs", "See sacrebleu's options."
            raise ConfigError(f"sacrebleu refused them: {line(str(error))}", where=where, fix=fix) from None
        value, reason, failed = returned if isinstance(returned, Score) else Score(returned, "")
        evidence = [Evidence(kind="note", ok=False, reason=reason)] if reason else []
        return Outcome(round(float(value), 7), Cell(evidence=evidence, failed=list(failed)))
