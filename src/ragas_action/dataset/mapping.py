"""The user's `columns` setting: in either direction, with paths into nested cells."""

from dataclasses import dataclass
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
                return _follow(value, self.steps)
        return None


def _follow(value: Any, steps: tuple[str, ...]) -> Any:
    try:
        return follow(steps, value, lambda inner: None if is_blank(inner) else structure(inner))
    except LookupError:
        return None


def mapped_columns(columns: dict[str, str]) -> set[str]:
    """The folded names of the columns that the setting may mean."""
    sides = [side for pair in columns.items() for side in pair]
    return {fold(name) for side in sides for name in (side, *split_path(side)[:1])}


def whole_columns(columns: dict[str, str]) -> set[str]:
    """The folded names of the object columns that must not be opened into their members.

    They are those that are mapped as they are, and one such as `vars` in which the question is mapped:
    it stays an extra column, which the application may read.
    """
    pairs = [
        pair if fold(pair[1]) not in _TARGETS or fold(pair[0]) in _TARGETS else pair[::-1]
        for pair in columns.items()
    ]
    asked = [name for field, path in pairs if meaning(field) == "user_input" for name in split_path(path)[:1]]
    return {fold(path) for _, path in pairs} | {fold(name) for name in asked if not meaning(name)}


def read_mapping(columns: dict[str, str], table: Table) -> tuple[dict[str, ColumnRef], set[str]]:
    """The fields that the user mapped, and the columns that are to feed none."""
    sources: dict[str, ColumnRef] = {}
    extras: set[str] = set()
    for left, right in columns.items():
        field, ref = _pair(left, right, table)
        if field == EXTRA:
            extras.update(ref.columns)
        elif sources.setdefault(field, ref) != ref:
            what = f"dataset.columns gives {field} two columns, {quoted([sources[field].name, ref.name])}."
            raise DataError(what, where=table.source, fix="Keep one of them.")
    return sources, extras


def _pair(left: str, right: str, table: Table) -> tuple[str, ColumnRef]:
    """The field and the column of one entry. Where both directions fit, the left side is the field."""
    readings = [
        (field, path)
        for names in (_TARGETS, _OLD_NAMES)
        for name, path in ((left, right), (right, left))
        if (field := names.get(fold(name)))
    ]
    for field, path in readings:
        if ref := _find(path, table):
            return field, ref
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
