"""Gives a row its scores: from the baseline, then from the cache, and only then by computing them."""

import asyncio
from collections.abc import Mapping
from types import TracebackType
from typing import Self

from pydantic_core import from_json, to_json

from ragas_action.cache import Cache
from ragas_action.errors import UserError
from ragas_action.judge.errors import Unscored
from ragas_action.judge.usage import Meter
from ragas_action.metrics.resolve import Metric
from ragas_action.result.models import Result
from ragas_action.result.rows import Cell
from ragas_action.result.run import Usage
from ragas_action.rows import Row
from ragas_action.scoring.backend import Backend, Context, Inputs, Outcome, backend_of
from ragas_action.scoring.inputs import identify, read_inputs, settled
from ragas_action.scoring.setup import Setup

_KEPT = {"state", "cause", "calls", "tokens"}


class KnownScores:
    def __init__(self, cache: Cache, baseline: Result | None) -> None:
        self._cache = cache
        self._baseline = {
            cell.fingerprint: Outcome(row.scores.get(name), cell)
            for row in (baseline.rows if baseline else [])
            for name, cell in row.cells.items()
            if cell.fingerprint
        }

    def find(self, fingerprint: str, draw: int, *, cached: bool) -> Outcome | None:
        """Draw 0 is a cell's first judging; later draws judge the same inputs afresh."""
        if not draw and (outcome := self._baseline.get(fingerprint)):
            return outcome
        key = f"{fingerprint}.{draw}"
        if not cached or not (stored := self._cache.scores.get(key)):
            return None
        value, fields = from_json(stored)
        evidence = from_json(self._cache.texts.get(key) or b"[]")
        return Outcome(value, Cell(**fields, evidence=evidence))

    def keep(self, fingerprint: str, draw: int, outcome: Outcome) -> None:
        key = f"{fingerprint}.{draw}"
        if outcome.cell.evidence and not draw:
            self._cache.texts.put(key, to_json(outcome.cell.evidence))
        self._cache.scores.put(key, to_json([outcome.value, outcome.cell.model_dump(include=_KEPT)]))


_CELLS_AT_ONCE = 1024
"""Enough to fill the widest window, and few enough that their prompts take little memory."""
_STOPPED = Outcome(None, Cell(state="failed", cause="The run was stopped before this was scored."))


class Scorer:
    def __init__(
        self,
        setup: Setup,
        baseline: Result | None,
        *,
        rehearse: bool = False,
        retry_refused: bool = False,
        spent: Usage | None = None,
    ) -> None:
        """With `rehearse`, nothing is sent or stored, and the meter shows what a run would need."""
        location = setup.project.location
        location.prepare_state()
        self.setup = setup
        self.meter = Meter(setup.project.config.budget, setup.judge, setup.embeddings)
        self.meter.counts.update(spent.model_dump(exclude={"cost"}) if spent else {})
        self._cache = Cache(location.state / "cache", keep_text=setup.keep_text)
        self._known = KnownScores(self._cache, baseline)
        self._rehearse = rehearse
        self._retried = ("failed", "refused") if retry_refused else ("failed",)
        self._context = Context(
            project=setup.project,
            env=setup.env,
            judge=setup.judge,
            embeddings=setup.embeddings,
            judge_identity=setup.judge_identity,
            embeddings_identity=setup.embeddings_identity,
            redact=setup.redact,
            keep_text=setup.keep_text,
            store=self._cache.texts,
            meter=self.meter,
            dry_run=rehearse,
        )
        self._backends: dict[str, asyncio.Task[Backend]] = {}
        self._bug: Exception | None = None
        self._room = asyncio.Semaphore(_CELLS_AT_ONCE)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> None:
        if error:  # such as Ctrl-C: what is still running would find the clients and the cache closed
            others = asyncio.all_tasks() - {asyncio.current_task()}
            for task in others:
                task.cancel()
            await asyncio.gather(*others, return_exceptions=True)
        for opening in self._backends.values():
            if opening.done() and not opening.cancelled() and not opening.exception():
                await opening.result().close()
        self._cache.close()
        if self._bug:
            raise self._bug

    async def score(
        self, row: Row, draws: Mapping[str, int], *, has_failed: bool = False
    ) -> dict[str, Outcome]:
        """The metrics in `draws`. Once `meter.error` is set, what is not yet known comes back as failed."""
        found: dict[str, Outcome] = {}
        computing: dict[str, asyncio.Task[Outcome]] = {}
        identities = {}
        for name, draw in draws.items():
            metric = self.setup.metrics[name]
            inputs = read_inputs(metric, row)
            fingerprint, _ = identities[name] = identify(self.setup.definitions[name].scorer, inputs)
            own_draw = draw if metric.kind.judge else 0
            if has_failed:
                identities[name] = ("", identities[name][1])
            outcome = settled(metric, row, inputs, has_failed=has_failed) or self._find(
                metric, fingerprint, own_draw
            )
            if outcome:
                found[name] = outcome
            else:
                computing[name] = asyncio.create_task(self._compute(metric, inputs, fingerprint, own_draw))
        for name, task in computing.items():
            found[name] = await task
        return {name: _signed(found[name], *identity) for name, identity in identities.items()}

    def _find(self, metric: Metric, fingerprint: str, draw: int) -> Outcome | None:
        outcome = self._known.find(fingerprint, draw, cached=backend_of(metric).CACHED)
        if not outcome or (outcome.cell.state in self._retried and not self.setup.keyless(metric)):
            return None
        self.meter.counts["scores_reused"] += 1
        self.meter.counts["calls_saved"] += outcome.cell.calls
        self.meter.counts["tokens_saved"] += outcome.cell.tokens
        return outcome

    async def _compute(self, metric: Metric, inputs: Inputs, fingerprint: str, draw: int) -> Outcome:
        try:
            async with self._room:
                if not self._rehearse and (endpoint := self.setup.keyless(metric)):
                    raise endpoint.missing_key()
                if self.meter.error:
                    return _STOPPED
                outcome = await (await self._backend(metric)).score(metric, inputs, draw)
        except Unscored as unscored:
            outcome = Outcome(None, Cell(state=unscored.state, cause=unscored.cause))
        except UserError as error:
            self.meter.stop(error)
            return _STOPPED
        except Exception as bug:  # raised once, on leaving, and not by every cell
            self._bug = self._bug or bug
            self.meter.stop(UserError("ragas-action itself failed."))
            return _STOPPED
        if outcome.cell.state not in ("failed", "refused"):
            self.meter.counts["scores_computed"] += 1
            if not self._rehearse and backend_of(metric).CACHED:
                self._known.keep(fingerprint, draw, outcome)
        return outcome

    async def _backend(self, metric: Metric) -> Backend:
        name = metric.kind.backend
        if name not in self._backends:
            self._backends[name] = asyncio.create_task(backend_of(metric).open_backend(self._context))
        return await self._backends[name]


def _signed(outcome: Outcome, fingerprint: str, basis: str) -> Outcome:
    """The outcome as this run's own cell, without any samples that a baseline kept in it."""
    cell = outcome.cell
    fields = {name: getattr(cell, name) for name in ("state", "cause", "evidence", "calls", "tokens")}
    return Outcome(outcome.value, Cell(fingerprint=fingerprint, basis=basis, **fields))
