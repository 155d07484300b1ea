"""Where the rows are in nested data: a list, a map of columns, a wrapper, or lists inside lists."""

from collections.abc import Callable, Iterator
from typing import Any

from ragas_action.dataset.cells import CellContext, graded_ids
from ragas_action.dataset.column_names import fold, holder_meaning, meaning, member
from ragas_action.dataset.table import ReadOptions, Table, choose
from ragas_action.errors import DataError
from ragas_action.plumbing.safe_yaml import KeyPath

LineFinder = Callable[[KeyPath], int | None]
_Rows = Iterator[tuple[KeyPath, Any]]
_TURN_LISTS = ("turns", "conversationturns", "conversation", "dialog", "dialogue")
_QUESTION_LISTS = ("qas", "paragraphs", "questions")
_CONVERSATION_IDS = ("conversationgroupid", "conversationid", "evalid", "id")
_DEPTH = 3


def add_rows(table: Table, data: Any, lines: LineFinder, options: ReadOptions) -> None:
    """Add the rows of a whole document."""
    for path, cells in _rows(data, (), options):
        add_row(table, cells, path, lines)
    if isinstance(data, dict) and "defaultTest" in data:
        table.notes.append("'defaultTest' was not read. Give each test its own variables and assertions.")


def add_row(table: Table, cells: Any, path: KeyPath, lines: LineFinder, number: int | None = None) -> None:
    """An object that holds a list of questions gives a row for each, which takes its other columns too."""
    key = _list_of_rows(cells, _DEPTH)
    if key is None:
        table.add(cells, line=lines(path), number=number, path=path)
        return
    inner_rows = cells[key]
    shared = {name: cells[name] for name in cells if name != key and fold(str(name)) not in ("id", "evalid")}
    if fold(str(key)) not in _TURN_LISTS:
        for index, inner in enumerate(inner_rows):
            add_row(table, shared | inner, (*path, key, index), lines, number)
        return
    conversation = member(cells, _CONVERSATION_IDS)
    if conversation is not None:
        conversation = str(conversation)
    elif len(inner_rows) > 1:
        conversation = f"conversation {len(table.rows) + 1}"
    if conversation and not any(fold(str(name)) == "group" for name in shared):
        shared["group"] = conversation
    for index, turn in enumerate(inner_rows):
        place = (*path, key, index)
        table.add(shared | turn, line=lines(place), number=number, path=place, conversation=conversation)


def _list_of_rows(cells: Any, depth: int) -> Any:
    """The key of the one list of questions in an object, however deep in it they are."""
    if not depth or not isinstance(cells, dict):
        return None
    keys = [key for key, value in cells.items() if isinstance(value, list) and _holds_rows(key, value, depth)]
    if turns := [key for key in keys if fold(str(key)) in _TURN_LISTS]:
        return turns[0]
    if len(keys) != 1:
        return None
    # A row may hold a list of searches or of related questions, and is still one row.
    own = {holder_meaning(str(name)) or meaning(str(name)) for name in cells if name != keys[0]}
    is_another_field = meaning(str(keys[0])) not in (None, "user_input")
    return None if is_another_field or own & {"user_input", "messages", "response", "answer"} else keys[0]


def _holds_rows(key: Any, items: list[Any], depth: int) -> bool:
    if not items:
        return fold(str(key)) in _QUESTION_LISTS
    if not all(isinstance(item, dict) for item in items):
        return False
    return any(_has_question(item) or _list_of_rows(item, depth - 1) is not None for item in items)


def _has_question(value: Any) -> bool:
    return isinstance(value, dict) and any(holder_meaning(str(name)) == "user_input" for name in value)


def _wraps_questions(data: dict[Any, Any]) -> bool:
    """Whether the object only describes a list of questions, as with a `prompt` beside the list."""
    if any(fold(str(name)) in ("userinput", "question", *_TURN_LISTS) for name in data):
        return False
    return any(isinstance(value, list) and value and _has_question(value[0]) for value in data.values())


def _rows(data: Any, path: KeyPath, options: ReadOptions) -> _Rows:
    """Each row of a document and the path to it, by the first shape that fits."""
    if isinstance(data, list):
        yield from (((*path, index), cells) for index, cells in enumerate(data))
    elif not isinstance(data, dict):
        yield path, data
    elif isinstance(data.get("columns"), list) and isinstance(data.get("data"), list):
        yield from _split_frame(data, path, options)
    elif joined := _with_corpus(data):
        yield from _from_columns(joined, path, options)
    elif _is_columns(data, options):
        yield from _from_columns(data, path, options)
    elif _is_row(data, options) and not _wraps_questions(data):
        yield path, data
    elif data and not options.settings.split and all(_is_row(cells, options) for cells in data.values()):
        by_position = list(data) == [str(index) for index in range(len(data))]  # pandas's index
        for key, cells in data.items():
            yield (*path, key), cells if by_position else {"id": key} | cells
    elif holders := _holders(data, options):
        key = choose(holders, "split", options)
        yield from _rows(data[key], (*path, key), options.within(options.source))
    elif not any(value == [] for value in data.values()):
        yield path, data


