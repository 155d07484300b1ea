"""Gives a row its scores."""

import asyncio
from collections.abc import Mapping
from operator import attrgetter
from types import TracebackType
from typing import Self

from ragas_action.cache import Cache
from ragas_action.judge.errors import Unscored
from ragas_action.judge.usage import Meter
from ragas_action.metrics.resolve import Metric
from ragas_action.plumbing.digest import digest
from ragas_action.result.metrics import MetricDefinition
from ragas_action.result.models import Result
from ragas_action.result.rows import Cell, Evidence, ScoredRow
from ragas_action.rows import Row
from ragas_action.scoring import refusals
from ragas_action.scoring.backend import Context, Outcome, backend_of
from ragas_action.scoring.cells import Cells
from ragas_action.scoring.faults import Faults
from ragas_action.scoring.inputs import EMPTY_ANSWER, NO_ANSWER, identify, read_inputs, settled
from ragas_action.scoring.setup import Setup
from ragas_action.version import VERSION

_OF_THE_SCORE = {"state", "cause", "evidence", "failed", "calls", "tokens"}
_content = attrgetter(*sorted(Row.model_fields.keys() - {"line", "usage", "cost", "answer_extra"}))
"""All of a row that a built-in metric may read."""
_WHAT_IT_DID = {
    True: "the application declined",
    False: "the application answered",
    None: "the local model cannot tell whether the application declined. An LLM judge can",
}
_NOTHING_TO_RETRIEVE = Cell(
    state="not_applicable", cause="The row expects a refusal, so no passage answers it."
)


