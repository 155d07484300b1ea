"""The backend of `local_faithfulness` and `local_context_recall`."""

import asyncio
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ragas_action.judge.errors import Unscored
from ragas_action.local_judge.language import are_foreign, is_foreign
from ragas_action.local_judge.models import ENTAILMENT_MODEL, weights_identity
from ragas_action.local_judge.passages import Passages
from ragas_action.local_judge.sentences import claims
from ragas_action.local_judge.support import Model, Support, TooLongError, mean_score, support_for
from ragas_action.metrics.kind import PASSAGES, REFERENCE, RESPONSE
from ragas_action.metrics.resolve import Metric
from ragas_action.plumbing import packages
from ragas_action.project import Project
from ragas_action.result.rows import Cell, Evidence
from ragas_action.scoring.backend import Context, Inputs, Outcome

CACHED = True
_FORMULA = "local judge 1"
_MOST_THREADS = 16
"""Each thread takes memory. Beyond this, they only wait for memory to deliver the model's weights."""
_MOST_CLAIMS = 1000
"""A text with more sentences would hold a core for minutes."""
_ENGLISH_ONLY = "The local judge reads English only, and {} in another language. Use an LLM judge's metrics."


def identity(metric: Metric, project: Project) -> tuple[object, ...]:
    return _FORMULA, metric.kind.name, weights_identity(*_model_of(project))


async def open_backend(context: Context) -> "LocalBackend":
    return LocalBackend(*_model_of(context.setup.project))


def _model_of(project: Project) -> tuple[str, Path]:
    """The model's name or folder, and the folder that it is relative to."""
    judge = project.config.judge
    name = judge.model if judge and judge.is_local else ""
    return name or ENTAILMENT_MODEL, project.location.root


class LocalBackend:
    def __init__(self, model: str, root: Path) -> None:
        self._name, self._root = model, root
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self._threads = ThreadPoolExecutor(min(cores, _MOST_THREADS))
        self._rows_at_once = asyncio.Semaphore(2 * cores)
        """Few rows are open at a time, so that a run that is stopped has cached most of its work."""
        self._model: asyncio.Future[Model] | None = None

    async def score(self, metric: Metric, inputs: Inputs, draw: int) -> Outcome:
        field = RESPONSE if RESPONSE in metric.kind.needs else REFERENCE
        supports = await self.supports(field, inputs[field], inputs[PASSAGES])
        return Outcome(mean_score(supports), Cell(evidence=[_evidence(field, one) for one in supports]))

    async def supports(self, field: str, text: str, texts: list[str]) -> list[Support]:
        """How well the passages in `texts` support each claim of the answer or the reference."""
        start = asyncio.get_running_loop().run_in_executor
        async with self._rows_at_once:
            stated, passages = await start(self._threads, _read, field, text, texts)
            self._model = self._model or start(self._threads, _load, self._name, self._root)
            model = await self._model
            try:
                return await asyncio.gather(
                    *(start(self._threads, support_for, claim, passages, model) for claim in stated)
                )
            except TooLongError:
                raise Unscored("refused", "A sentence has more tokens than the local judge reads.") from None

    async def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)


def _read(field: str, text: str, texts: list[str]) -> tuple[list[str], Passages]:
    """The text's claims and the passages' index. Raises `Unscored` for what the judge cannot read."""
    name = "answer" if field == RESPONSE else field
    # This is checked first, or answers in another language could all be reported as making no claim.
    if are_foreign(texts):
        raise Unscored("refused", _ENGLISH_ONLY.format("the passages are"))
    if not (stated := claims(text)):
        cause = f"The {name} makes no claim that can be checked."
        raise Unscored("no_claims" if field == RESPONSE else "not_applicable", cause)
    if is_foreign(text, texts):
        raise Unscored("refused", _ENGLISH_ONLY.format(f"the {name} is"))
    if len(stated) > _MOST_CLAIMS:
        raise Unscored("refused", f"The {name} has over {_MOST_CLAIMS:,} sentences, the local judge's limit.")
    return stated, Passages(texts)


def _load(name: str, root: Path) -> Model:
    packages.require("local-judge")
    from ragas_action.local_judge.entailment import EntailmentModel

    return EntailmentModel(name, root)


def _evidence(field: str, support: Support) -> Evidence:
    return Evidence(
        kind="claim" if field == RESPONSE else "reference_claim",
        text=support.claim,
        ok=not support.is_doubted,
        source=support.bearing,
        reason=support.source.text if support.source else "",
        rank=support.source.rank if support.source else None,
    )
