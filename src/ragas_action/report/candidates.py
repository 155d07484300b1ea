"""Several candidates side by side, each compared with the same baseline."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ragas_action import console
from ragas_action.report.application import resource_lines
from ragas_action.report.diagnosis import question
from ragas_action.report.html import Comparison, render_html, write_page
from ragas_action.report.ranking import Ranking, Shift
from ragas_action.report.summary import error_view
from ragas_action.report.terminal import COLOURS, error_lines, print_styled, print_table
from ragas_action.report.verdict import headline
from ragas_action.report.view import Report
from ragas_action.result.metrics import MetricResult
from ragas_action.result.models import Result
from ragas_action.text import NONE, line, score, signed

_DIGITS = 3
_QUESTIONS = 50
_TONES = {"better": "green", "worse": "red"}


class Candidate(NamedTuple):
    name: str
    result: Result
    page: Path
    """Its own report.html."""


class Figure(NamedTuple):
    value: str = NONE
    change: str = ""
    tone: str = ""
    """`better` or `worse`, where the difference from the baseline is to be believed."""
    interval: str = ""

    def __str__(self) -> str:
        return " ".join(filter(None, [self.value, self.change and f"({self.change})", self.tone]))


class FigureLine(NamedTuple):
    name: str
    baseline: str
    figures: list[Figure]
    """One for each candidate."""
    row: str = ""
    """The id, on the line of a question."""


def print_candidates(base: str, candidates: Sequence[Candidate], page: Path) -> None:
    for name, result, _ in candidates:
        error = error_view(result)
        said = "\n  ".join(["Could not compare.", *error_lines(error)]) if error else line(headline(result))
        print_styled(f"{name}: {said}", f"bold {COLOURS[result.verdict]}")
    lines = [
        [(each.name, ""), (each.baseline, ""), *((str(f), _TONES.get(f.tone, "")) for f in each.figures)]
        for each in _mean_lines(candidates)
    ]
    if lines:
        print_table(["Metric", base, *(candidate.name for candidate in candidates)], lines)
    console.say("\n".join(["", *_legend(base, candidates), f"Report: {os.path.relpath(page)}"]))


def write_candidates(base: str, candidates: Sequence[Candidate], page: Path) -> None:
    """Write the page of all candidates, and each one's own page with its name and the way back."""
    columns = []
    for name, result, own in candidates:
        comparison = Comparison(name, base, Path(os.path.relpath(page, own.parent)).as_posix())
        write_page(Report(result), own, comparison)
        columns.append(
            (name, result.verdict, line(headline(result)), own.relative_to(page.parent).as_posix())
        )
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
    metrics = (metric for candidate in candidates for metric in candidate.result.metrics.values())
    if any(
        score(m.paired_baseline) != score(m.baseline) or m.paired != m.scored for m in metrics if m.paired
    ):
        said.append("The sides have different rows. A change is over the rows that both sides scored.")
    return said


def _mean_lines(candidates: Sequence[Candidate]) -> Iterator[FigureLine]:
    sides = [{} if c.result.verdict == "error" else c.result.metrics for c in candidates]
    for name, metric in {name: metric for side in sides for name, metric in side.items()}.items():
        label = f"{line(name, 80)}{' (lower is better)' * metric.lower_is_better}"
        yield FigureLine(label, score(metric.baseline, _DIGITS), [_mean(side.get(name)) for side in sides])
    resources = [{each.name: each for each in resource_lines(c.result)} for c in candidates]
    for name, resource in {name: each for side in resources for name, each in side.items()}.items():
        found = (side.get(name) for side in resources)
        figures = [Figure(r.current, r.change.strip(NONE)) if r else Figure() for r in found]
        yield FigureLine(name, resource.baseline, figures)


def _mean(metric: MetricResult | None) -> Figure:
    if metric is None or metric.delta is None:
        return Figure(score(metric.mean if metric else None, _DIGITS))
    tone = "better" if metric.improved else "worse" if metric.worsened else ""
    low, high = metric.interval or (0.0, 0.0)
    interval = f"{signed(low, _DIGITS)} to {signed(high, _DIGITS)}" if high > low else ""
    return Figure(score(metric.mean, _DIGITS), signed(metric.delta, _DIGITS), tone, interval)


def _question_lines(candidates: Sequence[Candidate]) -> list[FigureLine]:
    """The questions that moved most, each on the metric on which it did."""
    largest: dict[str, tuple[Shift, str]] = {}
    for candidate in candidates:
        ranking = Ranking(candidate.result)
        for row, shifts in ranking.broken + ranking.lower + ranking.better + ranking.higher:
            shift = max(shifts, key=lambda shift: shift.size, default=None)
            if shift and (row.id not in largest or shift.size > largest[row.id][0].size):
                largest[row.id] = shift, question(row, 200) or line(row.id, 80)
    scores = [{row.id: row.scores for row in candidate.result.rows} for candidate in candidates]
    return [
        FigureLine(
            f"{asked} · {line(shift.metric, 80)}",
            score(shift.before),
            [Figure(score(side.get(key, {}).get(shift.metric))) for side in scores],
            key,
        )
        for key, (shift, asked) in sorted(largest.items(), key=lambda item: -item[1][0].size)[:_QUESTIONS]
    ]
