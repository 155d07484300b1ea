"""Columns that hold objects, such as `inputs`, become a column for each member: `inputs.question`."""

from collections.abc import Collection, Iterable
from typing import Any

from ragas_action.dataset.column_names import fold, holder_meaning, meaning
from ragas_action.dataset.literals import decoded
from ragas_action.dataset.table import Table, check_columns


def open_object_columns(table: Table, keep_whole: Collection[str] = ()) -> None:
    """Only a column of which some member feeds a field is opened. `keep_whole` holds folded names."""
    waiting = [
        name for name in table.columns if holder_meaning(name) and not _is_for_the_application(name, table)
    ]
    # An answer may be JSON, and is then text. Objects were written as text only if the questions were.
    as_text = any(_holds_questions_as_text(name, table) for name in waiting)
    while waiting:
        column = waiting.pop()
        if fold(column) in keep_whole:
            continue
        cells = [decoded(cell) if as_text or _is_span(cell) else cell for cell in table.values(column)]
        if _member_meanings(column, cells):
            waiting += filter(holder_meaning, _open(column, cells, table))


def _holds_questions_as_text(column: str, table: Table) -> bool:
    if holder_meaning(column) != "user_input":
        return False
    objects = [decoded(cell) for cell in table.values(column) if isinstance(cell, str)]
    return bool(_member_meanings(column, objects) & {"user_input", "messages"})


def _is_for_the_application(column: str, table: Table) -> bool:
    """Whether a column such as `request` is an extra one, since the question has a column of its own."""
    return holder_meaning(column) == "user_input" and any(
        name != column
        and meaning(name) == "user_input"
        and fold(name) != "prompt"
        and all(isinstance(cell, str) and isinstance(decoded(cell), str) for cell in table.values(name))
        for name in table.columns
    )


def _is_span(cell: Any) -> bool:
    """Whether the cell holds SQuAD's answers, as pandas writes them to a CSV."""
    return isinstance(cell, str) and cell.startswith("{") and "answer_start" in cell


def _member_meanings(column: str, cells: Iterable[Any]) -> set[str]:
    names = {name for cell in cells if isinstance(cell, dict) for name in cell}
    return {meant for name in names if (meant := meaning(f"{column}.{name}"))}


def _open(column: str, cells: list[Any], table: Table) -> list[str]:
    """Give each member of the objects a column, and return their names. Cells that are no objects stay."""
    members: dict[str, None] = {}
    for row, cell in zip(table.rows, cells, strict=True):
        if isinstance(cell, dict):
            del row.cells[column]
            opened = {f"{column}.{name}": member for name, member in cell.items()}
            row.cells.update(opened)
            members.update(dict.fromkeys(opened))
    stays = any(row.cells.get(column) not in (None, "") for row in table.rows)
    if not stays:
        del table.columns[column]
        for row in table.rows:
            row.cells.pop(column, None)
    table.columns.update(members)
    table.opened.update(members)
    check_columns(len(table.columns), table.source)
    return list(members)
