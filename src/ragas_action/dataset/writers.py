"""Rows as the bytes of each format, and a new dataset file."""

import csv
import fcntl
import io
import json
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from ragas_action.errors import DataError
from ragas_action.text import guard_formula, printable

Records = Sequence[Mapping[str, Any]]


def write_dataset(path: Path, records: Records) -> None:
    """In the format of the path's ending. Writes the whole file or nothing."""
    check_writable(path)
    replace_file(path, _WRITERS[path.suffix.lower()](records))


def check_writable(path: Path) -> None:
    if path.suffix.lower() not in _WRITERS:
        fix = f"Give a name that ends in one of {', '.join(_WRITERS)}."
        raise DataError("This kind of file cannot be written.", where=str(path), fix=fix)


def replace_file(path: Path, content: bytes) -> None:
    """Write the whole file or nothing. The draft has one name, so the next write removes what a kill left."""
    real = path.resolve()
    draft = real.with_name(f".{real.name}.partial")
    try:
        real.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.unlink(missing_ok=True)
            draft.write_bytes(content)
            if real.exists():
                shutil.copymode(real, draft)
            draft.replace(real)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise _unwritable(path, error) from None


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Wait until no other process is changing the file. Its folder is locked, since the file is replaced."""
    folder = path.resolve().parent
    try:
        folder.mkdir(parents=True, exist_ok=True)
        handle = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(handle, fcntl.LOCK_EX)
            yield
        finally:
            os.close(handle)
    except OSError as error:
        raise _unwritable(path, error) from None


def _unwritable(path: Path, error: OSError) -> DataError:
    what = f"The file cannot be written: {error.strerror or error}."
    return DataError(what, where=str(path), fix="Check the path and its permissions.")


def as_jsonl(records: Records) -> str:
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def as_yaml(records: Records) -> str:
    return yaml.safe_dump(
        [dict(record) for record in records], sort_keys=False, allow_unicode=True, width=10_000
    )


def as_delimited(rows: Iterable[Iterable[Any]], delimiter: str) -> str:
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator="\n")
    writer.writerows([guard_formula(_cell(value)) for value in row] for row in rows)
    return text.getvalue()


def fill_sheet(sheet: Any, rows: Iterable[Iterable[Any]], first_row: int) -> None:
    for number, row in enumerate(rows, first_row):
        for column, value in enumerate(row, 1):
            if text := _cell(value):
                sheet.cell(number, column, text).data_type = "s"  # or openpyxl takes `=...` for a formula


def _cell(value: Any) -> str:
    if value is None or isinstance(value, str):
        return printable(value or "")
    return printable(json.dumps(value, ensure_ascii=False))


def _grid(records: Records) -> list[list[Any]]:
    names = list(dict.fromkeys(name for record in records for name in record))
    return [names, *([record.get(name) for name in names] for record in records)]


def _as_workbook(records: Records) -> bytes:
    import openpyxl

    book, data = openpyxl.Workbook(), io.BytesIO()
    fill_sheet(book.active, _grid(records), 1)
    book.save(data)
    return data.getvalue()


def _as_parquet(records: Records) -> bytes:
    import pyarrow
    from pyarrow import parquet

    data = io.BytesIO()
    parquet.write_table(
        pyarrow.table({name: cells for name, *cells in zip(*_grid(records), strict=True)}), data
    )
    return data.getvalue()


_WRITERS: dict[str, Callable[[Records], bytes]] = {
    ".jsonl": lambda records: as_jsonl(records).encode(),
    ".json": lambda records: f"{json.dumps(list(records), ensure_ascii=False, indent=2)}\n".encode(),
    ".yaml": lambda records: as_yaml(records).encode(),
    ".yml": lambda records: as_yaml(records).encode(),
    ".csv": lambda records: as_delimited(_grid(records), ",").encode(),
    ".tsv": lambda records: as_delimited(_grid(records), "\t").encode(),
    ".xlsx": _as_workbook,
    ".parquet": _as_parquet,
}
