"""Gets one score: from the baseline, then from the cache, and only then from its backend."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext

from pydantic_core import from_json, to_json

from ragas_action.errors import UserError
from ragas_action.judge.errors import Unscored
from ragas_action.judge.request import gather_all
from ragas_action.metrics.resolve import Metric
from ragas_action.plumbing.digest import digest
from ragas_action.result.models import Result
from ragas_action.result.rows import Cell
from ragas_action.scoring.backend import Backend, Context, Inputs, Outcome, backend_of
from ragas_action.scoring.inputs import for_each_reference

_CELLS_AT_ONCE = 1024
"""Enough to fill the widest window, and few enough that their prompts take little memory."""
_NOT_JUDGED = ("failed", "refused")
_CACHED_FIELDS = {"state", "cause", "calls", "tokens"}
_STOPPED = Outcome(None, Cell(state="failed", cause="The run was stopped before this was scored."))


class Cells:
    """A score is known by its fingerprint and its draw. Draw 0 is its first judging, and others repeat it."""

    def __init__(self, context: Context, baseline: Result | None, *, retry_refused: bool = False) -> None:
        self._context, self._setup, self._meter = context, context.setup, context.meter
        self._retried = _NOT_JUDGED if retry_refused else ("failed",)
        self._in_baseline = {
            cell.fingerprint: row
            for row in (baseline.rows if baseline else ())
            for cell in row.cells.values()
        }
        self._backends: dict[str, asyncio.Task[Backend]] = {}
        self._asking: dict[tuple[str, int], asyncio.Task[Outcome]] = {}
        self._running: asyncio.Queue[None] = asyncio.Queue(_CELLS_AT_ONCE)
        self.bug: Exception | None = None
        """The first unexpected exception. The scorer raises it once, at the end."""

    async def load_own_code(self) -> None:
        """Load the user's functions now, so that a broken one stops the run before anything is spent."""
        if metric := next((metric for metric in self._setup.metrics.values() if metric.python), None):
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
        outcome = self._from_baseline(fingerprint) if draw == 0 else None
        if not outcome and backend_of(metric).CACHED:
            outcome = self._from_cache(f"{fingerprint}.{draw}")
        if not outcome or (outcome.cell.state in self._retried and not self._setup.keyless(metric)):
            return None
        self.count_as_reused(outcome.cell)
        return outcome

    def count_as_reused(self, *cells: Cell) -> None:
        counts = self._meter.counts
        counts["scores_reused"] += len(cells)
        counts["calls_saved"] += sum(cell.calls for cell in cells)
        counts["tokens_saved"] += sum(cell.tokens for cell in cells)

    async def ask(self, probe: Metric, inputs: Inputs, draw: int = 0) -> Outcome:
        """Find or compute, once, the answer to a question of our own, such as whether a text is evasive."""
        key = digest(self._setup.define(probe).scorer, inputs), draw
        if key not in self._asking:
            if known := self.find(probe, *key):
                return known
            self._asking[key] = asyncio.create_task(self.compute(probe, inputs, *key))
        return await self._asking[key]

    async def compute(self, metric: Metric, inputs: Inputs, fingerprint: str, draw: int) -> Outcome:
        """Have the metric's backend give the score, and cache it. An error stops the run's meter."""
        dry_run, is_costly = self._context.dry_run, backend_of(metric).CACHED
        if dry_run and not (metric.kind.judge or metric.embeddings):
            return Outcome(metric.worst, Cell())  # It costs no money, so any score will do.
        try:
            if not dry_run and (endpoint := self._setup.keyless(metric)):
                raise endpoint.missing_key()
            backend = None if self._meter.error else await self._backend(metric)
            async with self._place() if is_costly else nullcontext():
                if self._meter.error or not backend:
                    return _STOPPED
                outcome = await _best_match(backend, metric, inputs, draw)
        except UserError as error:
            self._meter.stop(error)
            return _STOPPED
        except Exception as bug:
            self.bug = self.bug or bug
            self._meter.stop(UserError("ragas-action itself failed."))
            return _STOPPED
        if outcome.cell.state not in _NOT_JUDGED:
            self._meter.counts["scores_computed"] += 1
            if is_costly and metric.reuse and not dry_run:
                self._keep(f"{fingerprint}.{draw}", outcome, with_evidence=draw == 0)
        return outcome

    def _from_baseline(self, fingerprint: str) -> Outcome | None:
        if not (row := self._in_baseline.get(fingerprint)):
            return None
        name = next(name for name, cell in row.cells.items() if cell.fingerprint == fingerprint)
        return Outcome(row.scores.get(name), row.cells[name])

    def _from_cache(self, key: str) -> Outcome | None:
        cache = self._context.cache
        if not (stored := cache.scores.get(key)):
            return None
        value, fields = from_json(stored)
        return Outcome(value, Cell(**fields, evidence=from_json(cache.texts.get(key) or b"[]")))

    def _keep(self, key: str, outcome: Outcome, *, with_evidence: bool) -> None:
        """Cache a score. Its evidence quotes the application, so that goes with the texts."""
        cache = self._context.cache
        if with_evidence and outcome.cell.evidence:
            cache.texts.put(key, to_json(outcome.cell.evidence))
        cache.scores.put(key, to_json([outcome.value, outcome.cell.model_dump(include=_CACHED_FIELDS)]))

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

    alternatives = for_each_reference(metric, inputs)
    if len(alternatives) == 1:
        return await against(inputs)
    outcomes = await gather_all(map(against, alternatives))
    value, cell = max(outcomes, key=merit)
    calls, tokens = sum(each.cell.calls for each in outcomes), sum(each.cell.tokens for each in outcomes)
    return Outcome(value, cell.replace(calls=calls, tokens=tokens))
