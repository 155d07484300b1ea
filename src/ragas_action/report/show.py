"""One row on the terminal."""

import shutil
import sys
import textwrap
from collections.abc import Iterator, Sequence

from ragas_action import console
from ragas_action.report.commands import from_here, run_command
from ragas_action.report.diagnosis import cause
from ragas_action.report.row_detail import Item, Section, answer_sections, evidence_sections
from ragas_action.report.terminal import print_styled
from ragas_action.result.models import Result
from ragas_action.result.rows import ScoredRow


def print_row(result: Result, row: ScoredRow) -> None:
    facts, *sections = answer_sections(row) + evidence_sections(result, row)
    print_styled(f"Row {facts.now[0].text}", "bold")
    if sentence := cause(row, list(result.metrics)):
        console.say(sentence)
    if row in result.removed_rows:
        console.say("The change removes this row from the golden set.")
    if result.run.text == "withheld":
        console.say("This result holds no answers, passages or reasons. Run the row here to see them.")
    for section in sections:
        title = f"{section.title} (same as on the baseline)" if section.same else section.title
        print_styled(f"\n{title}", "bold")
        console.say("\n".join(_section_lines(section)))
    if row not in result.removed_rows and (command := run_command(result.run, row.id, from_here)):
        console.say(f"\nRun it again: {command}")


def _section_lines(section: Section) -> list[str]:
    numbered = section.kind == "passages"
    if not section.before:
        return list(_item_lines(section.now, "  ", numbered=numbered))
    before, now = (_item_lines(side, "    ", numbered=numbered) for side in (section.before, section.now))
    return ["  Baseline", *before, "  This run", *now]


def _item_lines(items: Sequence[Item], indent: str, *, numbered: bool) -> Iterator[str]:
    """The items, wrapped to the terminal. All but the first line of each is indented further."""
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    further = f"{indent}  "
    for rank, item in enumerate(items, 1):
        if numbered:
            said = f"{rank}. [{item.label}] {item.text}" if item.label else f"{rank}. {item.text}"
        else:
            said = ": ".join(filter(None, [item.label, item.text]))
        if item.note:
            said = f"{said.rstrip()} ({item.note})"
        for at, paragraph in enumerate(said.strip().splitlines()):
            yield textwrap.fill(
                paragraph, width, initial_indent=further if at else indent, subsequent_indent=further
            )
