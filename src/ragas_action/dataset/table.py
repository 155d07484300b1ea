"""What every format is read into before any column has a meaning, and how much it may hold."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time
from typing import Any, Literal

from ragas_action.config.settings import DatasetSettings
from ragas_action.errors import DataError
from ragas_action.plumbing.safe_yaml import MAX_DEPTH, KeyPath
from ragas_action.text import listing

MAX_FILE_BYTES = 256 << 20
MAX_ROWS = 200_000
MAX_COLUMNS = 1_000
MAX_TEXT = 2_000_000

_WORD = re.compile(r"[^\W\d_]{2}")
_TOTAL = re.compile(r"(?i)\W*((grand |sub-?)?totals?|sum|mean|average|avg|overall)[\s:.*]*")


def check_size(size: int, source: str) -> None:
    """For a file, and for what a compressed one unpacks to."""
    if size > MAX_FILE_BYTES:
        what = f"The data is past the limit of {MAX_FILE_BYTES >> 20} MiB."
        raise DataError(what, where=source, fix="Keep fewer rows or columns in it.")


def check_rows(count: int, source: str) -> None:
    if count > MAX_ROWS:
        what = f"The data is past the limit of {MAX_ROWS:,} rows."
        raise DataError(what, where=source, fix="Keep a sample of it as the golden set.")


def check_columns(count: int, source: str) -> None:
    if count > MAX_COLUMNS:
        what = f"The data is past the limit of {MAX_COLUMNS:,} columns."
        raise DataError(what, where=source, fix="Give each question a row, and all rows the same columns.")


def too_long(where: str = "") -> DataError:
    what = f"A cell is past the limit of {MAX_TEXT:,} characters."
    return DataError(what, where=where, fix="Shorten it, or look for a quote that is never closed.")


def too_deep(where: str = "") -> DataError:
    what = f"A value is nested past the limit of {MAX_DEPTH} levels."
    return DataError(what, where=where, fix="Flatten it.")


@dataclass(frozen=True)
class ReadOptions:
    """What a reader needs beside the bytes."""

    source: str
    settings: DatasetSettings
    known: Callable[[str], bool]
    """Whether a name means something as a column. It tells a header from a title, and rows from a wrapper."""
    has_settings: bool = True
    """False for a file of answers or scores, which the `dataset` section does not describe."""

    def within(self, source: str) -> "ReadOptions":
        """The options for a split, once it has been chosen."""
        return replace(self, source=source, settings=self.settings.model_copy(update={"split": None}))

    def at(self, line: int) -> str:
        return f"{self.source}, line {line}"


@dataclass(frozen=True, slots=True)
class RawRow:
    cells: dict[str, Any]
    number: int
    """The row, from 1; in a workbook, as the sheet numbers it."""
    line: int | None
    path: KeyPath = ()
    """Where the row is in a JSON or YAML file."""
    conversation: str | None = None
    """The conversation in whose list of turns the row stands."""

    @property
    def place(self) -> str:
        return f"line {self.line}" if self.line else f"row {self.number}"


@dataclass(frozen=True, slots=True)
class ParsedRow:
    raw: RawRow
    fields: dict[str, Any]
    """Only those that have a value."""
    extra: dict[str, Any]


@dataclass
class Table:
    source: str
    rows: list[RawRow] = field(default_factory=list)
    columns: dict[str, None] = field(default_factory=dict)
    """The names, in the order of their first use."""
    notes: list[str] = field(default_factory=list)
    header: list[str] = field(default_factory=list)
    """Of a CSV or a sheet: the name of the column at each position."""
    delimiter: str = ""
    sheet: str = ""
    last_row: int = 0
    """Of a sheet: the last row that holds anything."""
    in_lines: bool = False
    """Whether it is JSON with a row on each line."""
    opened: set[str] = field(default_factory=set)
    """The columns that are members of an object in the file."""

    def add(
        self,
        cells: object,
        *,
        line: int | None = None,
        number: int | None = None,
        path: KeyPath = (),
        conversation: str | None = None,
    ) -> None:
        """Take one row, unless it is wholly empty."""
        row = RawRow({}, number or len(self.rows) + 1, line, path, conversation)
        if not isinstance(cells, Mapping | None):
            fix = 'Write each row like {"user_input": "...", "reference": "..."}.'
            raise DataError("This row is not an object with named fields.", where=self.where(row), fix=fix)
        try:
            row.cells.update(json_value(cells or {}))
        except DataError as error:
            raise DataError(error.what, where=self.where(row), fix=error.fix) from None
        if not all(is_blank(value) or value == [] for value in row.cells.values()):
            self.rows.append(row)
            self.columns.update(dict.fromkeys(row.cells))
            check_rows(len(self.rows), self.source)
            check_columns(len(self.columns), self.source)

    def drop_totals(self, candidates: Iterable[RawRow]) -> None:
        """Leave out, with a note, those of these rows whose only text is a label such as `Average`."""
        totals = set()
        for row in candidates:
            texts = [cell for cell in row.cells.values() if isinstance(cell, str) and _WORD.search(cell)]
            if len(texts) == 1 and _TOTAL.fullmatch(texts[0]):
                totals.add(id(row))
                self.notes.append(f"{row.place.capitalize()} was left out as a total or a mean.")
        self.rows = [row for row in self.rows if id(row) not in totals]

    def where(self, row: RawRow, column: str | None = None) -> str:
        return f"{self.source}, {row.place}" + (f", column '{column}'" if column else "")

    def values(self, column: str) -> list[Any]:
        return [row.cells.get(column) for row in self.rows]

    def first(self, column: str) -> Any:
        """The column's first cell that holds anything, or None."""
        return next(filter(None, self.values(column)), None)


