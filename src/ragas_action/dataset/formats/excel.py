"""Excel workbooks."""

import re
import warnings
import zipfile
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from ragas_action.dataset.column_names import meaning
from ragas_action.dataset.formats.grid import TOP, GridRow, header_fit, read_grid
from ragas_action.dataset.table import (
    MAX_ROWS,
    Numeral,
    ReadOptions,
    Table,
    check_columns,
    check_size,
    choose,
)
from ragas_action.errors import DataError

_Cells = dict[int, dict[int, Any]]
"""By row, then by column. Only cells that hold something are there."""


def read_workbook(path: Path, options: ReadOptions) -> Table:
    with _opened(path, options.source) as book:
        sheets = {sheet.title: sheet for sheet in book.worksheets}
        name = choose(_likely_sheets(sheets, options), "sheet", options)
        if len(sheets) > 1:
            options = replace(options, source=f"{options.source}, sheet '{name}'")
        rows = _rows(sheets[name], options.source)
    table = read_grid(rows, options, has_lines=False)
    table.sheet = name
    if len(sheets) > 1 and options.settings.sheet is None:
        table.notes.append(f"Of the workbook's {len(sheets)} sheets, '{name}' was read.")
    return table


@contextmanager
def _opened(path: Path, source: str) -> Iterator[Any]:
    """Read-only: otherwise openpyxl makes every cell of a merged range, and there may be billions."""
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            check_size(sum(member.file_size for member in archive.infolist()), source)
        with (
            warnings.catch_warnings(action="ignore"),
            closing(openpyxl.load_workbook(path, read_only=True)) as book,
        ):
            yield book
    except DataError:
        raise
    except Exception:  # A damaged workbook fails in zipfile, the XML parser or anywhere in openpyxl.
        fix = "Open it in a spreadsheet program and save it as .xlsx with no password, or as CSV."
        raise DataError("This is not a readable Excel workbook.", where=source, fix=fix) from None


def _filled_rows(
    sheet: Any, merged: list[Any], *, results: bool = False
) -> Iterator[tuple[int, dict[int, Any]]]:
    """The cells that exist, where `iter_rows` would make all up to the last. Fills `merged` at the end."""
    from openpyxl.cell.read_only import ReadOnlyCell
    from openpyxl.worksheet._reader import WorkSheetParser

    book = sheet.parent
    with sheet._get_source() as xml:
        parser = WorkSheetParser(
            xml, sheet._shared_strings, results, book.epoch, book._date_formats, book._timedelta_formats
        )
        for number, cells in parser.parse():
            kept = {c["column"]: ReadOnlyCell(sheet, **c) for c in cells if results or c["value"] is not None}
            if kept:
                yield number, kept
    merged += parser.merged_cells.mergeCell if parser.merged_cells else []


def _likely_sheets(sheets: dict[str, Any], options: ReadOptions) -> list[str]:
    if options.settings.sheet is not None:
        return list(sheets)
    fits = {name: _fit(sheet, options) for name, sheet in sheets.items() if sheet.sheet_state == "visible"}
    best = max(fits.values(), default=0)
    return [name for name, fit in fits.items() if fit == best] if best else list(sheets)[:1]


def _fit(sheet: Any, options: ReadOptions) -> int:
    """2 for a sheet with a header of rows, 1 for one that holds something else, and 0 for an empty one."""
    top = [[cell.value for cell in cells.values()] for _, cells in islice(_filled_rows(sheet, []), TOP)]
    has_questions = any(meaning(str(cell)) == "user_input" for cells in top for cell in cells)
    return 2 if has_questions or any(header_fit(cells, options)[0] > 1 for cells in top) else int(bool(top))


def _rows(sheet: Any, source: str) -> list[GridRow]:
    # openpyxl gives the formulas or their saved results, so a sheet with formulas is read twice.
    results = cache(lambda: dict(_filled_rows(sheet, [], results=True)))
    merged: list[Any] = []
    rows: _Cells = {}
    for number, cells in _filled_rows(sheet, merged):
        check_columns(max(cells), source)
        rows[number] = {column: _value(cell, results, source) for column, cell in cells.items()}
    _spread_merged(rows, merged, source)
    return [
        (n, [rows[n].get(column) for column in range(1, max(rows[n], default=1) + 1)]) for n in sorted(rows)
    ]


def _spread_merged(rows: _Cells, merged: list[Any], source: str) -> None:
    """A cell that is merged downwards holds for each of its rows, and what the merge hides is not read."""
    numbers = sorted(rows)
    visits = 0
    for area in merged:
        shared = rows.get(area.min_row, {}).get(area.min_col)
        covered = numbers[bisect_left(numbers, area.min_row) : bisect_right(numbers, area.max_row)]
        if (visits := visits + len(covered)) > 10 * MAX_ROWS:
            raise DataError("The sheet has too many merged cells.", where=source, fix="Unmerge them.")
        for number in covered:
            rows[number] = {
                at: cell for at, cell in rows[number].items() if not area.min_col <= at <= area.max_col
            }
            if shared is not None:
                rows[number][area.min_col] = shared


def _value(cell: Any, results: Callable[[], _Cells], source: str) -> Any:
    if cell.data_type == "f":
        cell = results()[cell.row][cell.column]
        if cell.value is None and cell.data_type == "n":
            raise DataError(
                "The cell is a formula with no saved result.",
                where=f"{source}, cell {cell.coordinate}",
                fix="Open and save the workbook in a spreadsheet program, or paste the cell as text.",
            )
    if cell.data_type == "e" and cell.value != "#N/A":
        where = f"{source}, cell {cell.coordinate}"
        raise DataError(f"The cell shows the error {cell.value}.", where=where, fix="Mend or clear the cell.")
    if isinstance(cell.value, str):
        return cell.value.replace("_x000D_", "\r").replace("\r\n", "\n")
    return _as_shown(cell.value, cell.number_format) if cell.data_type == "n" else cell.value


def _as_shown(number: float | None, style: str) -> Any:
    """A typed 15%, 007 or 1.10 is stored as a bare number and a format. As text, it is what was typed."""
    match = re.fullmatch(r"(0+)(?:\.(0+))?(%?)", style)
    if number is None or not match or style == "0":
        return number
    places = len(match[2] or "")
    shown = Numeral(str(number))
    width = len(match[1]) + places + bool(places)
    shown.typed = f"{number * (100 if match[3] else 1):0{width}.{places}f}{match[3]}"
    return shown.typed if len(match[1]) > 1 else shown
