"""Everything a template may show, with its numbers and words decided. Nothing here is escaped yet."""

from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import NamedTuple
from urllib.parse import quote

from ragas_action.report import summary
from ragas_action.report.diagnosis import (
    Clue,
    headline_cause,
    judge_clues,
    movement,
    passage_clues,
    pattern,
    question,
)
from ragas_action.report.markup import Advice, Block, Code, Url, name
from ragas_action.report.metrics import MetricLine, SliceLine, metric_lines, range_note, slice_lines
from ragas_action.report.ranking import Shift, Suspect, better_rows, new_score
from ragas_action.report.worddiff import Piece, word_diff
from ragas_action.report.worst_rows import featured
from ragas_action.result.models import Result
from ragas_action.text import count, line, printable, score


@dataclass(frozen=True)
class Links:
    blob: str | None = None
    """Such as https://host/owner/repo/blob/SHA."""
    run: str | None = None
    artifact: str | None = None

    def to_line(self, dataset: str | None, line: int | None) -> Url:
        """The address of a line of the dataset; empty if there is none inside the repository."""
        path = PurePosixPath(printable(dataset or ""))
        if not (self.blob and dataset and line) or path.is_absolute() or ".." in path.parts:
            return Url()
        # Without plain=1, GitHub shows a CSV file as a table, which has no line anchors.
        return Url(f"{self.blob}/{quote(str(path))}?plain=1#L{line}")


_SHIFTS = 4
_CLUES = 3


class Detail(NamedTuple):
    """How much a view holds."""

    rows: int = 5
    quote: int = 280
    """Characters of each quotation; 0 for none."""
    names: int = 8
    lines: int = 50
    """Of each table."""


class ScoreLine(NamedTuple):
    metric: str
    before: str
    """Empty for a row that is named for its low score."""
    after: str
    remark: str


class RowView(NamedTuple):
    id: Code
    question: str
    place: str
    url: Url
    critical: bool
    scores: list[ScoreLine]
    cause: str
    clues: list[Clue]
    answer_before: list[Piece]
    answer: list[Piece]


class RowList(NamedTuple):
    title: str
    rows: list[RowView]
    more: int


class View(NamedTuple):
    verdict: str
    icon: str
    title: str
    name: Code
    reason: str
    accepted: str
    context: list[Advice]
    changes: list[summary.Callout]
    error: summary.Trouble | None
    compared: bool
    metrics: list[MetricLine]
    more_metrics: int
    range_note: str
    worst: RowList
    moved: str
    better: RowList
    withheld: bool
    slices: list[SliceLine]
    more_slices: int
    flaky: list[summary.Callout]
    unscored: list[summary.Callout]
    notes: list[Advice]
    facts: list[summary.Fact]
    command: Block
    footer: str
    run_url: Url
    artifact_url: Url


def build_view(result: Result, detail: Detail, links: Links, accepted: str | None = None) -> View:
    metrics, slices = metric_lines(result), slice_lines(result)
    if len(metrics) > detail.lines:
        metrics.sort(key=lambda metric: metric.verdict == "pass")
    evaluated = result.verdict != "error"
    worst = featured(result)
    better = better_rows(result) if evaluated else []
    fell = bool(worst) and worst[0].shifts[0].before is not None

    def row_list(title: str, found: list[Suspect], detail: Detail) -> RowList:
        shown = [_row(result, suspect, detail, links) for suspect in found[: detail.rows]]
        return RowList(title, shown, len(found) - len(shown))

    return View(
        verdict=result.verdict,
        icon=summary.icon(result),
        title=summary.title(result),
        name=summary.label(result),
        reason=line(result.reason),
        accepted=line(accepted or ""),
        context=summary.context(result),
        changes=summary.callouts(result, detail.names),
        error=summary.trouble(result),
        compared=any(metric.baseline is not None for metric in result.metrics.values()),
        metrics=metrics[: detail.lines],
        more_metrics=len(metrics[detail.lines :]),
        range_note=range_note(result),
        worst=row_list(f"{count(len(worst), 'row')} got worse" if fell else "Lowest scores", worst, detail),
        moved=pattern([suspect.row for suspect in worst]) if fell else "",
        better=row_list(f"{count(len(better), 'row')} got better", better, detail._replace(quote=0)),
        withheld=result.run.text == "withheld",
        slices=slices[: detail.lines],
        more_slices=len(slices[detail.lines :]),
        flaky=summary.flaky(result, detail.names) if evaluated else [],
        unscored=summary.unscored(result, detail.names),
        notes=[Advice(line(note)) for note in result.notes[: detail.lines]],
        facts=summary.facts(result),
        command=Block(printable(result.run.command[:1000]).strip()),
        footer=summary.footer(result),
        run_url=Url(links.run or ""),
        artifact_url=Url(links.artifact or ""),
    )


def _row(result: Result, suspect: Suspect, detail: Detail, links: Links) -> RowView:
    row, shifts, dataset = suspect.row, suspect.shifts[:_SHIFTS], result.run.dataset
    metrics = [shift.metric for shift in shifts]
    clues: list[Clue] = []
    before: list[Piece] = []
    after: list[Piece] = []
    if most := detail.quote:
        objections = [judge_clues(row, metric, most) for metric in metrics]
        # Each metric's first objection comes before any metric's second.
        mixed = [clues[at] for at in range(_CLUES) for clues in objections if at < len(clues)]
        clues = passage_clues(row, movement(row), most) + list(dict.fromkeys(mixed))[:_CLUES]
        if row.before and row.before.response is not None and row.response is not None:
            before, after = word_diff(row.before.response, row.response, most)
        elif row.response:
            after = [Piece(line(row.response, most))]
    return RowView(
        id=name(row.id),
        question=question(row, 140),
        place=f"{line(PurePosixPath(dataset).name, 60)}:{row.line}" if dataset and row.line else "",
        url=links.to_line(dataset, row.line),
        critical=row.critical,
        scores=[_score_line(shift) for shift in shifts],
        cause=headline_cause(row, metrics),
        clues=clues,
        answer_before=before,
        answer=after,
    )


def _score_line(shift: Shift) -> ScoreLine:
    remarks = {True: "repeated", False: "did not repeat", None: "flaky" if shift.flaky else ""}
    before = "" if shift.before is None else score(shift.before)
    return ScoreLine(line(shift.metric, 80), before, new_score(shift.after), remarks[shift.repeated])
