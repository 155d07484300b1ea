"""A simulated application, and the pipeline's part in asking it again, around the real gate."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from random import Random

from ragas_action.gate import carry_samples, decide, follow_up, samples_wanted
from ragas_action.result.metrics import MetricResult
from ragas_action.result.models import Result
from ragas_action.result.rows import Cell, ScoredRow
from ragas_action.result.run import RunInfo

Behaviour = Callable[[Random], float]
"""How one row scores on one metric: each call is one run of the application."""

RETRIEVAL = ("context_precision", "context_recall")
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
    critical: bool = False
    group_size: int = 1
    """The rows of a group rise and fall as one, which is the hardest case for a test."""
    target: str = "command"

    @classmethod
    def noisy(cls, rng: Random, rows: int, group_size: int = 1, **options) -> "App":
        groups = [{name: make(rng) for name, make in NOISE.items()} for _ in range(rows // group_size)]
        return cls([group for group in groups for _ in range(group_size)], group_size=group_size, **options)

    def frozen(self, rng: Random, metrics: tuple[str, ...] | None = None) -> "App":
        """Steady on these metrics, or all. Two frozen copies of one application are a reshuffle."""
        rows = [row | {name: _always(row[name](rng)) for name in metrics or row} for row in self.rows]
        return replace(self, rows=rows)

    def broken(self, count: int) -> "App":
        broken = [row | {"faithfulness": _always(0.0)} for row in self.rows[:count]]
        return replace(self, rows=broken + self.rows[count:])

    def shifted(self, by: float) -> "App":
        def lower(behaviour: Behaviour) -> Behaviour:
            return lambda run: max(0.0, behaviour(run) - by)

        return replace(self, rows=[row | {"faithfulness": lower(row["faithfulness"])} for row in self.rows])


def _always(score: float) -> Behaviour:
    return lambda _: score


class Run:
    """One run of an application, which can be asked again."""

    def __init__(self, app: App, rng: Random) -> None:
        self._app, self._rng = app, rng
        self._samples: dict[tuple[int, str], list[float]] = {}
        self.asked = 0
        self.result = Result(
            verdict="pass",
            metrics={name: MetricResult() for name in app.rows[0]},
            run=RunInfo(target=app.target),
            rows=list(self._rows()),
        )

    def against(self, base: Result, every_move: bool = False) -> Result:
        while asks := follow_up(self.result, base, every_move=every_move):
            for ask in asks:
                again = self.result.rows[int(ask.row)].cells[ask.metric].again
                self.asked += ask.samples - len(again)
                again[:] = self._sample(int(ask.row), ask.metric, 1 + ask.samples)[1:]
        return decide(self.result, base)

    def as_baseline(self, base: Result | None = None, samples: int | None = None) -> Result:
        """What a push records. With `samples`, as if that many unchanged pushes had supplied one each."""
        result = carry_samples(self.against(base, every_move=True), base) if base else self.result
        wanted = samples_wanted(result)
        if samples:
            wanted = [(row.id, name, samples - 1) for row in result.rows for name in row.cells]
        for row, name, more in wanted:
            cell = result.rows[int(row)].cells[name]
            used = 1 + len(cell.again)
            earlier = cell.earlier + self._sample(int(row), name, used + more)[used:]
            result.rows[int(row)].cells[name] = cell.model_copy(update={"earlier": earlier})
        return result

    def _sample(self, index: int, metric: str, count: int) -> list[float]:
        samples = self._samples.setdefault((index // self._app.group_size, metric), [])
        samples += [self._app.rows[index][metric](self._rng) for _ in range(count - len(samples))]
        return samples[:count]

    def _rows(self) -> Iterator[ScoredRow]:
        app = self._app
        for index, behaviours in enumerate(app.rows):
            scores = {name: self._sample(index, name, 1)[0] for name in behaviours}
            yield ScoredRow(
                id=str(index),
                scores=scores,
                cells={name: Cell(fingerprint=repr(scores[name]), earlier=[], again=[]) for name in scores},
                tags=[f"topic {index % app.tags}"] if app.tags else [],
                group=str(index // app.group_size) if app.group_size > 1 else None,
                critical=app.critical,
                extra={},
            )
