"""Small results to tell the gate's stories with."""

from ragas_action.config.gate import GateSettings, Limits
from ragas_action.gate import carry_samples, decide, follow_up, samples_wanted
from ragas_action.result.metrics import MetricResult
from ragas_action.result.models import Result
from ragas_action.result.rows import Cell, ScoredRow
from ragas_action.result.run import RunInfo

M = "faithfulness"


def result(scores, *, target=None, gate=None, rows=None, earlier=None, limits=None, **metric):
    """`scores` is a list for one metric, or a map of lists. A state such as "failed" stands for a gap.

    `rows` and `earlier` map a row's index to its own fields and to its older samples.
    """
    columns = scores if isinstance(scores, dict) else {M: scores}

    def row(index, values):
        cells = {name: _cell(value, (earlier or {}).get(index, [])) for name, value in values.items()}
        numbers = {name: None if isinstance(value, str) else value for name, value in values.items()}
        return ScoredRow(
            **{"id": f"q{index}", "scores": numbers, "cells": cells} | (rows or {}).get(index, {})
        )

    lines = zip(*columns.values(), strict=True)
    return Result(
        verdict="pass",
        metrics={name: MetricResult(limits=Limits(**limits or {}), **metric) for name in columns},
        gate=GateSettings(**gate or {}),
        run=RunInfo(target=target),
        rows=[row(index, dict(zip(columns, line, strict=True))) for index, line in enumerate(lines)],
    )


def _cell(value, earlier):
    state = value if isinstance(value, str) else "scored"
    return Cell(state=state, fingerprint=f"of {value}", earlier=earlier)


def asked(head, base, answer=None, **options):
    """`head` after the pipeline has asked again. By default the application says the same every time."""
    head = head.model_copy(deep=True)
    rows = {row.id: row for row in head.rows}
    for _ in range(100):
        if not (asks := follow_up(head, base, **options)):
            return head
        for row, metric, samples in asks:
            again = rows[row].cells[metric].again
            assert len(again) < samples
            while len(again) < samples:
                again.append(answer(row, metric, len(again)) if answer else rows[row].scores[metric])
    raise AssertionError("The gate never stopped asking.")


def judged(head, base, answer=None):
    return decide(asked(head, base, answer), base)


def recorded(head, base=None):
    """The baseline that a push of a steady application leaves."""
    head = carry_samples(decide(asked(head, base, every_move=True), base), base)
    rows = {row.id: row for row in head.rows}
    for row, metric, samples in samples_wanted(head):
        cell, score = rows[row].cells[metric], rows[row].scores[metric]
        rows[row].cells[metric] = cell.model_copy(update={"earlier": cell.earlier + [score] * samples})
    return head


def app(scores, **options):
    return result(scores, target="command", **options)


def jitter(count, phase=0):
    """High scores that differ a little between phases on every row, with no net change."""
    return [0.9 + 0.02 * ((index + phase) % 2) for index in range(count)]


def spent(head):
    return sum(len(cell.again) for row in head.rows for cell in row.cells.values())
