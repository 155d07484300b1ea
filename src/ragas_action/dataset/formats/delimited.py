"""CSV and TSV."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from ragas_action.dataset import table
from ragas_action.dataset.formats.grid import TOP, Line, filled, header_fit, read_grid
from ragas_action.dataset.table import Request, Table
from ragas_action.errors import DataError


class _QuoteError(DataError):
    pass


def read_delimited(text: str, request: Request) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), table.MAX_TEXT))
    delimiter = request.settings.delimiter or max(",\t;|", key=lambda mark: _fit(text, mark, request))
    try:
        return read_grid(_records(text, delimiter, request), request, has_lines=True)
    except _QuoteError:
        # In plain TSV a quote is an ordinary character. Such a file has the same tabs on every line.
        rows = [(number, line.split("\t")) for number, line in enumerate(text.split("\n"), 1) if line]
        if delimiter != "\t" or len({len(cells) for _, cells in rows}) > 1:
            raise
        return read_grid(rows, request, has_lines=True)


def _fit(text: str, delimiter: str, request: Request) -> tuple[int, int]:
    """How good a header this delimiter gives. With no known name, the first row has to do."""
    fits = [(0, 0)]
    with suppress(DataError):
        for _, cells in islice(filled(_records(text, delimiter, request, strict=False)), TOP):
            known, width = header_fit(cells, request)
            fits.append((known, width if known or len(fits) == 1 else 0))
    return max(fits)


def _records(text: str, delimiter: str, request: Request, *, strict: bool = True) -> Iterator[Line]:
    lines = (match[0] for match in re.finditer(r".*\n|.+", text))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ", strict=strict)
    start = 1
    try:
        for cells in reader:
            yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise table.too_long(request.at(start)) from None
        raise _QuoteError(
            "A quoted cell in this row is never closed, or has text after its closing quote.",
            where=request.at(start),
            fix="Put double quotes around the whole cell, and write each quote inside it twice.",
        ) from None
