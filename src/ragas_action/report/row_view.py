"""The lists of rows that reports show, with their words decided."""

from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import NamedTuple
from urllib.parse import quote

from ragas_action.report import diagnosis
from ragas_action.report.commands import config_option, run_command, show_command
from ragas_action.report.diagnosis import Clue, cause, objections, question
from ragas_action.report.markup import Code, Url, name
from ragas_action.report.ranking import RankedRow, Ranking, Shift
from ragas_action.result.metrics import MetricDefinition
from ragas_action.result.models import Result
from ragas_action.result.rows import ScoredRow
from ragas_action.text import count, decimals, line, printable, score
from ragas_action.word_diff import Piece, word_diff

_SCORES = 6
_CLUES = 3
_TURNS = 2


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


class ScoreLine(NamedTuple):
    metric: str
    before: str
    """Empty for a row that is named for its score, and not for a change."""
    after: str
    remark: str

    def __str__(self) -> str:
        before, remark = self.before and f"{self.before} → ", self.remark and f" ({self.remark})"
        return f"{self.metric} {before}{self.after}{remark}"


class RowView(NamedTuple):
    id: Code
    question: str
    place: str
    url: Url
    critical: bool
    removed: bool
    scores: list[ScoreLine]
    cause: str
    history: list[Clue]
    clues: list[Clue]
    answer_before: list[Piece]
    answer: list[Piece]
    run_command: Code
    show_command: Code


class RowList(NamedTuple):
    title: str
    rows: list[RowView]
    more: int


def worst_title(result: Result, ranking: Ranking) -> str:
    if not ranking.broken:
        return "Lowest scores" if ranking.lowest else f"{count(len(ranking.lower), 'question')} scored worse"
    if result.verdict != "fail":
        return f"{count(len(ranking.broken), 'question')} got worse"
    checks = all(result.metrics[ranked.shifts[0].metric].check for ranked in ranking.broken)
    return "What failed a check" if checks else "What broke"


def better_title(result: Result, ranking: Ranking) -> str:
    fixed = "was fixed" if len(ranking.better) == 1 else "were fixed"
    what = (
        "scored better" if not result.findings.fixed else "got better" if result.verdict == "pass" else fixed
    )
    return f"{count(len(ranking.better), 'question')} {what}"


def row_view(result: Result, ranked: RankedRow, quote: int, links: Links) -> RowView:
    """With quotations of at most `quote` characters; none for 0."""
    row, shifts, dataset = ranked.row, ranked.shifts[:_SCORES], result.run.dataset
    metrics = [shift.metric for shift in shifts]
    removed = any(row is other for other in result.removed_rows)
    at = None if removed else row.line
    before, after = _answers(row, quote)
    turns = diagnosis.earlier_turns(row)[-_TURNS:] if quote else []
    return RowView(
        id=name(row.id),
        question=diagnosis.question(row, 140),
        place=f"{line(PurePosixPath(dataset).name, 60)}:{at}" if dataset and at else "",
        url=links.to_line(dataset, at),
        critical=row.critical,
        removed=removed,
        scores=[_score_line(shift, result.metrics[shift.metric], shifts[0]) for shift in shifts],
        cause=diagnosis.cause(row, metrics),
        history=[Clue(diagnosis.SPEAKERS[turn.type], line(turn.content, quote // 2)) for turn in turns],
        clues=_clues(result, row, metrics, quote) if quote else [],
        answer_before=before,
        answer=after,
        run_command=Code() if removed else run_command(result.run, row.id),
        show_command=show_command(row.id, *config_option(result.run)),
    )


def _score_line(shift: Shift, metric: MetricDefinition, first: Shift) -> ScoreLine:
    digits = decimals((shift.before, shift.after))
    before = "" if shift.before in (None, shift.after) else score_text(shift.before, metric, digits)
    after = "refusal" if shift.after is None else score_text(shift.after, metric, digits)
    told = shift is not first and shift.reproduced and _reruns(shift) == _reruns(first)
    remarks = ["" if told else _reruns(shift), "" if metric.gate else "only reported"]
    return ScoreLine(line(shift.metric, 80), before, after, "; ".join(filter(None, remarks)))


def score_text(value: float | None, metric: MetricDefinition, digits: int = 2) -> str:
    if metric.check and value in (0, 1):
        return "passed" if value else "failed"
    return score(value, digits)


def _reruns(shift: Shift) -> str:
    move = shift.move
    if move and move.reruns:
        seen = f"in {move.reproduced:,} of {count(move.reruns, 're-run')}"
        return f"{seen}; may be noise" if shift.doubtful else seen
    return {True: "reproduced", False: "may be noise", None: "flaky" if shift.flaky else ""}[shift.reproduced]


def _clues(result: Result, row: ScoredRow, metrics: list[str], most: int) -> list[Clue]:
    each = [diagnosis.objections(row, metric, result.metrics[metric], most) for metric in metrics]
    # Each metric's first objection comes before any metric's second.
    mixed = [clues[at] for at in range(_CLUES) for clues in each if at < len(clues)]
    clues = diagnosis.passage_clues(row, most) + list(dict.fromkeys(mixed))[:_CLUES]
    if row.reference and row.before is None:
        clues.append(Clue("Reference", line(row.reference, most)))
    return clues


def _answers(row: ScoredRow, most: int) -> tuple[list[Piece], list[Piece]]:
    if not most or row.response is None:
        return [], []
    if row.before and row.before.response is not None:
        return word_diff(row.before.response, row.response, most)
    return [], [Piece(line(row.response, most))] if row.response else []


class WorstRow(NamedTuple):
    id: str
    line: int | None
    """None also for a row that the change removes."""
    metric: str
    before: float | None
    """None for a row that is named for its low score, not for a drop."""
    after: float | None
    """None where the answer became a refusal."""
    cause: str
    """One line of plain text. It may quote the application, and is not escaped."""
    question: str


def worst_rows(result: Result, count: int) -> list[WorstRow]:
    """A first run that passes blames none."""
    if result.baseline is None and result.verdict == "pass":
        return []
    removed = {row.id for row in result.removed_rows}
    return [
        WorstRow(
            row.id,
            None if row.id in removed else row.line,
            worst.metric,
            worst.before,
            worst.after,
            _explanation(result, row, worst.metric),
            question(row, 100),
        )
        for row, (worst, *_) in Ranking(result).worst[:count]
    ]


def _explanation(result: Result, row: ScoredRow, metric: str) -> str:
    clues = objections(row, metric, result.metrics[metric], 120)
    return " ".join([cause(row, [metric]), *map(str, clues[:1])]).strip() or "No reason is on record."
