"""The lists of rows that reports show, with their words decided."""

from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import NamedTuple
from urllib.parse import quote

from ragas_action.plumbing.word_diff import Piece, word_diff
from ragas_action.report import diagnosis
from ragas_action.report.commands import config_option, run_command, show_command
from ragas_action.report.diagnosis import Clue
from ragas_action.report.markup import Code, Url, name
from ragas_action.report.ranking import RankedRow, Ranking, Shift
from ragas_action.result.metrics import MetricDefinition
from ragas_action.result.models import Result
from ragas_action.result.rows import Scored, ScoredRow
from ragas_action.result.run import RunInfo
from ragas_action.text import count, decimals, line, printable, score

_SCORES = 4
_TURNS = 2
_ANNOTATION_QUOTE = 120


@dataclass(frozen=True)
class Links:
    blob: str | None = None
    """Such as https://host/owner/repo/blob/SHA."""
    run: str | None = None
    artifact: str | None = None

    def to_line(self, run: RunInfo, line: int | None) -> Url:
        """The address of a line of the dataset; empty if there is none inside the repository."""
        path = PurePosixPath(printable(run.dataset or ""))
        is_in_repository = run.dataset and run.dataset_committed
        if not (self.blob and is_in_repository and line) or path.is_absolute() or ".." in path.parts:
            return Url()
        # Without plain=1, GitHub shows a CSV file as a table, which has no line anchors.
        return Url(f"{self.blob}/{quote(str(path))}?plain=1#L{line}")


def place(dataset: str | None, at: int | None) -> str:
    """Such as "golden.jsonl:7"."""
    return f"{line(PurePosixPath(dataset).name, 60)}:{at}" if dataset and at else ""


class ScoreLine(NamedTuple):
    metric: str
    before: str
    """Empty for a row that is named for its score, and not for a change."""
    after: str
    remark: str

    def __str__(self) -> str:
        change = f"{self.before} → {self.after}" if self.before else self.after
        return f"{self.metric} {change} ({self.remark})" if self.remark else f"{self.metric} {change}"


class RowView(NamedTuple):
    id: Code
    question: str
    line: int | None
    place: str
    url: Url
    critical: bool
    removed: bool
    fault: str
    """What is wrong with the answer, such as "false"; empty where that is not known."""
    scores: list[ScoreLine]
    cause: str
    history: list[Clue]
    clues: list[Clue]
    answer_before: list[Piece]
    answer: list[Piece]
    reference_before: list[Piece]
    reference: list[Piece]
    run_command: Code
    show_command: Code


class RowList(NamedTuple):
    title: str
    rows: list[RowView]
    more: int

    def first(self, most: int) -> "RowList":
        return RowList(self.title, self.rows[:most], self.more + len(self.rows[most:]))


def worst_title(result: Result, ranking: Ranking) -> str:
    if not ranking.broken:
        return "Largest drops" if ranking.dropped else "Lowest scores"
    title = f"{count(len(ranking.broken), 'question')} {'broke' if result.verdict == 'fail' else 'got worse'}"
    confirmed = sum(ranked.is_confirmed for ranked in ranking.broken)
    return f"{title} ({confirmed:,} confirmed by re-runs)" if 0 < confirmed < len(ranking.broken) else title


def row_view(result: Result, ranked: RankedRow, quote: int, links: Links) -> RowView:
    """With quotations of at most `quote` characters; none for 0."""
    row, dataset = ranked.row, result.run.dataset
    word, changes = ranked.fault, result.findings.changes
    if row.id in changes.added and word in ("", "unsupported"):
        word = "wrong" if row.id in changes.added_wrong else ""
    removed = any(row is other for other in result.removed_rows)
    at = None if removed else row.line
    old = row.before or Scored()
    answer_before, answer = _both(old.response, row.response, quote)
    reference_before, reference = _both(old.reference, row.reference or "", quote)
    turns = diagnosis.earlier_turns(row)[-_TURNS:] if quote else []
    return RowView(
        id=name(row.id),
        question=diagnosis.question(row),
        line=at,
        place=place(dataset, at),
        url=links.to_line(result.run, at),
        critical=row.critical,
        removed=removed,
        fault=word,
        scores=[_score_line(row, shift) for shift in ranked.shifts[:_SCORES]],
        cause=diagnosis.cause(row, list(ranked.blamed)),
        history=[Clue(diagnosis.SPEAKERS[turn.type], line(turn.content, quote // 2)) for turn in turns],
        clues=diagnosis.clues(row, ranked.blamed, quote) if quote else [],
        answer_before=answer_before,
        answer=answer,
        reference_before=reference_before,
        reference=reference,
        run_command=Code() if removed else run_command(result.run, row.id),
        show_command=show_command(row.id, *config_option(result.run)),
    )


def _score_line(row: ScoredRow, shift: Shift) -> ScoreLine:
    metric, move, digits = shift.metric, shift.move, decimals((shift.before, shift.after))
    before = "" if shift.before in (None, shift.after) else score_text(shift.before, metric, digits)
    after = score_text(shift.after, metric, digits)
    if shift.after is None:
        is_refusal = row.cells[shift.name].state == "no_claims"
        after = "refusal" if is_refusal else "no score, which counts as the worst"
    remark = "" if metric.gate else "only reported"
    if move and move.reproduced < move.reruns:
        remark = f"in {move.reproduced:,} of {count(move.reruns, 're-run')}"
    return ScoreLine(line(shift.name, 80), before, after, remark)


def score_text(value: float | None, metric: MetricDefinition, digits: int = 2) -> str:
    if metric.check and value in (0, 1):
        return "passed" if value else "failed"
    return score(value, digits)


def _both(before: str | None, now: str | None, most: int) -> tuple[list[Piece], list[Piece]]:
    """An old and a new text with their differences marked, or the new one alone."""
    if not most or now is None:
        return [], []
    if before is not None:
        return word_diff(before, now, most)
    return [], [Piece(line(now, most))] if now else []


def worst_rows(result: Result, most: int) -> list[RowView]:
    """The rows to annotate. A first run that passes blames none."""
    found = Ranking(result).worst if result.baseline or result.verdict != "pass" else []
    return [row_view(result, ranked, _ANNOTATION_QUOTE, Links()) for ranked in found[:most]]
