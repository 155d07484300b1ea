"""Which column feeds which field. A reading that is not obvious is noted, and a real doubt is an error."""

from collections import defaultdict
from contextlib import suppress
from typing import Any, Literal

from ragas_action.dataset.cells import as_list
from ragas_action.dataset.column_names import (
    FIELDS,
    fold,
    has_any,
    holder_meaning,
    is_deepeval,
    looseness,
    meaning,
    words,
)
from ragas_action.dataset.extras import extra_columns, free_columns
from ragas_action.dataset.mapping import EXTRA, ColumnRef, Layout, entry, read_mapping
from ragas_action.dataset.parsing import is_readable
from ragas_action.dataset.table import Table, is_blank, quoted
from ragas_action.errors import DataError
from ragas_action.rows import ANSWER_FIELDS
from ragas_action.usage import TOKEN_COUNTS

Purpose = Literal["with_target", "without_target", "outputs"]
"""`outputs` is a file that the application or ragas wrote, in which `answer` is always the response."""
_Named = dict[str | None, list[str]]
"""The columns that the user has not mapped, by what their names mean."""

_ORDINARY_WORDS = ("history", "usage", "cost")
_PLACES = "start offset span page doc document chunk file source url title"
_LOG_COLUMNS = (
    "trace_id span_id run_type parent_run_id dotted_order parent_observation_id html_path "
    "latency latency_ms duration_ms"
)
# A golden set may have these too, but it then seldom calls its right answer `output`.
_LIKELY_LOG_COLUMNS = (
    "timestamp start_time session_id user_id request_id observations total_cost total_tokens"
)
_GENERATOR_COLUMNS = "evolution_type episode_done synthesizer_name"


def find_layout(table: Table, mapping: dict[str, str], purpose: Purpose) -> Layout:
    """Take the user's mapping, then the names that mean one thing, then those that depend on the others."""
    layout = read_mapping(mapping, table)
    named = _by_meaning(table, layout, purpose)
    for field in FIELDS:
        if named[field] and field not in layout.sources and field not in _ORDINARY_WORDS:
            layout.sources[field] = _surest(named[field], field, table)
    if named["answer"]:
        _place_answer(named, table, layout, purpose)
    elif purpose != "outputs":
        _place_solution(named[None], layout)
    if has_any(named["retrieved_contexts"], "contexts") and purpose != "outputs":
        _reconsider_contexts(table, layout)
    if named["context"]:
        _place_context(named["context"], table, layout, purpose)
    _place_ordinary_words(named, table, layout, purpose)
    layout.extras = extra_columns(table, layout)
    return layout


def _by_meaning(table: Table, layout: Layout, purpose: Purpose) -> _Named:
    named: _Named = defaultdict(list)
    for column in free_columns(table, layout):
        if column in layout.declared:
            continue
        field = meaning(column)
        if field == "reference" and _holds_excerpts(column, table):
            field = "reference_contexts"
            layout.notes.append(_guess(column, field, otherwise="reference"))
        named[field].append(column)
    # With no other question, `messages` is the conversation to score. `outputs.messages` is the agent's part.
    if not named["user_input"] and "user_input" not in layout.sources and purpose != "outputs":
        added = [name for name in named["messages"] if holder_meaning(name.rpartition(".")[0]) == "answer"]
        named["user_input"] = [name for name in named["messages"] if name not in added]
        named["messages"] = added
    return named


def _guess(column: str, field: str, otherwise: str) -> str:
    """The note on a reading that may be wrong, with the setting that gives the other one."""
    other = entry(column, EXTRA) if otherwise == EXTRA else entry(otherwise, column)
    return f"The column '{column}' was taken as the {field}. If it is not, set columns: {other}."


def _holds_excerpts(column: str, table: Table) -> bool:
    """Whether a column such as `references` lists texts with the place that each was taken from."""
    with suppress(DataError):
        match as_list(table.first(column)):
            case [dict() as first, *_] if not any("answer" in fold(name) for name in (column, *first)):
                return any(has_any(words(name), _PLACES) for name in first)
    return False


def _surest(columns: list[str], field: str, table: Table) -> ColumnRef:
    """The column with the surest name, and those that other rows have in its place.

    Two names that are equally sure are an error, if a row has different values under them.
    """
    best, *others = sorted(columns, key=looseness)
    chosen = [best]
    for other in others:
        pairs = _side_by_side(other, chosen, table)
        is_rival = looseness(other) == looseness(best)
        if is_rival and any(one != two and not is_blank(one) and not is_blank(two) for one, two in pairs):
            what = f"Both {quoted([best])} and {quoted([other])} could be the {field}."
            raise DataError(what, where=table.source, fix=f"Choose one: columns: {entry(field, best)}.")
        if is_rival or not pairs:
            chosen.append(other)
    return ColumnRef(tuple(chosen))


def _side_by_side(column: str, others: list[str], table: Table) -> list[tuple[Any, Any]]:
    """The two cells, wherever a row has both the column and one of the others."""
    rows = [row.cells for row in table.rows if column in row.cells]
    return [(cells[column], cells[other]) for cells in rows for other in others if other in cells]


