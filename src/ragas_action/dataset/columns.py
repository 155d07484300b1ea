"""Which column feeds which field. A reading that is not obvious is noted, and a real doubt is an error."""

from contextlib import suppress
from dataclasses import dataclass, field
from string import digits
from typing import Any, Literal

from ragas_action.dataset.cells import CellContext, as_list, succeeds
from ragas_action.dataset.column_names import (
    FIELDS,
    REFERENCE_FIELDS,
    fold,
    holder_meaning,
    looseness,
    meaning,
    words,
)
from ragas_action.dataset.fields import parse_field
from ragas_action.dataset.mapping import ColumnRef, read_mapping
from ragas_action.dataset.origin import is_generated, is_production_output, lists_right_answers
from ragas_action.dataset.table import Table, is_blank, quoted
from ragas_action.errors import DataError
from ragas_action.rows import ANSWER_FIELDS
from ragas_action.usage import TOKEN_COUNTS

Purpose = Literal["with_target", "without_target", "outputs"]
"""`outputs` is a file that the application or ragas wrote, in which `answer` is always the response."""
_ORDINARY_WORDS = ("history", "usage", "cost")
_PLACE_WORDS = (
    "start",
    "offset",
    "span",
    "page",
    "doc",
    "document",
    "chunk",
    "file",
    "source",
    "url",
    "title",
)
_LAST_RESORT_REFERENCES = ("target", "targets", "solution")


@dataclass
class Layout:
    sources: dict[str, ColumnRef]
    """Each field that the table has, and where."""
    extras: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    guessed: set[str] = field(default_factory=set)
    """The fields that a column such as `answer` was taken for, where it could as well hold another."""
    deepeval: bool = False
    declared: set[str] = field(default_factory=set)
    """The columns that the user mapped to `extra`."""

    @property
    def unused(self) -> list[str]:
        """The extra columns of which the user has said nothing."""
        return [name for name in self.extras if name not in self.declared]


def find_layout(table: Table, mapping: dict[str, str], purpose: Purpose) -> Layout:
    sources, kept = read_mapping(mapping, table)
    layout = Layout(sources, deepeval=_is_deepeval(table), declared=kept)
    named: dict[str, list[str]] = {}
    for column in _unused(table, layout):
        if column not in kept and (meant := meaning(column)):
            if meant == "reference" and _holds_excerpts(column, table):
                meant = "reference_contexts"
                layout.notes.append(
                    f"The column '{column}' holds excerpts, not answers. "
                    f"If they are answers, set columns: {{reference: {column}}}."
                )
            named.setdefault(meant, []).append(column)
    if "messages" in named and "user_input" not in named | sources and purpose != "outputs":
        said = [name for name in named["messages"] if holder_meaning(name.rpartition(".")[0]) == "answer"]
        named |= {"user_input": [name for name in named["messages"] if name not in said], "messages": said}
    for name in FIELDS:
        if named.get(name) and name not in sources and name not in _ORDINARY_WORDS:
            sources[name] = _surest(named[name], name, table)
    if "answer" in named:
        _place_answer(named["answer"], "context" in named, table, layout, purpose)
    elif "reference" not in sources and purpose != "outputs":
        _place_last_resort([name for name in _unused(table, layout) if name not in kept], layout)
    if "contexts" in map(fold, named.get("retrieved_contexts", [])) and purpose != "outputs":
        _reconsider_contexts(table, layout)
    if "context" in named:
        _place_context(named["context"], table, layout, purpose)
    _place_ordinary_words(named, kept, table, layout, purpose)
    layout.extras = [
        name for name in _unused(table, layout) if name in kept or _may_stay(name, table, layout)
    ]
    return layout


def _unused(table: Table, layout: Layout) -> list[str]:
    sources = layout.sources
    used = {column for ref in sources.values() for column in ref.columns}
    # Passages that are objects may give their ids, and still their text.
    by_ids = {ref.columns[0] for name, ref in sources.items() if name.endswith("_ids") and ref.steps}
    used -= by_ids - {ref.columns[0] for name, ref in sources.items() if not name.endswith("_ids")}
    # An application may read these under the dataset's own names.
    for name in sources.keys() & {"history", "conversation_id"}:
        used -= set(sources[name].columns) - {name}
    # A path takes one part of a column. The rest stays, unless the part is a reference.
    partly = {ref.columns[0] for ref in sources.values() if ref.steps}
    secret = {sources[name].columns[0] for name in REFERENCE_FIELDS if name in sources}
    return [
        column
        for column in table.columns
        if column not in used or (column in partly - secret and not meaning(column))
    ]


