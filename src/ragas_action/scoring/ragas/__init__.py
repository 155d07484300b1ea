"""The backend that ragas computes for. ragas is imported when a score has to be computed, and not before."""

import asyncio
import os
from collections.abc import Callable

from ragas_action.metrics.resolve import Metric
from ragas_action.plumbing import packages
from ragas_action.project import Project
from ragas_action.scoring.backend import Backend, Context

RAGAS = "0.4.3"
"""Part of every fingerprint. Raise it with the dependency whenever a prompt or a formula changes."""
CACHED = True


def identity(metric: Metric, project: Project) -> tuple[object, ...]:
    return RAGAS, metric.kind.ragas


async def open_backend(context: Context) -> Backend:
    # In a thread, so that the application's answers keep arriving.
    backend_class = await asyncio.to_thread(_import_backend)
    return backend_class(context)


def _import_backend() -> Callable[[Context], Backend]:
    # ragas reports each use to its makers unless it is told not to, in this spelling.
    os.environ["RAGAS_DO_NOT_TRACK"] = "true"
    packages.require("scoring")
    from ragas_action.scoring.ragas.compute import RagasBackend

    return RagasBackend