class Scorer:
    def __init__(
        self,
        setup: Setup,
        baseline: Result | None,
        *,
        dry_run: bool = False,
        recording: bool = False,
        beside: "Scorer | None" = None,
    ) -> None:
        """Set up the cache and the meter. A scorer `beside` another shares that one's cache and budget.

        In a `dry_run` nothing is sent or stored, and the meter shows what a run would need. When `recording`
        a baseline, the judge is also asked for what the last one lacks, such as a score that it refused.
        """
        location = setup.project.location
        location.prepare_state()
        self.setup, self._recording = setup, recording
        self.meter: Meter = Meter(setup.project.config.budget, setup.judge, setup.embeddings)
        if beside:
            self.meter.join(beside.meter)
        self._cache: Cache = (
            beside._cache if beside else Cache(location.state / "cache", keep_text=setup.keep_text)
        )
        context = Context(setup, self._cache, self.meter, dry_run)
        self._cells = Cells(context, baseline, retry_refused=recording)
        self._faults = Faults(context)
        self._refusals = refusals.Refusals(setup, self._cells, baseline, recording=recording)
        self._unchanged = {
            name
            for name, old in (baseline.metrics if baseline else {}).items()
            if name in setup.metrics
            and not setup.metrics[name].python
            and _is_the_same(old, setup.definitions[name])
        }
        self._changed_by_refusal = {
            name for name, metric in setup.metrics.items() if refusals.depends_on_refusal(metric.kind)
        }

    async def __aenter__(self) -> Self:
        await self._cells.load_own_code()
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> None:
        if error:  # such as Ctrl-C: what is still running would find the clients and the cache closed
            others = asyncio.all_tasks() - {asyncio.current_task()}
            for task in others:
                task.cancel()
            await asyncio.gather(*others, return_exceptions=True)
        await self._cells.close()
        await self._faults.close()
        self._cache.close()
        if self._cells.bug:
            raise self._cells.bug

    async def score(
        self, row: Row, draws: Mapping[str, int], *, has_failed: bool = False
    ) -> dict[str, Outcome]:
        """Score the row on the metrics in `draws`. Once `meter.error` is set, what is not yet known fails.

        Where the row expects a refusal, the metrics to which that matters score whether the answer declines.
        If only the judge can tell what the row expects, it is asked after the ordinary scores hint at one.
        """
        metrics = [self.setup.metrics[name] for name in draws]
        outcomes = {metric.name: _left_out(metric) for metric in metrics if not metric.applies_to(row.tags)}
        metrics = [metric for metric in metrics if metric.name not in outcomes]
        affected = [metric for metric in metrics if metric.name in self._changed_by_refusal]
        expected = self._refusals.expected(row) if affected else False
        by_declining = list(affected) if expected else []
        if row.expect:
            by_declining += [metric for metric in metrics if metric.kind.name == "expect"]

        ordinary = [metric for metric in metrics if metric not in by_declining]
        outcomes |= await self._ordinary(row, ordinary, draws, has_failed)
        try:
            if expected is None and await self._refusals.expected_by_judge(row, outcomes):
                by_declining = affected
            for metric in by_declining:
                outcomes[metric.name] = await self._by_declining(row, metric, draws[metric.name], has_failed)
        except Unscored as unscored:
            outcomes |= {metric.name: Outcome.unscored(unscored) for metric in by_declining or affected}
        if verdicts := self._refusals.verdicts_on(row):
            for name, (value, cell) in outcomes.items():
                outcomes[name] = Outcome(value, cell.replace(declines=verdicts))
        return {name: outcomes[name] for name in draws}

    async def explain(self, row: Row, metric: str) -> list[Evidence]:
        """What is wrong with the row's answer, where the metric gives no reason. It never stops the run."""
        if self.meter.error or self._refusals.expected(row):
            return []
        return await self._faults.find(row, self.setup.metrics[metric])

    def can_reuse(self, old: ScoredRow, row: Row, draws: Mapping[str, int]) -> bool:
        """Whether the baseline's row is this very row and answer, with these scores from the same scorers.

        They then count as reused. What an earlier release scored holds until the next baseline is recorded,
        unless the row now expects a refusal.
        """
        holds_for_now = not self._recording and _content(old) == _content(row)
        if not (holds_for_now or old.fingerprint == row_fingerprint(row)) or self._refusals.is_rescored(row):
            return False
        cells = [old.cells.get(name) for name, draw in draws.items() if draw == 0 and name in self._unchanged]
        scored = [cell for cell in cells if cell and cell.state == "scored"]
        if len(scored) < len(draws):
            return False
        self._cells.count_as_reused(*scored)
        return True

    async def _ordinary(
        self, row: Row, metrics: list[Metric], draws: Mapping[str, int], has_failed: bool
    ) -> dict[str, Outcome]:
        """Score the row on metrics to which a refusal is like any answer. The costly ones run together."""
        found: dict[str, Outcome] = {}
        computing: dict[str, asyncio.Task[Outcome]] = {}
        identities = {}
        for metric in metrics:
            name, inputs = metric.name, read_inputs(metric, row)
            fingerprint, basis = identify(self.setup.definitions[name].scorer, inputs)
            identities[name] = ("" if has_failed else fingerprint, basis)
            is_costly = backend_of(metric).CACHED
            # Only a judge gives the same inputs another score, so nothing else is worth paying for again.
            draw = 0 if is_costly and not metric.kind.judge else draws[name]
            outcome = settled(metric, row, inputs, has_failed=has_failed)
            if outcome := outcome or self._cells.find(metric, fingerprint, draw):
                found[name] = outcome
            elif is_costly:
                computing[name] = asyncio.create_task(self._cells.compute(metric, inputs, fingerprint, draw))
            else:
                found[name] = await self._cells.compute(metric, inputs, fingerprint, draw)
        for name, task in computing.items():
            found[name] = await task
        return {name: _own_cell(found[name], *identity) for name, identity in identities.items()}

    async def _by_declining(self, row: Row, metric: Metric, draw: int, has_failed: bool) -> Outcome:
        """The best score for declining or answering as the row expects, and the worst for the other."""
        wanted, answer = row.expect or "refusal", refusals.answer_of(row)
        if refusals.presumes_an_answer(metric.kind):
            outcome, answer = Outcome(None, _NOTHING_TO_RETRIEVE), ""
        elif has_failed or not answer.strip():
            outcome = Outcome(metric.worst, NO_ANSWER if has_failed else EMPTY_ANSWER)
        else:
            declined = await self._refusals.declined(row, draw)
            is_right = declined == (wanted == "refusal")
            expects = "a refusal" if wanted == "refusal" else "an answer"
            note = f"The row expects {expects}, and {_WHAT_IT_DID[declined]}."
            best = min(metric.scale) if metric.lower_is_better else max(metric.scale)
            value = best if is_right else metric.worst
            outcome = Outcome(value, Cell(evidence=[Evidence(kind="note", text=note, ok=is_right)]))
        if metric.kind.check:  # the same test, with or without a judge
            _, basis = identify("", read_inputs(metric, row))
        else:
            basis = refusals.refusal_basis(row)
        fingerprint = digest(self.setup.definitions[metric.name].scorer, basis, answer)
        return _own_cell(outcome, "" if has_failed else fingerprint, basis)


def row_fingerprint(row: Row) -> str:
    """A digest of all that decides a row's scores but its scorers. Each release reads rows its own way."""
    return digest(VERSION, _content(row))


def _is_the_same(old: MetricDefinition, new: MetricDefinition) -> bool:
    """Whether both give a row the same cell. A check's scorer does not say whether a judge decides it."""
    return (old.scorer, old.tags) == (new.scorer, new.tags) and (not new.check or old.judged == new.judged)


def _left_out(metric: Metric) -> Outcome:
    cause = f"The metric is only for rows tagged {' or '.join(metric.tags)}."
    return Outcome(None, Cell(state="not_applicable", cause=cause))


def _own_cell(outcome: Outcome, fingerprint: str, basis: str) -> Outcome:
    """The outcome as this run's own cell, without any samples that a baseline kept in it."""
    cell = outcome.cell
    fields = {name: getattr(cell, name) for name in _OF_THE_SCORE & cell.model_fields_set}
    return Outcome(outcome.value, Cell(fingerprint=fingerprint, basis=basis, **fields))