def _is_row(value: Any, options: ReadOptions) -> bool:
    """An object with a question, or with another known field, that is a plain value."""
    if not isinstance(value, dict):
        return False
    plain = [str(name) for name, cell in value.items() if not isinstance(cell, list | dict)]
    members = [
        f"{name}.{member}"
        for name, cell in value.items()
        if isinstance(cell, dict)
        for member, inner in cell.items()
        if isinstance(inner, str)
    ]
    if any(meaning(name) == "user_input" for name in (*plain, *members)):
        return True
    if any(fold(str(name)) in ("userinput", "messages", "turns", "conversationturns") for name in value):
        return not _is_columns(value, options)
    return any(options.known(name) and meaning(name) not in ("id", "tags", "group") for name in plain)


def _is_columns(data: dict[Any, Any], options: ReadOptions) -> bool:
    """Every value is a list, or (as pandas writes it) a map from the index, and the keys name columns."""
    shapes = {type(column) for column in data.values()}
    known = [column for name, column in data.items() if options.known(str(name))]
    if shapes not in ({list}, {dict}) or not known:
        return False
    if shapes == {dict}:
        return not any(options.known(str(key)) for key in known[0])
    # {"questions": [{"question": ...}]} is a wrapper, and {"turns": [{"role": ...}]} is one row.
    asked = [column for name, column in data.items() if meaning(str(name)) == "user_input"]
    return not any(isinstance(cell, dict) for column in asked or known[:1] for cell in column[:1])


def _with_corpus(data: dict[Any, Any]) -> dict[Any, Any] | None:
    """Columns from maps of a question's id to its text and to its gold ids, and perhaps a corpus."""
    maps = {meaning(str(name)) or name: value for name, value in data.items() if isinstance(value, dict)}
    relevant = maps.get("relevant_docs") or maps.get("reference_context_ids")
    if not (relevant and "user_input" in maps):
        return None
    columns = {}
    for name, value in data.items():
        if isinstance(value, dict) and name != "corpus":
            column = "reference_context_ids" if value is relevant else name
            columns[column] = {key: value.get(key) for key in maps["user_input"]}
    if "corpus" in maps:
        passages = columns["reference_contexts"] = {}
        for key in maps["user_input"]:
            grades = graded_ids(relevant.get(key), CellContext(""))
            passages[key] = [maps["corpus"].get(name) for name, grade in grades.items() if grade > 0]
    return columns


def _holders(data: dict[Any, Any], options: ReadOptions, depth: int = _DEPTH) -> list[str]:
    """The keys under which there are rows; failing that, any list of objects."""
    sure, deeper, objects = [], [], []
    for key, value in data.items():
        if isinstance(value, list) and value and isinstance(first := value[0], dict):
            objects.append(key)
            has_fields = any(options.known(str(name)) and name != "id" for name in first)
            if has_fields or _list_of_rows(first, _DEPTH) is not None:
                sure.append(key)
        elif isinstance(value, dict) and depth:
            holds_rows = _is_columns(value, options) or _holders(value, options, depth - 1)
            if holds_rows:
                deeper.append(key)
    return [key for key in sure or deeper or objects if isinstance(key, str)]


def _from_columns(data: dict[Any, Any], path: KeyPath, options: ReadOptions) -> _Rows:
    lengths = {name: len(column) for name, column in data.items()}
    if len(set(lengths.values())) > 1:
        sizes = ", ".join(f"'{name}' has {length}" for name, length in list(lengths.items())[:20])
        fix = "Give every column one value for each row, with null for a blank."
        raise DataError(f"The columns differ in length: {sizes}.", where=options.source, fix=fix)
    lead = next((name for name in data if meaning(str(name)) == "user_input"), next(iter(data)))
    for key in data[lead] if isinstance(data[lead], dict) else range(lengths[lead]):
        cells = {
            name: column.get(key) if isinstance(column, dict) else column[key]
            for name, column in data.items()
        }
        yield (*path, lead, key), cells


def _split_frame(data: dict[Any, Any], path: KeyPath, options: ReadOptions) -> _Rows:
    """pandas's `orient="split"`."""
    names = [str(name) for name in data["columns"]]
    for index, cells in enumerate(data["data"]):
        if isinstance(cells, list) and len(cells) != len(names):
            what = f"Row {index + 1} has {len(cells)} values for {len(names)} columns."
            raise DataError(what, where=options.source, fix="Give it one value for each column.")
        row = dict(zip(names, cells, strict=True)) if isinstance(cells, list) else cells
        yield (*path, "data", index), row
