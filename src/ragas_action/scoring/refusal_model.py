"""The backend that says, with no LLM, whether an answer declines: 1, 0, or no score if it cannot tell."""

import asyncio
from typing import TYPE_CHECKING

from ragas_action.errors import JudgeError
from ragas_action.local_judge.models import REFUSAL_MODEL
from ragas_action.metrics.kind import RESPONSE
from ragas_action.metrics.resolve import Metric
from ragas_action.plumbing import packages
from ragas_action.project import Project
from ragas_action.result.rows import Cell
from ragas_action.scoring.backend import Backend, Context, Inputs, Outcome
from ragas_action.text import line

if TYPE_CHECKING:
    from ragas_action.local_judge.refusal import RefusalModel

CACHED = True


def identity(metric: Metric, project: Project) -> tuple[object, ...]:
    return (REFUSAL_MODEL,)


async def open_backend(context: Context) -> "RefusalBackend":
    return RefusalBackend(await asyncio.to_thread(_load))


class RefusalBackend(Backend):
    def __init__(self, model: "RefusalModel") -> None:
        self._model = model
        self._one_at_a_time = asyncio.Lock()

    async def score(self, metric: Metric, inputs: Inputs, draw: int) -> Outcome:
        async with self._one_at_a_time:  # numpy already spreads each text over the cores.
            declines = await asyncio.to_thread(self._model.declines, inputs[RESPONSE])
        return Outcome(None if declines is None else float(declines), Cell())


def _load() -> "RefusalModel":
    packages.require("local-judge")
    from ragas_action.local_judge.download import download
    from ragas_action.local_judge.refusal import RefusalModel

    try:
        return RefusalModel(download(REFUSAL_MODEL))
    except Exception as error:  # the libraries share no narrower class
        raise JudgeError(
            f"The model that recognizes refusals, {REFUSAL_MODEL}, cannot be loaded: {line(str(error), 200)}",
            fix="Let this machine reach Hugging Face, copy the model into HF_HUB_CACHE, or use an LLM judge.",
        ) from None
