"""Several candidates side by side, each compared with the same baseline."""

import os
from collections.abc import Iterator, Sequence
from functools import reduce
from operator import or_
from pathlib import Path
from typing import NamedTuple

from ragas_action import console
from ragas_action.report.diagnosis import question
from ragas_action.report.html import Comparison, render_html, write_page
from ragas_action.report.ranking import Shift
from ragas_action.report.terminal import COLOURS, error_lines, print_styled, print_table
from ragas_action.report.view import Report
from ragas_action.result.metrics import MetricResult
from ragas_action.result.rows import ScoredRow
from ragas_action.text import NONE, line, score, signed

_DIGITS = 3
_QUESTIONS = 50
_TONES = {"better": "green", "worse": "red"}


class Candidate(NamedTuple):
    name: str
    report: Report
    page: Path
    """Its own report.html."""


class Figure(NamedTuple):
    value: str = NONE
    change: str = ""
    tone: str = ""
    """`better` or `worse`, where the difference from the baseline is to be believed."""
    interval: str = ""

    def __str__(self) -> str:
        return f"{self.value} ({self.change}) {self.tone}".rstrip() if self.change else self.value


class Line(NamedTuple):
    name: str
    baseline: str
    figures: list[Figure]
    """One for each candidate."""
    row: str = ""
    """The id, on the line of a question."""


def print_candidates(base: str, candidates: Sequence[Candidate], page: Path) -> None:
    for name, report, _ in candidates:
        view = report.view
        said = "\n  ".join(["Could not compare.", *error_lines(view.error)]) if view.error else view.headline
        print_styled(f"{name}: {said}", f"bold {COLOURS[view.verdict]}")
    lines = []
    for name, baseline, figures, _ in _mean_lines(candidates):
        cells = [(str(figure), _TONES.get(figure.tone, "")) for figure in figures]
        lines.append([(name, ""), (baseline, ""), *cells])
    if lines:
        print_table(["Metric", base, *(candidate.name for candidate in candidates)], lines)
    console.say("\n".join(["", *_legend(base, candidates), f"Report: {os.path.relpath(page)}"]))


def write_candidates(base: str, candidates: Sequence[Candidate], page: Path) -> None:
    """Write the page of all candidates, and each one's own page with its name and the way back."""
    columns = []
    for name, report, own in candidates:
        write_page(report, own, Comparison(name, base, Path(os.path.relpath(page, own.parent)).as_posix()))
        address = own.relative_to(page.parent).as_posix()
        columns.append((name, report.view.verdict, report.view.headline, address))
    page.write_bytes(
        render_html(
            "candidates.html.j2",
            base=base,
            candidates=columns,
            means=list(_mean_lines(candidates)),
            legend=_legend(base, candidates),
            questions=_question_lines(candidates),
            script_hash="",
        )
    )


def _legend(base: str, candidates: Sequence[Candidate]) -> list[str]:
    said = [
        f"“better” and “worse” mark a mean that differs from {base} by more than chance explains.",
        "To test two candidates against each other, name one of them first.",
    ]
    if any(_has_other_rows(each) for _, report, _ in candidates for each in report.result.metrics.values()):
        said.append("The sides have different rows. A change is over the rows that both sides scored.")
    return said


def _has_other_rows(metric: MetricResult) -> bool:
    """Whether a side's mean is over more rows than those that were compared."""
    differs = metric.paired != metric.scored or score(metric.paired_baseline) != score(metric.baseline)
    return metric.paired > 0 and differs


def _mean_lines(candidates: Sequence[Candidate]) -> Iterator[Line]:
    """A line for each metric and resource that any candidate has."""
    sides = [{} if report.view.error else report.result.metrics for _, report, _ in candidates]
    for name, metric in reduce(or_, sides).items():
        label = f"{line(name, 80)} (lower is better)" if metric.lower_is_better else line(name, 80)
        yield Line(label, score(metric.baseline, _DIGITS), [_mean(side.get(name)) for side in sides])
    resources = [{each.name: each for each in report.view.resources} for _, report, _ in candidates]
    for name, resource in reduce(or_, resources).items():
        found = (side.get(name) for side in resources)
        figures = [Figure(each.current, each.change.strip(NONE)) if each else Figure() for each in found]
        yield Line(name, resource.baseline, figures)


def _mean(metric: MetricResult | None) -> Figure:
    if metric is None or metric.delta is None:
        return Figure(score(metric.mean if metric else None, _DIGITS))
    tone = "worse" if metric.worsened else ""
    if metric.improved:
        tone = "better"
    low, high = metric.interval or (0.0, 0.0)
    interval = f"{signed(low, _DIGITS)} to {signed(high, _DIGITS)}" if high > low else ""
    return Figure(score(metric.mean, _DIGITS), signed(metric.delta, _DIGITS), tone, interval)


def _question_lines(candidates: Sequence[Candidate]) -> list[Line]:
    """The questions that moved most, each on the metric on which it did."""
    moves: list[tuple[ScoredRow, Shift]] = []
    for _, report, _ in candidates:
        ranking = report.ranking
        moved = ranking.broken + ranking.lower + ranking.better + ranking.higher
        moves += [(ranked.row, shift) for ranked in moved for shift in ranked.shifts]
    scores = [{row.id: row.scores for row in report.result.rows} for _, report, _ in candidates]
    lines: dict[str, Line] = {}
    for row, shift in sorted(moves, key=lambda move: -move[1].size):
        if row.id not in lines and len(lines) < _QUESTIONS:
            name = f"{question(row, 200) or line(row.id, 80)} · {line(shift.name, 80)}"
            figures = [Figure(score(side.get(row.id, {}).get(shift.name))) for side in scores]
            lines[row.id] = Line(name, score(shift.before), figures, row.id)
    return list(lines.values())
