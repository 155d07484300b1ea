"""The protocol of a backend, which computes scores: with ragas, a plain function or a local model."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, cast

from ragas_action.cache import Cache
from ragas_action.judge.errors import Unscored
from ragas_action.judge.usage import Meter
from ragas_action.metrics.resolve import Metric
from ragas_action.project import Project
from ragas_action.result.rows import Cell
from ragas_action.scoring.setup import Setup, backend_module

Inputs = dict[str, Any]
"""The fields of a row that a metric reads, by name."""


class Outcome(NamedTuple):
    value: float | None
    cell: Cell

    @classmethod
    def unscored(cls, why: Unscored) -> "Outcome":
        return cls(None, Cell(state=why.state, cause=why.cause))


@dataclass(frozen=True)
class Context:
    """What a backend may use of the run."""

    setup: Setup
    cache: Cache
    meter: Meter
    dry_run: bool
    """Nothing is sent or stored. The calls that would be paid for are only counted on `meter`."""


class Backend(Protocol):
    async def score(self, metric: Metric, inputs: Inputs, draw: int) -> Outcome:
        """Many run at once. `Unscored` gives up on this score alone, and a `UserError` stops the run."""

    async def close(self) -> None:
        return None


class BackendModule(Protocol):
    """A module of this package. It is quick to import: anything heavy waits for `open_backend`."""

    CACHED: bool
    """False where computing a score is quicker than looking it up. Such scores are not run as tasks."""

    def identity(self, metric: Metric, project: Project) -> tuple[object, ...]:
        """What decides a score besides the metric's options, its revision, the judge and the embeddings."""

    async def open_backend(self, context: Context) -> Backend:
        """Called once, for the first score that has to be computed."""


def backend_of(metric: Metric) -> BackendModule:
    return cast(BackendModule, backend_module(metric.kind.backend))
