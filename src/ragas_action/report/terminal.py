"""The summary that a command prints: a table on a terminal, plain lines in a log."""

import sys

from ragas_action import console
from ragas_action.report import summary
from ragas_action.report.markup import name
from ragas_action.report.metrics import MetricLine, metric_lines
from ragas_action.report.ranking import new_score
from ragas_action.report.worst_rows import worst_rows
from ragas_action.result.models import Result
from ragas_action.text import NONE, line, listing, score

_ROWS = 3
_NAMES = 5
_COLOURS = {"pass": "green", "inconclusive": "yellow", "fail": "red", "error": "red"}


def print_summary(result: Result) -> None:
    notes = [f"Note: {line(note)}" for note in result.notes]
    unscored = [f"Unscored: {_callout(group)}" for group in summary.unscored(result, _NAMES)]
    footer = [text] if (text := summary.footer(result)) else []
    if result.verdict == "error":
        console.note(
            "\n".join([*notes, *unscored, *footer, f"{summary.title(result)}.", *trouble_lines(result)])
        )
        return
    word = "partial" if result.run.shard else result.verdict
    verdict = f"{word.upper()}: {summary.title(result)}. {line(result.reason)}".strip()
    changes = [f"Changed test: {_callout(change)}" for change in summary.callouts(result, _NAMES)]
    above = [*summary.context(result), *changes]
    metrics = metric_lines(result)
    remarks = [f"{metric.name}: {metric.remark}" for metric in metrics if metric.remark]
    rows = row_lines(result, _ROWS)
    below = [*remarks, *(["Worst rows:"] if rows else []), *rows, *unscored, *notes, *footer]
    if sys.stdout.isatty():
        _print_table(verdict, _COLOURS.get(word, "default"), above, metrics)
    else:
        sentences = [f"  {metric.name}: {metric_sentence(metric)}" for metric in metrics]
        console.say("\n".join([verdict, *above, *sentences]))
    if below:
        console.say("\n".join(below))


def metric_sentence(metric: MetricLine) -> str:
    parts = [metric.current]
    if metric.change != NONE:
        interval = f" ({metric.interval})" if metric.interval else ""
        parts += [f"baseline {metric.baseline}", f"change {metric.change}{interval}"]
    parts += [metric.limit and f"limit {metric.limit}", "lower is better" if metric.lower_is_better else ""]
    said = ", ".join(filter(None, parts))
    return f"{said}: {status}" if (status := _status(metric)) else said


def row_lines(result: Result, count: int) -> list[str]:
    lines = []
    for row in worst_rows(result, count):
        place = f" (line {row.line})" if row.line else ""
        before = "" if row.before is None else f"{score(row.before)} → "
        lines.append(f"  {name(row.id)}{place} {row.question}".rstrip())
        lines.append(f"    {name(row.metric)} {before}{new_score(row.after)}. {row.cause}")
    return lines


def trouble_lines(result: Result) -> list[str]:
    if (error := summary.trouble(result)) is None:
        return []
    lines = [f"{error.where}: {error.what}" if error.where else error.what, error.fix]
    if error.output:
        lines += ["The application's last output:", *(f"  | {text}" for text in error.output.split("\n"))]
    return list(filter(None, lines))


def _status(metric: MetricLine) -> str:
    return "improved" if metric.improved and metric.verdict == "pass" else metric.verdict


def _callout(callout: summary.Callout) -> str:
    names = [*callout.names, *([f"{callout.more:,} more"] if callout.more else [])]
    return f"{callout.text}: {listing(names, len(names))}" if names else callout.text


def _print_table(verdict: str, colour: str, above: list[str], metrics: list[MetricLine]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    columns = {
        "Metric": [f"{metric.name} ↓" if metric.lower_is_better else metric.name for metric in metrics],
        "Baseline": [metric.baseline for metric in metrics],
        "Current": [metric.current for metric in metrics],
        "Change": [metric.change for metric in metrics],
        "Likely range": [metric.interval for metric in metrics],
        "Limit": [metric.limit for metric in metrics],
        "": [_status(metric) for metric in metrics],
    }
    filled = {label: cells for label, cells in columns.items() if set(cells) - {"", NONE}}
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for label in filled:
        table.add_column(label, justify="left" if label in ("Metric", "") else "right", overflow="fold")
    for metric, *cells in zip(metrics, *filled.values(), strict=True):
        style = None if _status(metric) == "pass" else _COLOURS.get(metric.verdict)
        table.add_row(*(Text(console.plain(cell)) for cell in cells), style=style)
    screen = Console()
    screen.print(Text(console.plain(verdict), style=f"bold {colour}"))
    for sentence in above:
        screen.print(Text(console.plain(sentence)))
    screen.print(table)
