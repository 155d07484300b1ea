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
    # With no known name, the first row with two cells is the header, since a title has one.
    start = max(range(len(top)), key=lambda index: (fits[index][0], fits[index][1] > 1))
    place = f"{'line' if has_lines else 'row'} {top[start][0]}"
    header = [_name(cell) for cell in top[start][1]]
    check_columns(len(header) - header.count(""), options.source)
    table.header = _distinct(header, options, f"{options.source}, {place}")
    if any(width > 1 for _, width in fits[:start]):
        table.notes.append(f"The header was found on {place}; what is above it was ignored.")
    headed = [name for name, written in zip(table.header, header, strict=True) if written]
    for number, cells in chain(top[start + 1 :], rest):
        if _name(cells[0]) == header[0] and [_name(cell) for cell in cells] == header:
            continue
        named = dict.fromkeys(headed)
        for index, cell in enumerate(cells):
            name = table.header[index] if index < len(header) else f"column {index + 1}"
            if name in named or not is_blank(cell):
                named[name] = cell
        if has_lines:
            _check_width(cells, header, options.at(number))
            table.add(named, line=number)
        else:
            table.add(named, number=number)
    _settle_unnamed(table, [name for name in table.columns if name not in headed])
    return table


def _name(cell: Any) -> str:
    name = "" if cell is None else str(cell).strip().lstrip("\ufeff")
    return "" if _UNNAMED.fullmatch(name) else name


def _distinct(header: list[str], options: ReadOptions, where: str) -> list[str]:
    seen: Counter[str] = Counter()
    names = []
    for index, name in enumerate(header, 1):
        seen[name] += 1
        if not name:
            names.append(f"column {index}")
        elif seen[name] == 1:
            names.append(name)
        elif options.known(name):
            raise repeated_column(name, where)
        else:
            names.append(f"{name} {seen[name]}")
    return names


def repeated_column(name: str, where: str) -> DataError:
    return DataError(f"Two columns are named '{name}'.", where=where, fix="Rename or delete one of them.")


def _check_width(cells: Sequence[Any], header: list[str], where: str) -> None:
    """Raise if the row does not fit the header, as after an unquoted separator or line break."""
    width = max((index for index, name in enumerate(header, 1) if name), default=0)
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
        rows = [row for row in table.rows if name in row.cells]
        if len(rows) == len(table.rows) and all(str(row.cells[name]).isdecimal() for row in rows):
            del table.columns[name]
            for row in rows:
                del row.cells[name]
        else:
            table.notes.append(
                f"{name.capitalize()} has no heading, but {rows[0].place} has a value in it. "
                "Check that the row's cells have not slipped."
            )
