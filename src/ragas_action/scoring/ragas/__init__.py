"""The backend that ragas computes for. ragas is imported when a score has to be computed, and not before."""

import asyncio
from collections.abc import Mapping

from ragas_action import packages
from ragas_action.metrics.resolve import Metric
from ragas_action.project import Project
from ragas_action.scoring.backend import Backend, Context
from ragas_action.scoring.ragas.importing import import_ragas

RAGAS = "0.4.3"
"""Part of every fingerprint. Raise it with the dependency whenever a prompt or a formula changes."""
CACHED = True


def identity(metric: Metric, project: Project, env: Mapping[str, str]) -> tuple[object, ...]:
    return RAGAS, metric.kind.ragas


async def open_backend(context: Context) -> Backend:
    # In threads, so that the application's answers keep arriving.
    await asyncio.to_thread(packages.require, "scoring")
    await asyncio.to_thread(import_ragas)
    from ragas_action.scoring.ragas.compute import RagasBackend

    return RagasBackend(context)
