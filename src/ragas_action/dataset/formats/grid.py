"""Rows and columns as people lay them out in a CSV or a sheet."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import Any

from ragas_action.dataset.column_names import fold
from ragas_action.dataset.table import ReadOptions, Table, check_columns, is_blank
from ragas_action.errors import DataError
from ragas_action.text import count

GridRow = tuple[int, Sequence[Any]]
"""A row's number in the file, and its cells."""
TOP = 30
"""How many filled rows are searched for the header."""
_LONGEST_NAME = 200
_UNNAMED = re.compile(r"(Unnamed: \d+(\.\d+)?)?")


def filled(rows: Iterable[GridRow]) -> Iterable[GridRow]:
    return (row for row in rows if not all(map(is_blank, row[1])))


def header_fit(cells: Sequence[Any], options: ReadOptions) -> tuple[int, int]:
    """How many known names the cells hold, and how many cells are filled."""
    names = [cell for cell in cells if not is_blank(cell)]
    short = [name for name in names if isinstance(name, str) and len(name) < _LONGEST_NAME]
    return len({fold(name) for name in short if options.known(name)}), len(names)


def read_grid(rows: Iterable[GridRow], options: ReadOptions, *, has_lines: bool) -> Table:
    """The header is the first row that names most columns; titles above it are ignored."""
    table = Table(options.source)
    rest = iter(filled(rows))
    top = list(islice(rest, TOP))
    if not top:
        return table
    fits = [header_fit(cells, options) for _, cells in top]
    start = max(range(len(top)), key=lambda index: (fits[index][0], min(fits[index][1], 2)))
    header = [_name(cell) for cell in top[start][1]]
    check_columns(sum(map(bool, header)), options.source)
    unit = "line" if has_lines else "row"
    names = _distinct(header, options, f"{options.source}, {unit} {top[start][0]}")
    table.header = names
    if any(width > 1 for _, width in fits[:start]):
        table.notes.append(f"The header was found on {unit} {top[start][0]}; what is above it was ignored.")
    for number, cells in chain(top[start + 1 :], rest):
        if cells[0] == top[start][1][0] and [_name(cell) for cell in cells] == header:
            continue
        if has_lines:
            _check_width(cells, header, options.at(number))
        named = {
            names[index] if index < len(names) else f"column {index + 1}": cell
            for index, cell in enumerate(cells)
            if (index < len(header) and header[index]) or not is_blank(cell)
        }
        blanks = {name: None for name, written in zip(names, header, strict=True) if written}
        table.add(blanks | named, line=number if has_lines else None, number=None if has_lines else number)
    _settle_unnamed(
        table, [name for name in table.columns if name not in header and name.startswith("column ")]
    )
    return table


def _name(cell: Any) -> str:
    name = "" if cell is None else str(cell).strip().lstrip("\ufeff")
    return "" if _UNNAMED.fullmatch(name) else name


def _distinct(header: list[str], options: ReadOptions, where: str) -> list[str]:
    seen: Counter[str] = Counter()
    names = []
    for index, name in enumerate(header, 1):
        seen[name] += 1
        if name and seen[name] > 1 and options.known(name):
            raise DataError(
                f"Two columns are named '{name}'.", where=where, fix="Rename or delete one of them."
            )
        names.append(f"column {index}" if not name else name if seen[name] == 1 else f"{name} {seen[name]}")
    return names


def _check_width(cells: Sequence[Any], header: list[str], where: str) -> None:
    """Raise if the row does not fit the header, as after an unquoted separator or line break."""
    width = max(index for index, name in enumerate(header, 1) if name) if any(header) else 0
    if len(cells) < width or not all(map(is_blank, cells[len(header) :])):
        raise DataError(
            f"This row has {count(len(cells), 'cell')}, but the header has {len(header)}.",
            where=where,
            fix="Put double quotes around a cell that holds the separator or a line break, give blank cells "
            "their separators, and delete lines that are not rows.",
        )


def _settle_unnamed(table: Table, unnamed: list[str]) -> None:
    """Drop the index that pandas writes, and point out any other value that has no heading."""
    for name in unnamed:
        entries = [entry for entry in table.rows if name in entry.cells]
        if len(entries) == len(table.rows) and all(str(entry.cells[name]).isdecimal() for entry in entries):
            del table.columns[name]
            for entry in entries:
                del entry.cells[name]
        else:
            table.notes.append(
                f"{name.capitalize()} has no heading, but {entries[0].place} has a value in it. "
                "Check that the row's cells have not slipped."
            )
