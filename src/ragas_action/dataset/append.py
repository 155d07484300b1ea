"""Puts rows after the last one of a file, in its own format, and leaves the rest of it as it is."""

import codecs
import json
import re
import textwrap
import zipfile
from itertools import takewhile
from pathlib import Path
from typing import Any

import yaml

from ragas_action.dataset.formats.json_yaml import json_members, yaml_members
from ragas_action.dataset.table import Table
from ragas_action.dataset.writers import Records, as_delimited, as_jsonl, as_yaml, fill_sheet
from ragas_action.errors import DataError
from ragas_action.plumbing.safe_yaml import KeyPath, load_yaml

# openpyxl would save a workbook without these, or without the results of its formulas.
_FRAGILE_PARTS = re.compile(r"xl/(charts|drawings/drawing|media|pivot|slicer|threadedComments|vbaProject)")
# Formulas, extensions, and a merged range of whole rows or columns, which would fill the memory.
_FRAGILE_CELLS = re.compile(rb'<(\w+:)?(f|extLst)[ >]|ref="[A-Z]+\d+:([A-Z]{3}\d|[A-Z]+\d{6})')


def cannot_append(table: Table, why: str) -> DataError:
    return DataError(
        f"Nothing was added, since {why}.",
        where=table.source,
        fix="`--dry-run` prints the new rows, for you to copy. Or keep the golden set as JSONL, "
        "which `ragas-action convert` writes.",
    )


def has_fixed_columns(table: Table, path: Path) -> bool:
    return bool(table.header) or path.suffix.lower() == ".parquet"


def write_with_rows(path: Path, table: Table, records: Records, draft: Path, encoding: str) -> None:
    """Write to `draft` the file at `path`, which was read as `table`, with the records after its rows."""
    if path.suffix.lower() == ".parquet":
        _extend_parquet(path, table, records, draft)
    elif table.sheet:
        _extend_workbook(path, table, records, draft)
    else:
        try:
            draft.write_bytes(_extended_text(path, table, records, encoding))
        except UnicodeError:
            raise cannot_append(table, f"a new question cannot be written in {encoding}") from None


def _extended_text(path: Path, table: Table, records: Records, encoding: str) -> bytes:
    data = path.read_bytes()
    if codecs.lookup(encoding).name == "utf-16":  # which would write this machine's byte order
        encoding = "utf-16-be" if data.startswith(codecs.BOM_UTF16_BE) else "utf-16-le"
    text = data.decode(encoding)
    if table.header:
        at, new = len(text), as_delimited(_in_order(records, table), table.delimiter)
    elif path.suffix.lower() in (".yaml", ".yml"):
        at, new = _yaml_insertion(text, table, records)
    else:
        at, new = _json_insertion(text, table, records)
    if at == len(text) and not text.endswith(("\n", "\r")):
        new = f"\n{new}"
    newline = "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"
    return (text[:at] + new.replace("\n", newline) + text[at:]).encode(encoding)


def _in_order(records: Records, table: Table) -> list[list[Any]]:
    return [[record.get(name) for name in table.header] for record in records]


def _wrapped(records: Records, inner: KeyPath) -> list[Any]:
    """Where rows stand in lists inside the items, such as `turns`, each new one gets an item of its own."""
    items: list[Any] = list(records)
    for step in reversed(inner):
        items = [[item] if isinstance(step, int) else {step: item} for item in items]
    return items


def _list_of_rows(table: Table) -> tuple[KeyPath, KeyPath]:
    """The path to the outermost list that holds the rows, and from one of its items to a row."""
    path = table.rows[-1].path
    outer = tuple(takewhile(lambda step: not isinstance(step, int), path))
    if outer == path:
        raise cannot_append(table, "the file's rows are not in a list")
    return outer, path[len(outer) + 1 :]


def _json_insertion(text: str, table: Table, records: Records) -> tuple[int, str]:
    """Where the new rows go, and their text, which is laid out as the last row is."""
    if table.in_lines:
        return len(text), as_jsonl(_wrapped(records, table.rows[-1].path))
    outer, inner = _list_of_rows(table)
    start = len(text) - len(text.lstrip("\ufeff \t\r\n"))
    for key in outer:
        start = json_members(text, start)[0][key]
    items, end = json_members(text, start)
    last_start, last_end = max(items.values()), len(text[:end].rstrip())
    gap = text[len(text[:last_start].rstrip()) : last_start].replace("\r", "")
    margin = gap.rpartition("\n")[2]
    deeper = re.search(r"\n([ \t]*)", text[last_start:last_end])
    indent = deeper[1].removeprefix(margin) if deeper else None
    dumped = [json.dumps(item, ensure_ascii=False, indent=indent) for item in _wrapped(records, inner)]
    return last_end, "".join(f",{gap}" + item.replace("\n", f"\n{margin}") for item in dumped)


def _yaml_insertion(text: str, table: Table, records: Records) -> tuple[int, str]:
    outer, inner = _list_of_rows(table)
    node: Any = load_yaml(text, table.source, DataError, keep_text=True).node
    for key in outer:
        node = yaml_members(node)[key]
    if not isinstance(node, yaml.SequenceNode) or node.flow_style:
        raise cannot_append(table, "the file's rows are not a list with a dash before each")
    lines = re.findall(r".*\n|.+", text)
    end = node.end_mark.line
    while end < len(lines) and lines[end - 1].lstrip().startswith("#"):  # these are about what follows
        end -= 1
    margin = " " * node.start_mark.column
    return sum(map(len, lines[:end])), textwrap.indent(as_yaml(_wrapped(records, inner)), margin)


def _extend_workbook(path: Path, table: Table, records: Records, draft: Path) -> None:
    import openpyxl

    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            is_sheet = name.startswith("xl/worksheets/")
            if _FRAGILE_PARTS.match(name) or (is_sheet and _FRAGILE_CELLS.search(archive.read(name))):
                why = "the workbook has formulas, charts or other parts that saving would lose"
                raise cannot_append(table, why)
    book = openpyxl.load_workbook(path, rich_text=True)
    sheet: Any = book[table.sheet]
    last_row = max([table.last_row, *(area.max_row for area in sheet.merged_cells.ranges)])
    fill_sheet(sheet, _in_order(records, table), last_row + 1)
    book.save(draft)


def _extend_parquet(path: Path, table: Table, records: Records, draft: Path) -> None:
    import pyarrow
    from pyarrow import parquet

    old = parquet.read_table(path)
    try:
        new = pyarrow.Table.from_pylist(list(records), schema=old.schema)
        parquet.write_table(pyarrow.concat_tables([old, new]), draft)
    except (pyarrow.ArrowException, TypeError):
        raise cannot_append(table, "the new rows do not fit the types of the file's columns") from None
