"""Excel workbooks."""

import re
import warnings
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ragas_action.dataset.column_names import meaning
from ragas_action.dataset.formats.grid import TOP, header_fit, read_grid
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
from ragas_action.plumbing import packages

_Cells = dict[int, dict[int, Any]]
"""By row, then by column. Only cells that hold something are there."""
_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([^"']+)""")


def read_workbook(path: Path, options: ReadOptions) -> Table:
    with _opened(path, options.source) as reader:
        sheets = {sheet.title: sheet for sheet in reader.wb.worksheets}
        name = choose(_likely_sheets(sheets, options), "sheet", options)
        if len(sheets) > 1:
            options = replace(options, source=f"{options.source}, sheet '{name}'")
        cells = _values(sheets[name], path, options.source)
        _spread_merged(cells, _merged_ranges(reader, name), options.source)
    rows = [(n, [row.get(at) for at in range(1, max(row, default=1) + 1)]) for n, row in cells.items()]
    table = read_grid(rows, options, has_lines=False)
    table.sheet, table.last_row = name, max(cells, default=0)
    if len(sheets) > 1 and options.settings.sheet is None:
        table.notes.append(f"Of the workbook's {len(sheets)} sheets, '{name}' was read.")
    return table


@contextmanager
def _opened(path: Path, source: str, *, results: bool = False) -> Iterator[Any]:
    """Open a workbook with its formulas, or with their saved `results`.

    It is read-only, since otherwise openpyxl makes every cell of a merged range, and there may be billions.
    """
    packages.require("excel")
    from openpyxl.reader.excel import ExcelReader

    try:
        reader = ExcelReader(path, read_only=True, data_only=results)
        with reader.archive, warnings.catch_warnings(action="ignore"):
            check_size(sum(member.file_size for member in reader.archive.infolist()), source)
            reader.read()
            yield reader
    except DataError:
        raise
    except Exception:  # A damaged workbook fails in zipfile, the XML parser or anywhere in openpyxl.
        fix = "Open it in a spreadsheet program and save it as .xlsx with no password, or as CSV."
        raise DataError("This is not a readable Excel workbook.", where=source, fix=fix) from None


def _filled_rows(sheet: Any) -> Iterator[list[Any]]:
    """The cells that hold something, for each row that has any."""
    sheet.reset_dimensions()  # The size that a file declares may be wrong in either direction.
    for row in sheet.iter_rows():
        if cells := [cell for cell in row if cell.value is not None]:
            yield cells


def _merged_ranges(reader: Any, name: str) -> list[Any]:
    """A read-only sheet does not list its merged cells, so they are taken from its XML."""
    from openpyxl.worksheet.cell_range import CellRange

    part = next(link.target for sheet, link in reader.parser.find_sheets() if sheet.name == name)
    return [CellRange(cells.decode()) for cells in _MERGED.findall(reader.archive.read(part))]


def _likely_sheets(sheets: dict[str, Any], options: ReadOptions) -> list[str]:
    """The visible sheets with a header of known names, or else those that hold anything."""
    if options.settings.sheet is not None:
        return list(sheets)
    filled, headed = [], []
    for name, sheet in sheets.items():
        top = [[cell.value for cell in cells] for cells in islice(_filled_rows(sheet), TOP)]
        if top and sheet.sheet_state == "visible":
            filled.append(name)
            has_questions = any(meaning(str(cell)) == "user_input" for cells in top for cell in cells)
            if has_questions or any(header_fit(cells, options)[0] > 1 for cells in top):
                headed.append(name)
    return headed or filled or list(sheets)[:1]


def _values(sheet: Any, path: Path, source: str) -> _Cells:
    """What each cell shows. A sheet with formulas is read a second time, for their saved results."""
    rows: _Cells = {}
    formulas: set[str] = set()
    for cells in _filled_rows(sheet):
        check_columns(cells[-1].column, source)
        rows[cells[0].row] = {cell.column: _value(cell, source) for cell in cells}
        formulas.update(cell.coordinate for cell in cells if cell.data_type == "f")
    if formulas:
        with _opened(path, source, results=True) as reader:
            reader.wb[sheet.title].reset_dimensions()
            for cell in chain.from_iterable(reader.wb[sheet.title].iter_rows()):
                if getattr(cell, "coordinate", None) in formulas:
                    rows[cell.row][cell.column] = _value(cell, source)
    return rows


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


def _value(cell: Any, source: str) -> Any:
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


def _as_shown(number: float, style: str) -> Any:
    """A typed 15%, 007 or 1.10 is stored as a bare number and a format. As text, it is what was typed."""
    match = re.fullmatch(r"(0+(?:\.(0+))?)(%?)", style)
    if not match or style == "0":
        return number
    digits, decimals, percent = match.groups("")
    shown = Numeral(str(number))
    shown.typed = f"{number * 100 if percent else number:0{len(digits)}.{len(decimals)}f}{percent}"
    return shown.typed if digits.startswith("00") else shown
