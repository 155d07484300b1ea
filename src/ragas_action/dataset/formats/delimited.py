"""CSV and TSV."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from ragas_action.dataset.formats.grid import TOP, GridRow, filled, header_fit, read_grid
from ragas_action.dataset.table import MAX_TEXT, ReadOptions, Table, too_long
from ragas_action.errors import DataError


class _QuoteError(DataError):
    pass


def read_delimited(text: str, options: ReadOptions) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_TEXT))
    delimiter = options.settings.delimiter or max(",\t;|", key=lambda mark: _fit(text, mark, options))
    try:
        table = read_grid(_records(text, delimiter, options), options, has_lines=True)
    except _QuoteError:
        # In plain TSV a quote is an ordinary character. Such a file has the same tabs on every line.
        rows = [(number, line.split("\t")) for number, line in enumerate(text.split("\n"), 1) if line]
        if delimiter != "\t" or len({len(cells) for _, cells in rows}) > 1:
            raise
        table = read_grid(rows, options, has_lines=True)
    table.delimiter = delimiter
    return table


def _fit(text: str, delimiter: str, options: ReadOptions) -> tuple[int, int]:
    """How good a header this delimiter gives. With no known name, the first row has to do."""
    fits = [(0, 0)]
    with suppress(DataError):
        for _, cells in islice(filled(_records(text, delimiter, options, strict=False)), TOP):
            known, width = header_fit(cells, options)
            fits.append((known, width if known or len(fits) == 1 else 0))
    return max(fits)


def _records(text: str, delimiter: str, options: ReadOptions, *, strict: bool = True) -> Iterator[GridRow]:
    lines = (match[0] for match in re.finditer(r".*\n|.+", text))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ", strict=strict)
    start = 1
    try:
        for cells in reader:
            yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise too_long(options.at(start)) from None
        raise _QuoteError(
            "A quoted cell in this row is never closed, or has text after its closing quote.",
            where=options.at(start),
            fix="Put double quotes around the whole cell, and write each quote inside it twice.",
        ) from None
