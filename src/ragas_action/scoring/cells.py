"""Gets one score: from the baseline, then from the cache, and only then from its backend."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext

from ragas_action.errors import UserError
from ragas_action.judge.errors import Unscored
from ragas_action.judge.request import gather_all
from ragas_action.metrics.resolve import Metric
from ragas_action.plumbing.digest import digest
from ragas_action.result.rows import Cell
from ragas_action.scoring.backend import Backend, Context, Inputs, Outcome, backend_of
from ragas_action.scoring.inputs import for_each_reference
from ragas_action.scoring.known import KnownScores
from ragas_action.scoring.setup import Setup

_CELLS_AT_ONCE = 1024
"""Enough to fill the widest window, and few enough that their prompts take little memory."""
_NOT_JUDGED = ("failed", "refused")
_STOPPED = Outcome(None, Cell(state="failed", cause="The run was stopped before this was scored."))


class Cells:
    def __init__(self, setup: Setup, context: Context, known: KnownScores, *, retry_refused: bool) -> None:
        self._setup, self._context, self._meter, self._known = setup, context, context.meter, known
        self._retried = _NOT_JUDGED if retry_refused else ("failed",)
        self._backends: dict[str, asyncio.Task[Backend]] = {}
        self._running: asyncio.Queue[None] = asyncio.Queue(_CELLS_AT_ONCE)
        self.bug: Exception | None = None
        """The first unexpected exception. The scorer raises it once, at the end."""

    async def load_own_code(self) -> None:
        """Load the user's functions now, so that a broken one stops the run before anything is spent."""
        if metric := next((metric for metric in self._context.metrics if metric.python), None):
            try:
                await self._backend(metric)
            except UserError as error:
                self._meter.stop(error)

    async def close(self) -> None:
        for opening in self._backends.values():
            if opening.done() and not opening.cancelled() and not opening.exception():
                await opening.result().close()

    def find(self, metric: Metric, fingerprint: str, draw: int) -> Outcome | None:
        """The score if it was paid for before, and may be used again."""
        if not metric.reuse:
            return None
        outcome = self._known.in_baseline(fingerprint, draw)
        if not outcome and backend_of(metric).CACHED:
            outcome = self._known.in_cache(fingerprint, draw)
        if not outcome or (outcome.cell.state in self._retried and not self._setup.keyless(metric)):
            return None
        self.count_as_reused(outcome)
        return outcome

    def count_as_reused(self, outcome: Outcome) -> None:
        self._meter.counts["scores_reused"] += 1
        self._meter.counts["calls_saved"] += outcome.cell.calls
        self._meter.counts["tokens_saved"] += outcome.cell.tokens

    async def ask(self, probe: Metric, inputs: Inputs, draw: int = 0) -> Outcome:
        """Find or compute the answer to a question of our own, such as whether a text is evasive."""
        fingerprint = digest(self._setup.define(probe).scorer, inputs)
        return self.find(probe, fingerprint, draw) or await self.compute(probe, inputs, fingerprint, draw)

    async def compute(self, metric: Metric, inputs: Inputs, fingerprint: str, draw: int) -> Outcome:
        """Have the metric's backend give the score, and cache it. An error stops the run's meter."""
        if self._context.dry_run and not (metric.kind.judge or metric.embeddings):
            return Outcome(metric.worst, Cell())  # It costs no money, so any score will do.
        try:
            if not self._context.dry_run and (endpoint := self._setup.keyless(metric)):
                raise endpoint.missing_key()
            backend = None if self._meter.error else await self._backend(metric)
            async with self._place() if backend_of(metric).CACHED else nullcontext():
                if self._meter.error or not backend:
                    return _STOPPED
                outcome = await _best_match(backend, metric, inputs, draw)
        except Unscored as unscored:
            outcome = Outcome.unscored(unscored)
        except UserError as error:
            self._meter.stop(error)
            return _STOPPED
        except Exception as bug:
            self.bug = self.bug or bug
            self._meter.stop(UserError("ragas-action itself failed."))
            return _STOPPED
        if outcome.cell.state not in _NOT_JUDGED:
            self._meter.counts["scores_computed"] += 1
            if backend_of(metric).CACHED and metric.reuse and not self._context.dry_run:
                self._known.keep(fingerprint, draw, outcome)
        return outcome

    @asynccontextmanager
    async def _place(self) -> AsyncIterator[None]:
        """Hold one of the places for running cells. asyncio's Semaphore slows down when many wait."""
        await self._running.put(None)
        try:
            yield
        finally:
            self._running.get_nowait()

    def _backend(self, metric: Metric) -> asyncio.Task[Backend]:
        name = metric.kind.backend
        if name not in self._backends:
            self._backends[name] = asyncio.create_task(backend_of(metric).open_backend(self._context))
        return self._backends[name]


async def _best_match(backend: Backend, metric: Metric, inputs: Inputs, draw: int) -> Outcome:
    """The score against whichever acceptable reference suits the row best."""
    alternatives = for_each_reference(metric, inputs)
    if len(alternatives) == 1:
        return await backend.score(metric, inputs, draw)

    async def against(alternative: Inputs) -> Outcome:
        try:
            return await backend.score(metric, alternative, draw)
        except Unscored as unscored:
            return Outcome.unscored(unscored)

    def merit(outcome: Outcome) -> tuple[int, float]:
        if outcome.cell.state in _NOT_JUDGED:  # It wins, since this reference might have been the best.
            return 1, 0
        if outcome.value is None:
            return -1, 0
        return 0, -outcome.value if metric.lower_is_better else outcome.value

    outcomes = await gather_all(map(against, alternatives))
    value, cell = max(outcomes, key=merit)
    calls, tokens = sum(each.cell.calls for each in outcomes), sum(each.cell.tokens for each in outcomes)
    return Outcome(value, cell.replace(calls=calls, tokens=tokens))
