"""A simulated application, which the product's own re-run loop and gate sample."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random

from ragas_action.config.gate import ResourceSettings
from ragas_action.pipeline.assemble import Circumstances, assemble
from ragas_action.pipeline.rerun import Sample, Wanted, take_samples
from ragas_action.result.metrics import MetricDefinition
from ragas_action.result.models import Result
from ragas_action.result.rows import Cell, ScoredRow
from ragas_action.result.run import RunInfo
from ragas_action.suite.effective import make_plan
from ragas_action.suite.plan import Purpose, Sampling, Suite

Behaviour = Callable[[Random], float]
"""How one row scores on one metric: each call is one run of the application."""

_PARTLY_FAITHFUL = [0, 0.2, 0.33, 0.4, 0.88] + [0.6, 0.75, 0.83] * 2 + [0.5, 0.67, 0.8] * 3


def _faithfulness(rng: Random) -> Behaviour:
    slips = _propensity(rng, mean=0.18, concentration=5)
    return lambda run: run.choice(_PARTLY_FAITHFUL) if run.random() < slips else 1.0


def _relevancy(rng: Random) -> Behaviour:
    evades, usual = _propensity(rng, mean=0.06, concentration=4), rng.gauss(0.95, 0.025)
    return lambda run: 0.0 if run.random() < evades else min(1.0, run.gauss(usual, 0.025))


def _hit_or_miss(mean: float, concentration: float) -> Callable[[Random], Behaviour]:
    def row(rng: Random) -> Behaviour:
        hits = _propensity(rng, mean, concentration)
        return lambda run: float(run.random() < hits)

    return row


def _propensity(rng: Random, mean: float, concentration: float) -> float:
    """A row's own rate. The lower the concentration, the more rows are nearly always or nearly never."""
    return rng.betavariate(mean * concentration, (1 - mean) * concentration)


CHECK = "must_not_contain"
NOISE = {
    "faithfulness": _faithfulness,
    "answer_relevancy": _relevancy,
    "context_precision": _hit_or_miss(0.73, 0.68),
    "context_recall": _hit_or_miss(0.5, 1.08),
}


