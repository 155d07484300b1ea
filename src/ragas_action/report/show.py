"""One row on the terminal."""

import shutil
import sys
import textwrap
from collections.abc import Iterator

from ragas_action import console
from ragas_action.report.commands import from_here, run_command
from ragas_action.report.diagnosis import cause
from ragas_action.report.row_detail import Item, Section, row_detail
from ragas_action.report.terminal import print_styled
from ragas_action.result.models import Result
from ragas_action.result.rows import ScoredRow


def print_row(result: Result, row: ScoredRow) -> None:
    facts, *sections = row_detail(result, row)
    print_styled(f"Row {facts['now'][0]['text']}", "bold")
    said = [cause(row, list(result.metrics))]
    if row in result.removed_rows:
        said.append("The change removes this row from the golden set.")
    if result.run.text == "withheld":
        said.append("This result holds no answers, passages or reasons. Run the row here to see them.")
    for sentence in filter(None, said):
        console.say(sentence)
    for section in sections:
        if section["kind"] != "command":
            print_styled(f"\n{section['title']}{' (same as on the baseline)' * section['same']}", "bold")
            console.say("\n".join(_section_lines(section)))
    if row not in result.removed_rows and (command := run_command(result.run, row.id, from_here)):
        console.say(f"\nRun it again: {command}")


def _section_lines(section: Section) -> Iterator[str]:
    numbered = section["kind"] == "passages"
    if section["before"] is None:
        yield from _item_lines(section["now"], "  ", numbered=numbered)
        return
    for title, items in (("Baseline", section["before"]), ("This run", section["now"])):
        yield f"  {title}"
        yield from _item_lines(items, "    ", numbered=numbered)


def _item_lines(items: list[Item], indent: str, *, numbered: bool) -> Iterator[str]:
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    for rank, item in enumerate(items, 1):
        label, text, note = item["label"], item["text"], item["note"]
        if numbered:
            said = f"{rank}. {label and f'[{label}] '}{text}".rstrip()
        else:
            said = ": ".join(filter(None, [label, text]))
        said = f"{said} {note and f'({note})'}".strip()
        for at, paragraph in enumerate(said.splitlines()):
            first, rest = indent + "  " * bool(at), f"{indent}  "
            yield textwrap.fill(paragraph, width, initial_indent=first, subsequent_indent=rest)
