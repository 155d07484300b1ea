"""Gives a row its scores: from the baseline, then from the cache, and only then by computing them."""

import asyncio
import os
from collections.abc import Mapping
from importlib import import_module
from types import TracebackType
from typing import TYPE_CHECKING, Self

from pydantic_core import from_json, to_json

from ragas_action.cache import Cache
from ragas_action.errors import UserError
from ragas_action.judge.usage import Meter
from ragas_action.metrics.resolve import Metric
from ragas_action.result.models import Result
from ragas_action.result.rows import Cell
from ragas_action.result.run import Usage
from ragas_action.rows import Row
from ragas_action.scoring.inputs import Inputs, Outcome, identify, read_inputs, settled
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

    def find(self, fingerprint: str, draw: int) -> Outcome | None:
        """Draw 0 is a cell's first judging; later draws judge the same inputs afresh."""
        if not draw and (outcome := self._baseline.get(fingerprint)):
            return outcome
        key = f"{fingerprint}.{draw}"
        if not (stored := self._cache.scores.get(key)):
            return None
        value, fields = from_json(stored)
        evidence = from_json(self._cache.texts.get(key) or b"[]")
        return Outcome(value, Cell(**fields, evidence=evidence))

    def keep(self, fingerprint: str, draw: int, outcome: Outcome) -> None:
        key = f"{fingerprint}.{draw}"
        if outcome.cell.evidence and not draw:
            self._cache.texts.put(key, to_json(outcome.cell.evidence))
        self._cache.scores.put(key, to_json([outcome.value, outcome.cell.model_dump(include=_KEPT)]))


if TYPE_CHECKING:
    from ragas_action.scoring.ragas.backend import Engine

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
        self._engine: asyncio.Task[Engine] | None = None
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
        if (
            self._engine
            and self._engine.done()
            and not self._engine.cancelled()
            and not self._engine.exception()
        ):
            await self._engine.result().close()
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
        outcome = self._known.find(fingerprint, draw)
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
                self._engine = self._engine or asyncio.create_task(self._start_engine())
                outcome = await (await self._engine).compute(metric, inputs, draw)
        except UserError as error:
            self.meter.stop(error)
            return _STOPPED
        except Exception as bug:  # raised once, on leaving, and not by every cell
            self._bug = self._bug or bug
            self.meter.stop(UserError("ragas-action itself failed."))
            return _STOPPED
        if outcome.cell.state not in ("failed", "refused"):
            self.meter.counts["scores_computed"] += 1
            if not self._rehearse:
                self._known.keep(fingerprint, draw, outcome)
        return outcome

    async def _start_engine(self) -> "Engine":
        # In a thread, so that the application's answers keep arriving.
        await asyncio.to_thread(_import_engine)
        from ragas_action.scoring.ragas.backend import Engine

        return Engine(self.setup, self._cache.texts, self.meter, rehearse=self._rehearse)


def _import_engine() -> None:
    # ragas reports each use to its makers unless it is told not to, in this spelling.
    os.environ["RAGAS_DO_NOT_TRACK"] = "true"
    import_module("ragas_action.scoring.ragas.backend")


def _signed(outcome: Outcome, fingerprint: str, basis: str) -> Outcome:
    """The outcome as this run's own cell, without any samples that a baseline kept in it."""
    cell = outcome.cell
    fields = {name: getattr(cell, name) for name in ("state", "cause", "evidence", "calls", "tokens")}
    return Outcome(outcome.value, Cell(fingerprint=fingerprint, basis=basis, **fields))