def _holds_excerpts(column: str, table: Table) -> bool:
    """Whether a column such as `references` lists texts with the place that each was taken from."""
    cell = next(filter(None, table.values(column)), None)
    with suppress(DataError):
        cell = as_list(cell)
    if "answer" in fold(column) or not (isinstance(cell, list) and cell and isinstance(cell[0], dict)):
        return False
    names_a_place = any(word in _PLACE_WORDS for name in cell[0] for word in words(name))
    return names_a_place and not any("answer" in fold(name) for name in cell[0])


def _is_deepeval(table: Table) -> bool:
    names = set(map(fold, table.columns))
    inputs = names & {"input", "turns", "scenario"}
    return bool(inputs and names & {"actualoutput", "expectedoutput", "expectedoutcome", "retrievalcontext"})


def _surest(columns: list[str], name: str, table: Table) -> ColumnRef:
    """The column with the surest name, joined by those that fill only the rows it lacks."""
    best, *others = sorted(columns, key=looseness)
    chosen = [best]
    for other in others:
        shared = [
            (row, own) for row in table.rows if other in row.cells for own in chosen if own in row.cells
        ]
        rivals = looseness(other) == looseness(best)
        if rivals and any(_differ(row.cells[own], row.cells[other]) for row, own in shared):
            what = f"Both {quoted([best])} and {quoted([other])} could be the {name}."
            raise DataError(what, where=table.source, fix=f"Choose one: columns: {{{name}: {best}}}.")
        if not shared or rivals:
            chosen.append(other)
    return ColumnRef(tuple(chosen))


def _differ(one: Any, other: Any) -> bool:
    return not is_blank(one) and not is_blank(other) and bool(one != other)


def _place_answer(
    columns: list[str], has_context: bool, table: Table, layout: Layout, purpose: Purpose
) -> None:
    sources = layout.sources
    free = [name for name in ("response", "reference") if name not in sources]
    if not free or (purpose == "outputs" and "response" in sources):
        return _join_if_apart(columns, table, layout)
    ref = _surest(columns, free[0], table)
    if purpose == "outputs" or free == ["response"]:
        sources["response"] = ref
        return None
    if is_production_output(ref.name, table):
        sources.setdefault("response", ref)
        layout.notes.append(
            f"This file seems to be a log, so '{ref.name}' was not taken as the right answer. "
            f"If somebody has checked it, set columns: {{reference: {ref.name}}}."
        )
        return None
    has_passages = has_context or "retrieved_contexts" in sources
    was_said = len(free) == 2 and has_passages and not lists_right_answers(ref.name, table)
    if was_said and purpose == "with_target":
        raise DataError(
            f"'{ref.name}' could be the right answer, or what the application once said.",
            where=table.source,
            fix=f"Set columns: {{reference: {ref.name}}} for the first, or {{response: {ref.name}}}.",
        )
    taken, other = ("response", "reference") if was_said else ("reference", "response")
    sources[taken] = ref
    layout.guessed.add(taken)
    hint = f" If it is the {other}, set columns: {{{other}: {ref.name}}}." if other in free else ""
    layout.notes.append(f"The column '{ref.name}' was taken as the {taken}.{hint}")
    return None


def _join_if_apart(columns: list[str], table: Table, layout: Layout) -> None:
    """Add to the response's columns those, such as `answer`, that stand in for it in some rows."""
    ref = layout.sources["response"]
    apart = [
        name
        for name in columns
        if not any(name in row.cells and ref.columns[0] in row.cells for row in table.rows)
    ]
    if not ref.steps:
        layout.sources["response"] = ColumnRef((*ref.columns, *apart))


def _place_last_resort(columns: list[str], layout: Layout) -> None:
    if column := next((name for name in columns if fold(name) in _LAST_RESORT_REFERENCES), None):
        layout.sources["reference"] = ColumnRef((column,))
        layout.notes.append(
            f"The column '{column}' was taken as the reference. "
            f"If it is not, set columns: {{{column}: extra}}."
        )


