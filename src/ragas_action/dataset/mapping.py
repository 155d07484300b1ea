"""Where each field's values come from, and what the user's `columns` setting says of that.

The setting may run in either direction, and may have paths into nested cells.
"""

import json
import re
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any

from ragas_action.dataset.cells import structure
from ragas_action.dataset.column_names import FIELDS, fold, meaning
from ragas_action.dataset.json_path import follow, split_path
from ragas_action.dataset.table import RawRow, Table, is_blank, quoted
from ragas_action.errors import DataError, suggest

EXTRA = "extra"
"""Stands in the place of a field, for a column that is to feed none."""
_OLD_NAMES = {
    "question": "user_input",
    "answer": "response",
    "contexts": "retrieved_contexts",
    "groundtruth": "reference",
    "groundtruths": "reference",
}
_TARGETS = {fold(name): name for name in (*FIELDS, EXTRA)}
_PLAIN = re.compile(r"\w[\w .()/-]*")
"""What YAML takes without quotes."""


@dataclass(frozen=True)
class ColumnRef:
    """Where a field's values come from."""

    columns: tuple[str, ...]
    """More than one where rows spell the column differently."""
    steps: tuple[str, ...] = ()
    as_object: bool = False
    """The columns are the members of one object, as counts of tokens are."""

    @property
    def name(self) -> str:
        return ".".join((self.columns[0], *self.steps))

    def value(self, row: RawRow) -> Any:
        if self.as_object:
            return {
                name: row.cells[name] for name in self.columns if not is_blank(row.cells.get(name))
            } or None
        for column in self.columns:
            if not is_blank(value := row.cells.get(column)):
                return self._at_path(value) if self.steps else value
        return None

    def _at_path(self, cell: Any) -> Any:
        try:
            return follow(self.steps, cell, lambda inner: None if is_blank(inner) else structure(inner))
        except LookupError:
            return None


@dataclass
class Layout:
    """What each column of a table is taken for."""

    sources: dict[str, ColumnRef] = field(default_factory=dict)
    """Each field that the table has, and where."""
    extras: list[str] = field(default_factory=list)
    """The columns that the rows keep under their own names."""
    declared: set[str] = field(default_factory=set)
    """The columns that the user mapped to `extra`."""
    guessed: set[str] = field(default_factory=set)
    """The fields that a column such as `answer` was taken for, where it could as well hold another."""
    notes: list[str] = field(default_factory=list)

    @property
    def unused(self) -> list[str]:
        """The extra columns that feed no field, and of which the user has said nothing."""
        used = {column for ref in self.sources.values() for column in ref.columns}
        return [name for name in self.extras if name not in used and name not in self.declared]


def entry(left: str, right: str) -> str:
    """One entry of the setting as a user would type it, such as {reference: answer}, for a message."""
    sides = [
        side if _PLAIN.fullmatch(side) else json.dumps(side, ensure_ascii=False) for side in (left, right)
    ]
    return "{" + ": ".join(sides) + "}"


def mapped_columns(columns: dict[str, str]) -> set[str]:
    """The folded names of the columns that the setting may mean."""
    sides = [side for pair in columns.items() for side in pair]
    return {fold(name) for side in sides for name in (side, *split_path(side)[:1])}


def whole_columns(columns: dict[str, str]) -> set[str]:
    """The folded names of the object columns that must not be opened into their members.

    They are those that are mapped as they are, and one such as `vars` in which the question is mapped:
    it stays an extra column, which the application may read.
    """
    whole = set()
    for name, path in columns.items():
        if fold(path) in _TARGETS and fold(name) not in _TARGETS:
            name, path = path, name
        whole.add(fold(path))
        if meaning(name) == "user_input":
            whole.update(fold(holder) for holder in split_path(path)[:1] if not meaning(holder))
    return whole


def read_mapping(columns: dict[str, str], table: Table) -> Layout:
    """The layout as far as the user has set it."""
    layout = Layout()
    for left, right in columns.items():
        name, ref = _pair(left, right, table)
        if name == EXTRA:
            layout.declared.update(ref.columns)
        elif (first := layout.sources.setdefault(name, ref)) != ref:
            what = f"dataset.columns gives {name} two columns, {quoted([first.name, ref.name])}."
            raise DataError(what, where=table.source, fix="Keep one of them.")
    return layout


def _pair(left: str, right: str, table: Table) -> tuple[str, ColumnRef]:
    """The field and the column of one entry. Where both directions fit, the left side is the field."""
    readings = [
        (names[fold(side)], path)
        for names in (_TARGETS, _OLD_NAMES)
        for side, path in ((left, right), (right, left))
        if fold(side) in names
    ]
    for name, path in readings:
        if ref := _find(path, table):
            return name, ref
    if fold(left) not in _TARGETS and fold(right) not in _TARGETS:
        unknown = right if _find(left, table) else left
        if not readings or get_close_matches(unknown, FIELDS, cutoff=0.8):
            what = f"dataset.columns has '{left}: {right}', and neither side is a ragas field."
            raise DataError(what, where=table.source, fix=suggest(unknown, FIELDS))
    path = readings[0][1]
    near = get_close_matches(path, list(table.columns), n=1)
    fix = f"Did you mean '{near[0]}'?" if near else f"The columns are {quoted(table.columns)}."
    raise DataError(f"dataset.columns names '{path}', which the data lacks.", where=table.source, fix=fix)


def _find(path: str, table: Table) -> ColumnRef | None:
    if path in table.columns:
        return ColumnRef((path,))
    # The column may itself have a dot in its name, as `inputs.question` has.
    steps = split_path(path)
    splits = [(".".join(steps[:end]), steps[end:]) for end in range(len(steps), 0, -1)]
    for column, rest in [(path, []), *splits]:
        if found := tuple(name for name in table.columns if fold(name) == fold(column)):
            ref = ColumnRef(found, tuple(rest))
            return ref if not rest or any(_leads_somewhere(ref, row) for row in table.rows) else None
    return None


def _leads_somewhere(ref: ColumnRef, row: RawRow) -> bool:
    try:
        return ref.value(row) not in (None, [])
    except DataError:
        return False
