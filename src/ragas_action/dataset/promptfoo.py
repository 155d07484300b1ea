"""What promptfoo's tests have beside columns: assertions, and cells that name a file."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ragas_action.dataset.column_names import meaning
from ragas_action.dataset.table import MAX_TEXT, RawRow, Table, is_blank, quoted, too_long
from ragas_action.errors import DataError

_FIELD_OF = {
    kind: field
    for field, kinds in {
        "reference": "equals similar factuality fact model-graded-factuality context-recall",
        "must_contain": "contains icontains contains-all icontains-all",
        "must_not_contain": "not-contains not-icontains not-contains-any not-icontains-any",
        "expect": "is-refusal not-is-refusal",
    }.items()
    for kind in kinds.split()
}
_IN_A_CSV = re.compile(r"__expected\d*")
# In a CSV an assertion is `TYPE: VALUE` or `TYPE(THRESHOLD): VALUE`, and any other text is the right answer.
_TYPED = re.compile(
    r"([a-z][a-z0-9-]*)(?:\([\d.]+\))?:(?!//)\s*(.*)|((?:not-)?(?:is|contains)-[a-z-]+)", re.DOTALL
)
_FILE = "file://"


def is_promptfoo(table: Table) -> bool:
    return any(name in ("assert", "vars") or _IN_A_CSV.fullmatch(name) for name in table.columns)


def read_assertions(table: Table, keep_whole: set[str]) -> None:
    """Turn them into the columns `assert.reference`, `assert.must_contain` and so on."""
    columns = [name for name in table.columns if _IN_A_CSV.fullmatch(name)]
    if any(isinstance(cell, list) for cell in table.values("assert")):
        columns.append("assert")
    columns = [name for name in columns if name.lstrip("_") not in keep_whole]
    ignored: dict[str, None] = {}
    for row in table.rows:
        match row.cells:
            case {"vars": _, "metadata": {"conversationId": conversation}} if conversation:
                row.cells["conversation_id"] = conversation
                table.columns["conversation_id"] = None
        for kind, value in _assertions([row.cells.pop(name, None) for name in columns]):
            field = _FIELD_OF.get(kind)
            if field is None or (field != "expect" and not _is_literal(value)):
                ignored[kind] = None
                continue
            name = f"assert.{field}"
            table.columns[name] = None
            if field == "expect":
                row.cells[name] = "refusal" if kind == "is-refusal" else "answer"
            else:
                row.cells.setdefault(name, []).extend(value if isinstance(value, list) else [value])
    for name in columns:
        del table.columns[name]
    if ignored:
        table.notes.append(f"These kinds of assertion were not read, and are not checked: {quoted(ignored)}.")


def _assertions(items: list[Any]) -> Iterator[tuple[str, Any]]:
    """The kind and the value of each assertion in these cells."""
    for item in items:
        if isinstance(item, list):
            yield from _assertions(item)
        elif isinstance(item, dict):
            kind = str(item.get("type")).strip().lower()
            if item.get("transform") or str(item.get("weight")) == "0":  # It does not check the answer.
                kind += " with a transform or no weight"
            yield kind, item.get("value")
        elif isinstance(item, str) and (typed := _TYPED.fullmatch(item.strip())):
            kind, value = typed[1] or typed[3], typed[2] or ""
            yield kind, _listed(value) if kind.endswith(("-all", "-any")) else value
        elif str(item).startswith(_FILE):
            yield "a script", item
        elif not is_blank(item):
            yield "equals", item


def _listed(text: str) -> list[str]:
    """The texts between commas. One that holds a comma has double quotes around it."""
    return next(csv.reader([text.replace("\n", " ")], skipinitialspace=True, escapechar="\\"), [])


def _is_literal(value: Any) -> bool:
    """Whether the value is the text itself, and no template, script or object."""
    if isinstance(value, list):
        return all(map(_is_literal, value))
    return not isinstance(value, dict | None) and "{{" not in str(value) and not str(value).startswith(_FILE)


def read_named_files(table: Table, folder: Path, root: Path) -> None:
    """A cell such as `file://times.md` stands for the text of that file, relative to `folder`."""
    texts: dict[str, str | None] = {}
    for column in filter(meaning, table.columns):
        for row in table.rows:
            cell = row.cells.get(column)
            if isinstance(cell, str) and cell.startswith(_FILE):
                if cell not in texts:
                    texts[cell] = _text(folder / cell.removeprefix(_FILE), (folder, root), table, row)
                row.cells[column] = texts[cell]
    if unread := [name for name, text in texts.items() if text is None]:
        table.notes.append(
            f"The cells that name {quoted(unread)} were left blank. "
            "Only .txt and .md files that exist inside the project are read."
        )


def _text(path: Path, roots: tuple[Path, ...], table: Table, row: RawRow) -> str | None:
    """The text of a .txt or .md file under `roots`, else None. It goes to the judge and the reports."""
    try:
        path = path.resolve()
        inside = any(path.is_relative_to(root.resolve()) for root in roots)
        if not (inside and path.suffix.lower() in (".txt", ".md") and path.is_file()):
            return None
        if path.stat().st_size > MAX_TEXT:
            raise too_long(table.where(row))
        return path.read_text("utf-8-sig").strip()
    except (OSError, ValueError):
        what = f"The file {quoted([path.name])} cannot be read as UTF-8 text."
        raise DataError(what, where=table.where(row), fix="Save it as UTF-8.") from None