def _reconsider_contexts(table: Table, layout: Layout) -> None:
    """Where there are no responses, take a generated set's `contexts` for its reference passages."""
    sources = layout.sources
    ref = sources["retrieved_contexts"]
    filled = {
        name
        for name, at in sources.items()
        if any(at.value(row) not in (None, "[]", []) for row in table.rows)
    }
    if (
        fold(ref.name) != "contexts"
        or "retrieved_contexts" not in filled
        or filled & {"response", "reference_contexts"}
    ):
        return
    taken, other = "retrieved_contexts", "reference_contexts"
    if is_generated(table):
        taken, other = other, taken
        sources[taken] = sources.pop(other)
    layout.notes.append(
        f"The column '{ref.name}' was taken as {taken}. If it is not, set columns: {{{other}: {ref.name}}}."
    )


def _place_context(columns: list[str], table: Table, layout: Layout, purpose: Purpose) -> None:
    """Take a column such as `context` as retrieved passages beside an answer, and else as gold ones."""
    sources = layout.sources
    answered = purpose == "outputs" or "response" in sources
    retrieved = answered and "retrieved_contexts" not in sources and not layout.deepeval
    taken, other = "retrieved_contexts", "reference_contexts"
    if not retrieved:
        taken, other = other, taken
    if taken in sources:
        return
    sources[taken] = ref = _surest(columns, taken, table)
    if not (layout.deepeval and other in sources) and purpose != "outputs":
        layout.guessed.add(taken)
        hint = f"{other}: {ref.name}" if other not in sources else f"{ref.name}: extra"
        layout.notes.append(
            f"The column '{ref.name}' was taken as {taken}. If it is not, set columns: {{{hint}}}."
        )


def _place_ordinary_words(
    named: dict[str, list[str]], kept: set[str], table: Table, layout: Layout, purpose: Purpose
) -> None:
    """Take `history`, `usage` and `cost` as fields if their cells fit. They may be about the subject."""
    has_answers = purpose != "with_target" and any(name in layout.sources for name in ANSWER_FIELDS)
    wanted = [
        name for name in (_ORDINARY_WORDS if has_answers else ["history"]) if name not in layout.sources
    ]
    found = {name: _surest(named[name], name, table) for name in wanted if name in named}
    counts = tuple(name for name in table.columns if fold(name) in TOKEN_COUNTS and name not in kept)
    if counts and "usage" in wanted:
        found.setdefault("usage", ColumnRef(counts, as_object=True))
    for name, ref in found.items():
        filled = [value for row in table.rows if (value := ref.value(row)) not in (None, [], "[]")]
        if not filled or any(succeeds(parse_field, name, value, CellContext(name)) for value in filled):
            layout.sources[name] = ref


def _may_stay(column: str, table: Table, layout: Layout) -> bool:
    """Whether a column that feeds no field may go to the target and the reports."""
    meant = meaning(column)
    numbered = meaning(column.rstrip(digits))
    if numbered in (*REFERENCE_FIELDS, "answer") or _repeats_reference(column, table, layout):
        layout.notes.append(
            f"The column '{column}' was left out, since it seems to hold a reference. "
            f"To keep it, set columns: {{{column}: extra}}."
        )
        return False
    if meant in layout.sources and column not in layout.sources[meant].columns:
        layout.notes.append(
            f"The column '{layout.sources[meant].name}' was taken as {meant}, not '{column}'."
        )
    return column not in FIELDS or (column in _ORDINARY_WORDS and column not in layout.sources)


def _repeats_reference(column: str, table: Table, layout: Layout) -> bool:
    if (ref := layout.sources.get("reference")) is None:
        return False
    pairs = [(row.cells.get(ref.columns[0]), row.cells.get(column)) for row in table.rows]
    repeats = [_holds(cell, reference) for reference, cell in pairs if reference and not is_blank(reference)]
    return sum(repeats) > len(repeats) / 2


def _holds(cell: Any, reference: Any) -> bool:
    if cell == reference:
        return True
    members = cell.values() if isinstance(cell, dict) else cell if isinstance(cell, list) else ()
    return any(_holds(member, reference) for member in members)
