"""Excel workbooks."""

import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from ragas_action.dataset import table
from ragas_action.dataset.aliases import meaning
from ragas_action.dataset.formats.grid import TOP, Line, filled, header_fit, read_grid
from ragas_action.dataset.table import Numeral, Request, Table, choose
from ragas_action.errors import DataError


def read_workbook(path: Path, request: Request) -> Table:
    book = _Book(path, request.source)
    sheets = {sheet.title: sheet for sheet in book.formulas.worksheets}
    names = list(sheets)
    if request.settings.sheet is None:
        fits = {
            name: _fit(sheet, request) for name, sheet in sheets.items() if sheet.sheet_state == "visible"
        }
        names = [name for name, fit in fits.items() if fit == max(fits.values())]
        names = names if any(fits.values()) else list(sheets)[:1]
    name = choose(names, "sheet", request)
    if len(sheets) > 1:
        request = replace(request, source=f"{request.source}, sheet '{name}'")
    table = read_grid(_rows(sheets[name], lambda cell: _value(cell, book)), request, has_lines=False)
    if len(sheets) > 1 and request.settings.sheet is None:
        table.notes.append(f"Of the workbook's {len(sheets)} sheets, '{name}' was read.")
    return table


class _Book:
    """openpyxl gives the formulas or their saved results, so a workbook with formulas is read twice."""

    def __init__(self, path: Path, source: str) -> None:
        self.path = path
        self.source = source
        self.formulas = self._load(data_only=False)

    @cached_property
    def results(self) -> Any:
        return self._load(data_only=True)

    def _load(self, *, data_only: bool) -> Any:
        import openpyxl

        try:
            with zipfile.ZipFile(self.path) as archive:
                table.check_size(sum(member.file_size for member in archive.infolist()), self.source)
            with warnings.catch_warnings(action="ignore"):
                return openpyxl.load_workbook(self.path, data_only=data_only)
        except DataError:
            raise
        except Exception:  # A damaged workbook fails in zipfile, the XML parser or anywhere in openpyxl.
            fix = "Open it in a spreadsheet program and save it as .xlsx with no password, or as CSV."
            raise DataError("This is not a readable Excel workbook.", where=self.source, fix=fix) from None


def _fit(sheet: Any, request: Request) -> int:
    """2 for a sheet with a header of rows, 1 for one that holds something else, and 0 for an empty one."""
    top = [cells for _, cells in islice(filled(_rows(sheet, lambda cell: cell.value)), TOP)]
    has_questions = any(meaning(str(cell)) == "user_input" for cells in top for cell in cells)
    return 2 if has_questions or any(header_fit(cells, request)[0] > 1 for cells in top) else int(bool(top))


def _rows(sheet: Any, value: Callable[[Any], Any]) -> list[Line]:
    """Only the cells that exist: `iter_rows` would make every cell up to the last one that has a style."""
    rows: dict[int, dict[int, Any]] = defaultdict(dict)
    for (row, column), cell in sheet._cells.items():
        if cell.value is not None:
            table.check_columns(column, sheet.title)
            rows[row][column] = value(cell)
    for merged in sheet.merged_cells.ranges:
        shared = rows.get(merged.min_row, {}).get(merged.min_col)
        for row in range(merged.min_row + 1, merged.max_row + 1):
            if row in rows:
                rows[row][merged.min_col] = shared
    return [(row, [rows[row].get(column) for column in range(1, max(rows[row]) + 1)]) for row in sorted(rows)]


def _value(cell: Any, book: _Book) -> Any:
    where = f"{book.source}, cell {cell.coordinate}"
    if cell.data_type == "f":
        cell = book.results[cell.parent.title][cell.coordinate]
        if cell.value is None and cell.data_type == "n":
            fix = "Open and save the workbook in a spreadsheet program, or paste the cell as text."
            raise DataError("The cell is a formula with no saved result.", where=where, fix=fix)
    if cell.data_type == "e" and cell.value != "#N/A":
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
