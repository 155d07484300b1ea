"""Small runs to tell the gate's stories with. They go through the product's own re-run loop."""

import asyncio
from dataclasses import dataclass, field, replace

from ragas_action.config.gate import GateSettings, Limits, ResourceSettings
from ragas_action.gate import Gate
from ragas_action.pipeline.assemble import Circumstances, assemble
from ragas_action.pipeline.rerun import Sample, take_samples
from ragas_action.result.metrics import MetricDefinition
from ragas_action.result.rows import Cell, ScoredRow
from ragas_action.result.run import RunInfo
from ragas_action.suite.effective import make_plan
from ragas_action.suite.plan import Purpose, Sampling, Suite

M = "faithfulness"


@dataclass(frozen=True)
class Scores(Suite):
    """A test whose rows already hold their first samples."""

    removed_rows: list = field(default_factory=list)
    purpose: Purpose = Purpose.CHECK
    sampling: Sampling = Sampling.ONCE


def run(scores, *, target=None, gate=None, rows=None, earlier=None, limits=None, resources=None, **metric):
    """`scores` is a list for one metric, or a map of lists. A state such as "failed" stands for a gap.

    `rows` and `earlier` map a row's index to its own fields and to its older samples.
    """
    columns = scores if isinstance(scores, dict) else {M: scores}

    def row(index, values):
        cells = {name: _cell(value, (earlier or {}).get(index, [])) for name, value in values.items()}
        numbers = {name: None if isinstance(value, str) else value for name, value in values.items()}
        return ScoredRow(
            **{"id": f"q{index}", "user_input": f"Question {index}", "scores": numbers, "cells": cells}
            | (rows or {}).get(index, {})
        )

    lines = zip(*columns.values(), strict=True)
    return Scores(
        metrics={name: MetricDefinition(limits=Limits(**limits or {}), **metric) for name in columns},
        rows=[row(index, dict(zip(columns, line, strict=True))) for index, line in enumerate(lines)],
        rules=GateSettings(**gate or {}),
        resources=ResourceSettings(**resources or {}),
        target=target,
        sampling=Sampling.ONCE if target in (None, "file") else Sampling.LIVE,
    )


def app(scores, **options):
    return run(scores, target="command", **options)


def _cell(value, earlier):
    state = value if isinstance(value, str) else "scored"
    return Cell(state=state, fingerprint=f"of {value}", earlier=earlier)


class Source:
    """By default the application says the same every time, and so does the judge."""

    has_stopped = False

    def __init__(self, scores, baseline, answer, rejudge, seconds):
        self._rows = {row.id: row for row in [*scores.rows, *scores.removed_rows]}
        old_rows = {row.id: row for row in baseline.rows} if baseline else {}
        self._answer = answer or (lambda row, metric, _: self._rows[row].scores[metric] or 0)
        self._rejudge = rejudge or (lambda row, metric: old_rows[row].scores[metric])
        self._seconds = seconds or (lambda row: self._rows[row].seconds)

    async def first(self, ids):
        rows = [self._rows[key] for key in ids if key in self._rows]
        return [row.replace(cells=dict(row.cells), seconds_again=[]) for row in rows]

    async def take(self, kind, wanted):
        if kind == "rejudge":
            return [Sample({name: self._rejudge(row, name) for name in draws}) for row, draws in wanted]
        return [
            Sample({name: self._answer(row, name, draw) for name, draw in draws.items()}, self._seconds(row))
            for row, draws in wanted
        ]


def gated(scores, baseline=None, answer=None, *, rejudge=None, seconds=None):
    """The result of a run. `answer(row, metric, draw)` gives each re-run's score."""
    baseline = stored(baseline) if isinstance(baseline, Scores) else baseline
    plan = make_plan(scores, baseline, scores.purpose, scores.sampling)
    source = Source(scores, baseline, answer, rejudge, seconds)
    return _result(asyncio.run(take_samples(plan, source)))


def stored(scores):
    """A baseline with just the samples that were written into it."""
    plan = make_plan(scores, None, Purpose.CHECK, Sampling.STORED_ONCE)
    return _result(Gate(plan, {row.id: row for row in scores.rows}))


def _result(gate):
    return assemble(gate, Circumstances(RunInfo(target=gate.plan.target, config="ragas.yml")))


def recorded(scores, baseline=None, answer=None):
    """The baseline that a push leaves."""
    return gated(replace(scores, purpose=Purpose.RECORD), baseline, answer)


def jitter(count, phase=0):
    """High scores that differ a little between phases on every row, with no net change."""
    return [0.9 + 0.02 * ((index + phase) % 2) for index in range(count)]


def codes(result):
    return [finding.code for finding in result.findings.reasons]


def reruns(result):
    return sum(len(cell.again) for row in result.rows for cell in row.cells.values())
