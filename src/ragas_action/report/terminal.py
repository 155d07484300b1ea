"""The summary that a command prints: tables on a terminal, plain lines in a log."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ragas_action import console
from ragas_action.plumbing import packages
from ragas_action.plumbing.word_diff import Piece
from ragas_action.report.commands import config_option, from_here, generate_command, run_command, show_command
from ragas_action.report.documents import StaleView
from ragas_action.report.row_view import RowList, RowView
from ragas_action.report.summary import RECORD_A_BASELINE, ErrorView
from ragas_action.report.tables import FigureLine
from ragas_action.report.view import Detail, Report, View
from ragas_action.text import NONE

COLOURS = {"pass": "green", "inconclusive": "yellow", "fail": "red", "error": "red"}
_STATUS_COLOURS = {"improved": "green", "inconclusive": "yellow", "fail": "red"}
_ROWS = 3
"""Of each list."""


def print_summary(report: Report, page: Path | None = None, *, recording: bool = False) -> None:
    """`page` is where report.html was written; `recording`, that the result becomes the baseline."""
    view, closing = report.view, list(_closing_lines(report, page))
    if view.error:
        console.note("\n".join([f"{view.title}.", *error_lines(view.error), "", *closing]).rstrip())
        return
    print_styled(view.headline, "bold" if report.result.run.shard else f"bold {COLOURS[view.verdict]}")
    _say(sentence for sentence in view.context if not (recording and sentence == RECORD_A_BASELINE))
    _say(f"Changed test: {change}" for change in view.changes)
    if view.worst.rows:
        _say(["", *worst_lines(view.worst.first(_ROWS), view.moved)])
    _say(_document_lines(report))
    _print_figures(view)
    _say(f"{metric.name}: {metric.remark}" for metric in view.metrics if metric.remark)
    for what, requests, before, after in view.requests:
        edit = f": {_quoted(before)} → {_quoted(after)}" if before or after else ""
        console.say(f"Changed in the application's requests: {what} ({requests}){edit}")
    for listed in (view.edited, view.added, view.better, view.known):
        if listed.rows:
            _say(["", *_brief_lines(listed.first(_ROWS))])
    if closing:
        _say(["", *closing])


def figure_sentence(figure: FigureLine) -> str:
    """Such as "0.90, baseline 0.85, change +0.05, limit ≥ 0.80; pass"."""
    parts = [figure.current]
    if figure.baseline != NONE:
        parts.append(f"baseline {figure.baseline}")
    if figure.change != NONE:
        parts.append(
            f"change {figure.change} ({figure.interval})" if figure.interval else f"change {figure.change}"
        )
    if figure.limit:
        parts.append(f"limit {figure.limit}")
    if figure.lower_is_better:
        parts.append("lower is better")
    said = ", ".join(filter(None, [*parts, figure.kind]))
    return f"{said}; {figure.status}" if figure.status else said


def worst_lines(worst: RowList, moved: str) -> Iterator[str]:
    """`moved` is what the rows have in common, which none of them says again."""
    if worst.rows:
        yield f"{worst.title}. {moved}".strip()
    for row in worst.rows:
        yield _heading(row)
        yield f"    {row.scores[0]}." if row.cause in moved else f"    {row.scores[0]}. {row.cause}"
        if row.answer:
            yield f"    Answer: {_quoted(row.answer)}"
        yield from (f"    {clue}" for clue in row.clues)
    if worst.more:
        yield f"  and {worst.more:,} more"


def stale_lines(stale: StaleView) -> Iterator[str]:
    yield f"  {stale.id} {stale.question}"
    for file, old, new in stale.edits:
        if not file:
            yield f"    No document says {_quoted(old)}" if old else "    No document has its text."
        elif not old:
            yield f"    Its text changed in {file}"
        else:
            yield f"    It rests on {_quoted(old)}"
            yield f"    {file} now says {_quoted(new)}" if new else f"    That was removed from {file}."
    if stale.suggestion:
        yield f"    The row should probably read: {stale.suggestion}"
    if stale.advice:
        yield f"    {stale.advice}"


def error_lines(error: ErrorView) -> list[str]:
    lines = [f"{error.where}: {error.what}" if error.where else error.what, error.fix]
    if error.run_command:
        lines.append(f"To run one such row: {error.run_command}")
    if error.output:
        lines += ["Its last output:", *(f"  | {text}" for text in error.output.split("\n"))]
    return list(filter(None, lines))


def print_styled(text: str, style: str) -> None:
    if not sys.stdout.isatty():
        console.say(text)
        return
    packages.require("terminal")
    from rich.console import Console
    from rich.text import Text

    Console().print(Text(console.plain(text), style=style), soft_wrap=True)


def print_table(header: Sequence[str], lines: Sequence[Sequence[tuple[str, str]]]) -> None:
    """Each cell is its text and its colour. A column with nothing in it is left out."""
    packages.require("terminal")
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    filled = [at for at in range(len(header)) if any(cells[at][0] not in ("", NONE) for cells in lines)]
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, show_edge=False)
    for at in filled:
        label = Text(console.plain(header[at]))
        table.add_column(label, justify="right" if at and header[at] else "left", overflow="fold")
    for cells in lines:
        table.add_row(*(Text(console.plain(cells[at][0]), style=cells[at][1]) for at in filled))
    Console(width=None if sys.stdout.isatty() else 1000).print("", table)


def _print_figures(view: View) -> None:
    figures = view.metrics + [each for each in view.resources if each.rose or each.limit]
    if not sys.stdout.isatty():
        _say(["", *(f"  {each.name}: {figure_sentence(each)}" for each in figures)])
        return
    lines = []
    for each in figures:
        name = f"{each.name} ↓" if each.lower_is_better else each.name
        cells = [
            name,
            each.baseline,
            each.current,
            each.change,
            each.interval,
            each.limit,
            each.status or each.kind,
        ]
        colour = _STATUS_COLOURS.get(each.status, "yellow" if each.rose else "")
        lines.append([(cell, colour) for cell in cells])
    print_table(["Metric", "Baseline", "Current", "Change", "95% interval", "Limit", ""], lines)


def _document_lines(report: Report) -> Iterator[str]:
    result, documents = report.result, report.view.documents
    if documents.out_of_date:
        yield "\nOut of date."
    for stale in documents.out_of_date:
        yield from stale_lines(stale)
    if documents.more_out_of_date:
        yield f"  and {documents.more_out_of_date:,} more"
    yield from documents.notes
    if documents.generate_command:
        paths = [from_here(name) for name in result.documents.uncovered[: Detail().names]]
        yield f"To draft some: {generate_command(paths, *config_option(result.run, from_here))}"
    yield from (f"Accepted by {one.author}: {one.id}, {one.reason}" for one in documents.accepted)
    if documents.accept_command:
        yield f"If this is intended: {documents.accept_command}"


def _brief_lines(listed: RowList) -> Iterator[str]:
    yield f"{listed.title}."
    for row in listed.rows:
        yield _heading(row)
        if row.scores:
            yield f"    {' · '.join(map(str, row.scores))}"
        elif row.reference_before:
            yield f"    {_quoted(row.reference_before)} → {_quoted(row.reference)}"
    if listed.more:
        yield f"  and {listed.more:,} more"


def _closing_lines(report: Report, page: Path | None) -> Iterator[str]:
    """The commands for the worst row, as they are typed in this folder, and then the small print."""
    result, view = report.result, report.view
    if view.worst.rows:
        row = report.ranking.worst[0].row.id
        if page:
            folder = os.path.relpath(page.parent)
            options = [] if Path(folder) == Path(".ragas/out") else ["--out", folder]
            if command := show_command(row, *options):
                yield f"Look at a row: {command}"
        if not view.worst.rows[0].removed and (command := run_command(result.run, row, from_here)):
            yield f"Run it again: {command}"
    if result.findings.reasons or not view.error:  # a run that was stopped lacks scores for that reason alone
        yield from (f"Unscored: {group}" for group in view.unscored)
    yield from (f"Note: {note}" for note in view.notes)
    if view.footer:
        yield view.footer
    if page:
        yield f"Report: {os.path.relpath(page)}"


def _heading(row: RowView) -> str:
    marks = [row.fault, "critical" if row.critical else "", "removed by this change" if row.removed else ""]
    return "  " + " ".join(filter(None, [row.id, *(f"({mark})" for mark in marks if mark), row.question]))


def _quoted(pieces: list[Piece]) -> str:
    return f"“{' '.join(piece.text for piece in pieces)}”"


def _say(lines: Iterable[str]) -> None:
    for text in lines:
        console.say(text)