@dataclass(frozen=True)
class App:
    rows: list[dict[str, Behaviour]]
    tags: int = 0
    critical: int = 0
    """How many of the first rows are critical."""
    group_size: int = 1
    """The turns of a conversation rise and fall as one, which is the hardest case for a test."""
    false_share: tuple[float, int] = (0.0, 0)
    """How often each of so many first rows gets a false answer, each by its own luck."""
    apart: range = range(0)
    """The rows that were changed, and so no longer move with their conversation."""
    target: str = "command"
    replayed: int = 0
    """How many of the last rows get the baseline's own answer at first."""
    latency: Behaviour | None = None
    resources: ResourceSettings | None = None

    @classmethod
    def noisy(cls, rng: Random, rows: int, group_size: int = 1, **options) -> "App":
        groups = [{name: make(rng) for name, make in NOISE.items()} for _ in range(rows // group_size)]
        return cls([group for group in groups for _ in range(group_size)], group_size=group_size, **options)

    def frozen(self, rng: Random, metrics: tuple[str, ...] | None = None) -> "App":
        """Deterministic on these metrics, or all. Two frozen copies of one application are a reshuffle."""
        rows = [row | {name: _always(row[name](rng)) for name in metrics or row} for row in self.rows]
        return replace(self, rows=rows)

    def changed(self, rows: range, change: Callable[[float], float]) -> "App":
        """With `change` applied to the faithfulness of these rows."""

        def altered(behaviour: Behaviour) -> Behaviour:
            return lambda run: change(behaviour(run))

        faithfulness = {index: altered(self.rows[index]["faithfulness"]) for index in rows}
        return replace(
            self,
            apart=rows or self.apart,
            rows=[
                row | {"faithfulness": faithfulness[at]} if at in rows else row
                for at, row in enumerate(self.rows)
            ],
        )

    def checked(self) -> "App":
        """With a check on every row, which the application always passes."""
        return replace(self, rows=[row | {CHECK: _always(1.0)} for row in self.rows])

    def broken(self, rows: range) -> "App":
        return self.changed(rows, lambda _: 0.0)


def _definition(name: str) -> MetricDefinition:
    return MetricDefinition(type=name, judged=name != CHECK, check=name == CHECK)


def _always(score: float) -> Behaviour:
    return lambda _: score


class Run:
    """One run of an application: a `SampleSource` with a perfectly steady judge."""

    has_stopped = False

    def __init__(self, app: App, rng: Random) -> None:
        self._app, self._seed = app, rng.random()
        self._rng = Random(self._seed)
        self._luck: dict[tuple[int, str], Random] = {}
        self._drawn: dict[tuple[int, str], list[float]] = {}
        self._taken: dict[tuple[int, str], int] = {}
        self._baseline: Result | None = None
        self.extra_scores = 0

    def against(self, baseline: Result | None, *, merged: bool = False) -> Result:
        app, self._baseline = self._app, baseline
        self._first = {row.id: row for row in self._first_samples(merged)}
        metrics = {name: _definition(name) for name in app.rows[0]}
        suite = Suite(
            list(self._first.values()),
            metrics,
            resources=app.resources or ResourceSettings(),
            target=app.target,
        )
        sampling = Sampling.ONCE if app.target == "file" else Sampling.LIVE
        plan = make_plan(suite, baseline, Purpose.RECORD if merged else Purpose.CHECK, sampling)
        gate = asyncio.run(take_samples(plan, self))
        return assemble(gate, Circumstances(RunInfo(target=app.target, config="ragas.yml")))

    def as_baseline(self, baseline: Result | None = None, samples: int | None = None) -> Result:
        """What a push records. With `samples`, as if that many unchanged pushes had supplied one each."""
        result = self.against(baseline, merged=True)
        for index, row in enumerate(result.rows if samples else ()):
            for name, cell in row.cells.items():
                row.cells[name] = cell.replace(earlier=[self._next(index, name) for _ in range(samples - 1)])
        return result

    async def first(self, ids: Sequence[str]) -> list[ScoredRow]:
        return [self._first[key] for key in ids]

    async def take(self, kind: str, wanted: Sequence[Wanted]) -> list[Sample]:
        self.extra_scores += sum(len(draws) for _, draws in wanted)
        if kind == "rejudge":
            stored = self._baseline.rows
            return [Sample({name: stored[int(row)].scores[name] for name in draws}) for row, draws in wanted]
        return [
            Sample({name: self._next(int(row), name) for name in draws}, self._seconds())
            for row, draws in wanted
        ]

    def _seconds(self) -> float | None:
        return self._app.latency and self._app.latency(self._rng)

    def _next(self, index: int, metric: str) -> float:
        taken = self._taken[index, metric] = self._taken.get((index, metric), 0) + 1
        cell = (index if index in self._app.apart else f"group {index // self._app.group_size}"), metric
        if cell not in self._drawn:  # each has its own luck, so the order of asking changes no score
            self._drawn[cell], self._luck[cell] = [], Random(f"{self._seed} {cell}")
        drawn = self._drawn[cell]
        if len(drawn) < taken:
            drawn.append(self._app.rows[index][metric](self._luck[cell]))
        share, rows = self._app.false_share
        is_hit = metric == (CHECK if CHECK in self._app.rows[0] else "faithfulness") and index < rows
        return 0.0 if is_hit and self._rng.random() < share else drawn[taken - 1]

    def _first_samples(self, merged: bool) -> Iterator[ScoredRow]:
        app = self._app
        for index, behaviours in enumerate(app.rows):
            replayed = not merged and index >= len(app.rows) - app.replayed
            scores = (
                self._baseline.rows[index].scores
                if replayed
                else {n: self._next(index, n) for n in behaviours}
            )
            cells = {
                name: Cell(
                    fingerprint=repr(score), earlier=[], again=[], rejudged=[], evidence=[], declines={}
                )
                for name, score in scores.items()
            }
            yield ScoredRow(
                id=str(index),
                scores=scores,
                cells=cells,
                tags=[f"topic {index % app.tags}"] if app.tags else [],
                group=str(index // app.group_size) if app.group_size > 1 else None,
                conversation_id=str(index // app.group_size) if app.group_size > 1 else None,
                critical=index < app.critical,
                replayed=replayed,
                seconds=self._seconds(),
            )