def _place_answer(named: _Named, table: Table, layout: Layout, purpose: Purpose) -> None:
    """Take a column such as `answer` or `output` as the response or the reference."""
    sources, columns = layout.sources, named["answer"]
    response = sources.get("response")
    if "reference" in sources or purpose == "outputs":
        if not response:
            sources["response"] = _surest(columns, "response", table)
        elif not response.steps:  # Some rows may say `answer` where the others say `response`.
            apart = [name for name in columns if not _side_by_side(name, [response.name], table)]
            sources["response"] = ColumnRef((*response.columns, *apart))
        return
    ref = _surest(columns, "reference" if response else "response", table)
    is_output = fold(ref.name).startswith("output")
    if has_any(table.columns, _LOG_COLUMNS) or (is_output and has_any(table.columns, _LIKELY_LOG_COLUMNS)):
        sources.setdefault("response", ref)
        layout.notes.append(
            f"This file seems to be a log, so '{ref.name}' was not taken as the right answer. "
            f"If somebody has checked it, set columns: {entry('reference', ref.name)}."
        )
        return
    has_passages = named["context"] or "retrieved_contexts" in sources
    if response or not has_passages or _lists_right_answers(ref.name, table):
        field, otherwise = "reference", EXTRA if response else "response"
    elif purpose == "without_target":
        field, otherwise = "response", "reference"
    else:
        what = f"'{ref.name}' could be the right answer, or what the application once said."
        fix = f"Set columns: {entry('reference', ref.name)} for the first, or {entry('response', ref.name)}."
        raise DataError(what, where=table.source, fix=fix)
    sources[field] = ref
    layout.guessed.add(field)
    layout.notes.append(_guess(ref.name, field, otherwise))


def _lists_right_answers(column: str, table: Table) -> bool:
    """Whether the column has several answers for a question, or spans of the passage, as SQuAD does."""
    name = fold(column)
    lists = [cell for cell in table.values(column) if isinstance(cell, list) and cell]
    has_several = any(len(cell) > 1 and isinstance(cell[0], str) for cell in lists)
    has_spans = any(isinstance(cell[0], dict) and "text" in cell[0] for cell in lists)
    if name.startswith("answers"):
        return has_several or has_spans or has_any(table.columns, "answers.answer_start")
    return name.startswith("answer") and has_several


def _place_solution(columns: list[str], layout: Layout) -> None:
    """Take `target` or `solution` as the reference, where no other column could be."""
    found = [name for name in columns if fold(name) in ("target", "targets", "solution")]
    if found and "reference" not in layout.sources:
        layout.sources["reference"] = ColumnRef((found[0],))
        layout.notes.append(_guess(found[0], "reference", EXTRA))


def _reconsider_contexts(table: Table, layout: Layout) -> None:
    """Where there are no responses, `contexts` may be gold. It is so in a set that ragas generated."""
    sources = layout.sources
    column = sources["retrieved_contexts"].name
    if fold(column) != "contexts" or not _filled(sources["retrieved_contexts"], table):
        return
    if any(_filled(sources[field], table) for field in sources.keys() & {"response", "reference_contexts"}):
        return
    if has_any(table.columns, _GENERATOR_COLUMNS):
        sources["reference_contexts"] = sources.pop("retrieved_contexts")
        layout.notes.append(_guess(column, "reference_contexts", "retrieved_contexts"))
    else:
        layout.notes.append(_guess(column, "retrieved_contexts", "reference_contexts"))


def _filled(ref: ColumnRef, table: Table) -> list[Any]:
    """The column's values that are neither blank nor an empty list."""
    return [value for row in table.rows if (value := ref.value(row)) not in (None, [], "[]")]


def _place_context(columns: list[str], table: Table, layout: Layout, purpose: Purpose) -> None:
    """Take a column such as `context` as retrieved passages beside a response, and else as gold ones."""
    sources = layout.sources
    is_answered = purpose == "outputs" or "response" in sources
    if is_answered and "retrieved_contexts" not in sources and not is_deepeval(table.columns):
        field, other = "retrieved_contexts", "reference_contexts"
    else:
        field, other = "reference_contexts", "retrieved_contexts"
    if field in sources:
        return
    sources[field] = _surest(columns, field, table)
    is_certain = purpose == "outputs" or (other in sources and is_deepeval(table.columns))
    if not is_certain:
        layout.guessed.add(field)
        layout.notes.append(_guess(sources[field].name, field, EXTRA if other in sources else other))


def _place_ordinary_words(named: _Named, table: Table, layout: Layout, purpose: Purpose) -> None:
    """Take `history`, `usage` and `cost` as fields if their cells fit. They may be about the subject."""
    has_answers = purpose != "with_target" and any(field in layout.sources for field in ANSWER_FIELDS)
    counts = tuple(name for name in named[None] if fold(name) in TOKEN_COUNTS)
    for field in _ORDINARY_WORDS if has_answers else ["history"]:
        if field in layout.sources:
            continue
        if named[field]:
            ref = _surest(named[field], field, table)
        elif field == "usage" and counts:
            ref = ColumnRef(counts, as_object=True)
        else:
            continue
        values = _filled(ref, table)
        if not values or any(is_readable(field, value) for value in values):
            layout.sources[field] = ref
