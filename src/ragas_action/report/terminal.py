"""The summary that a command prints: tables on a terminal, plain lines in a log."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from ragas_action import console
from ragas_action.plumbing import packages
from ragas_action.plumbing.word_diff import Piece
from ragas_action.report.application import RequestLine, ResourceLine
from ragas_action.report.commands import from_here, run_command, show_command
from ragas_action.report.documents import terminal_lines
from ragas_action.report.metrics import MetricLine
from ragas_action.report.row_view import RowList, RowView
from ragas_action.report.summary import RECORD_A_BASELINE, ErrorView
from ragas_action.report.view import Detail, Report, View
from ragas_action.result.models import Result
from ragas_action.text import NONE

COLOURS = {"pass": "green", "inconclusive": "yellow", "fail": "red", "error": "red"}
_ROWS = 3


def print_summary(report: Report, page: Path | None = None, *, recording: bool = False) -> None:
    """`page` is where report.html was written; `recording`, that the result becomes the baseline."""
    result, view, ranking = report.result, report.view, report.ranking
    ending = [view.footer, f"Report: {os.path.relpath(page)}" if page else ""]
    ending = [f"Note: {note}" for note in view.notes] + list(filter(None, ending))
    if result.findings.reasons or not view.error:  # a run that was stopped lacks scores for that reason alone
        ending[:0] = [f"Unscored: {group}" for group in view.unscored]
    if view.error:
        console.note("\n".join([f"{view.title}.", *error_lines(view.error), "", *ending]).rstrip())
        return
    print_styled(view.headline, f"bold {'default' if result.run.shard else COLOURS[view.verdict]}")
    _say([sentence for sentence in view.context if not (recording and sentence == RECORD_A_BASELINE)])
    _say([f"Changed test: {change}" for change in view.changes])
    _say(["", *worst_lines(view.worst.first(_ROWS), view.moved)] if view.worst.rows else [])
    _say(terminal_lines(view.documents, result, Detail().names))
    _print_figures(view)
    _say([f"{metric.name}: {metric.remark}" for metric in view.metrics if metric.remark])
    _say([f"Changed in the application's requests: {_request(change)}" for change in view.requests])
    _say(
        [
            text
            for rows in (view.edited, view.added, view.better, view.known)
            for text in _brief_lines(rows.first(_ROWS))
        ]
    )
    looks = _commands(result, ranking.worst[0].row.id, page) if ranking.worst else []
    _say(["", *looks, *ending] if looks or ending else [])


def metric_sentence(metric: MetricLine) -> str:
    interval = f" ({metric.interval})" if metric.interval else ""
    remarks = ["lower is better" if metric.lower_is_better else "", metric.kind]
    return _sentence(metric, f"{metric.change}{interval}", remarks, _status(metric))


def resource_sentence(resource: ResourceLine) -> str:
    return _sentence(resource, resource.change, [], resource.verdict)


def worst_lines(worst: RowList, moved: str) -> list[str]:
    lines = [f"{worst.title}. {moved}".strip()] if worst.rows else []
    for row in worst.rows:
        lines += [
            f"  {_heading(row)}",
            f"    {row.scores[0]}. {'' if row.cause in moved else row.cause}".rstrip(),
        ]
        lines += [f"    Answer: {_quoted(row.answer)}"] if row.answer else []
        lines += [f"    {clue}" for clue in row.clues]
    return lines + [f"  and {worst.more:,} more"] * bool(worst.more)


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

    filled = [at for at in range(len(header)) if {cells[at][0] for cells in lines} - {"", NONE}]
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, show_edge=False)
    for at in filled:
        label = Text(console.plain(header[at]))
        table.add_column(label, justify="right" if at and header[at] else "left", overflow="fold")
    for cells in lines:
        table.add_row(*(Text(console.plain(cells[at][0]), style=cells[at][1]) for at in filled))
    Console(width=None if sys.stdout.isatty() else 1000).print("", table)


def _print_figures(view: View) -> None:
    resources = [each for each in view.resources if each.rose or each.limit]
    if not sys.stdout.isatty():
        said = [f"  {metric.name}: {metric_sentence(metric)}" for metric in view.metrics]
        _say(["", *said, *(f"  {each.name}: {resource_sentence(each)}" for each in resources)])
        return
    lines = []
    for m in view.metrics:
        name, status = f"{m.name} ↓" if m.lower_is_better else m.name, _status(m) or m.kind
        colour = "" if status == "pass" else COLOURS.get(m.verdict, "") if m.icon else ""
        lines.append((colour, [name, m.baseline, m.current, m.change, m.interval, m.limit, status]))
    for r in resources:
        colour = "red" if r.verdict == "fail" else "yellow" if r.rose else ""
        lines.append((colour, [r.name, r.baseline, r.current, r.change, "", r.limit, r.verdict]))
    header = ["Metric", "Baseline", "Current", "Change", "95% interval", "Limit", ""]
    print_table(header, [[(cell, colour) for cell in cells] for colour, cells in lines])


def _sentence(figure: MetricLine | ResourceLine, change: str, remarks: list[str], status: str) -> str:
    parts = [figure.current]
    if figure.baseline != NONE:
        parts += [f"baseline {figure.baseline}", "" if figure.change == NONE else f"change {change}"]
    said = ", ".join(filter(None, [*parts, figure.limit and f"limit {figure.limit}", *remarks]))
    return f"{said}; {status}" if status else said


def _status(metric: MetricLine) -> str:
    return "improved" if metric.improved else metric.verdict if metric.icon else ""


def _heading(row: RowView) -> str:
    marks = {row.fault: bool(row.fault), "critical": row.critical, "removed by this change": row.removed}
    return " ".join(filter(None, [row.id, *(f"({mark})" for mark, on in marks.items() if on), row.question]))


def _brief_lines(rows: RowList) -> list[str]:
    lines = []
    for row in rows.rows:
        edit = f"{_quoted(row.reference_before)} → {_quoted(row.reference)}"
        lines += [f"  {_heading(row)}", f"    {' · '.join(map(str, row.scores)) or edit}"]
    return ["", f"{rows.title}.", *lines, *[f"  and {rows.more:,} more"] * bool(rows.more)] if lines else []


def _request(change: RequestLine) -> str:
    edit = f": {_quoted(change.before)} → {_quoted(change.after)}" if change.before or change.after else ""
    return f"{change.what} ({change.requests}){edit}"


def _quoted(pieces: list[Piece]) -> str:
    return f"“{' '.join(piece.text for piece in pieces)}”"


def _commands(result: Result, row: str, page: Path | None) -> list[str]:
    folder = os.path.relpath(page.parent) if page else ""
    show = page and show_command(row, *(["--out", folder] if Path(folder) != Path(".ragas/out") else []))
    again = any(each.id == row for each in result.rows) and run_command(result.run, row, from_here)
    commands = {"Look at a row": show, "Run it again": again}
    return [f"{what}: {command}" for what, command in commands.items() if command]


def _say(lines: Sequence[str]) -> None:
    if lines:
        console.say("\n".join(lines))