def quoted(names: Iterable[str], most: int = 20) -> str:
    """Names for a message."""
    shown = [f"'{name[:60]}'" for name in names]
    return listing(shown, most) if len(shown) > most else ", ".join(shown)


def choose(names: Iterable[str], setting: Literal["sheet", "split"], options: ReadOptions) -> str:
    """The one sheet or split that is meant."""
    wanted = getattr(options.settings, setting)
    choices = list(names)
    matches = [name for name in choices if wanted is None or name.casefold() == wanted.casefold()]
    if len(matches) == 1:
        return matches[0]
    what = f"There is no {setting} '{wanted}'." if wanted else "There are several sets of rows here."
    remedy = f"Set dataset.{setting} to" if options.has_settings else "Keep only"
    raise DataError(what, where=options.source, fix=f"{remedy} one of {quoted(choices)}.")


class Numeral(float):
    """A number that remembers how it was typed, since an answer of 1.10 is not 1.1."""

    def __init__(self, typed: str) -> None:
        self.typed = typed


def is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and (not value or value.isspace()))


def json_value(value: Any, depth: int = 0) -> Any:
    """The value with nothing in it that JSON cannot hold. NaN and its kin become None."""
    if isinstance(value, str):
        return _checked(str(value))  # NumPy has a subclass of its own
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, float):
        if math.isinf(value):
            return str(value)
        return None if math.isnan(value) else value
    if depth >= MAX_DEPTH:
        raise too_deep()
    if isinstance(value, list | tuple):
        return [json_value(item, depth + 1) for item in value]
    if isinstance(value, Mapping):
        return {_checked(str(key)): json_value(item, depth + 1) for key, item in value.items()}
    return json_value(_unwrapped(value), depth + 1)


def _checked(text: str) -> str:
    if len(text) > MAX_TEXT:
        raise too_long()
    # JavaScript's `slice` cuts an emoji in two, and no file or request can hold the half that is left.
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _unwrapped(value: Any) -> Any:
    """A plainer value for one of pandas, NumPy, pydantic or the standard library."""
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, datetime):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    for method in ("tolist", "model_dump"):
        if hasattr(value, method):
            return getattr(value, method)()
    return str(value)
