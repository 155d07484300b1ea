"""Where the rows are in nested data: a list, a map of columns, a wrapper, or the turns of conversations."""

from collections.abc import Callable, Iterator
from typing import Any

from ragas_action.dataset.aliases import fold, meaning
from ragas_action.dataset.table import Request, Table, choose
from ragas_action.errors import DataError
from ragas_action.safe_yaml import KeyPath

Lines = Callable[[KeyPath], int | None]
_CONVERSATION_NAMES = ("conversationgroupid", "conversationid", "id")


def add_rows(table: Table, data: Any, lines: Lines, request: Request) -> None:
    for path, cells in _rows(data, (), request):
        add_row(table, cells, path, lines)


def add_row(table: Table, cells: Any, path: KeyPath, lines: Lines) -> None:
    turns = cells.get("turns") if isinstance(cells, dict) else None
    if not (isinstance(turns, list) and turns and all(map(_has_question, turns))):
        table.add(cells, line=lines(path))
        return
    shared = {name: value for name, value in cells.items() if fold(str(name)) not in ("turns", "id")}
    names = {fold(str(name)): value for name, value in cells.items()}
    given = [names[name] for name in _CONVERSATION_NAMES if names.get(name) is not None]
    conversation = str(given[0]) if given else f"conversation {len(table.entries) + 1}"
    for index, turn in enumerate(turns):
        cells = shared | {"group": names.get("group", conversation)} | turn
        table.add(cells, line=lines((*path, "turns", index)), conversation=conversation)


def _has_question(value: Any) -> bool:
    return isinstance(value, dict) and any(meaning(str(name)) == "user_input" for name in value)


def _wraps_questions(data: dict[Any, Any]) -> bool:
    """A `prompt` or a `context` beside a list of questions describes the set, and is no row itself."""
    if any(fold(str(name)) in ("userinput", "question", "turns") for name in data):
        return False
    return any(isinstance(value, list) and value and _has_question(value[0]) for value in data.values())


def _rows(data: Any, path: KeyPath, request: Request) -> Iterator[tuple[KeyPath, Any]]:
    if isinstance(data, list):
        yield from (((*path, index), cells) for index, cells in enumerate(data))
    elif not isinstance(data, dict):
        yield path, data
    elif isinstance(data.get("columns"), list) and isinstance(data.get("data"), list):
        yield from _split_frame(data, path, request)
    elif _is_columns(data, request):
        yield from _from_columns(data, path, request)
    elif _is_row(data, request) and not _wraps_questions(data):
        yield path, data
    elif data and not request.settings.split and all(_is_row(cells, request) for cells in data.values()):
        by_position = list(data) == [str(index) for index in range(len(data))]  # pandas's index
        for key, cells in data.items():
            yield (*path, key), cells if by_position else {"id": key} | cells
    elif holders := _holders(data, request):
        key = choose(holders, "split", request)
        yield from _rows(data[key], (*path, key), request.within(request.source))
    elif not any(value == [] for value in data.values()):
        yield path, data


def _is_row(value: Any, request: Request) -> bool:
    """An object with a question, or with another known field, that is a plain value."""
    if not isinstance(value, dict):
        return False
    plain = [str(name) for name, cell in value.items() if not isinstance(cell, list | dict)]
    if any(meaning(name) == "user_input" for name in plain):
        return True
    if any(fold(str(name)) in ("userinput", "turns", "messages") for name in value):
        return not _is_columns(value, request)
    return any(request.known(name) and meaning(name) not in ("id", "tags", "group") for name in plain)


def _is_columns(data: dict[Any, Any], request: Request) -> bool:
    """Every value is a list, or (as pandas writes it) a map from the index, and the keys name columns."""
    shapes = {type(column) for column in data.values()}
    known = [column for name, column in data.items() if request.known(str(name))]
    if shapes not in ({list}, {dict}) or not known:
        return False
    if shapes == {dict}:
        return not any(request.known(str(key)) for key in known[0])
    # {"questions": [{"question": ...}]} is a wrapper, and {"turns": [{"role": ...}]} is one row.
    asked = [column for name, column in data.items() if meaning(str(name)) == "user_input"]
    return not any(isinstance(cell, dict) for column in asked or known[:1] for cell in column[:1])


def _holders(data: dict[Any, Any], request: Request, depth: int = 3) -> list[str]:
    """The keys under which there are rows; failing that, any list of objects."""
    lists = {key: value for key, value in data.items() if isinstance(value, list) and value}
    objects = [key for key, value in lists.items() if isinstance(value[0], dict)]
    sure = [key for key in objects if any(request.known(str(name)) and name != "id" for name in data[key][0])]
    deeper = [
        key
        for key, value in data.items()
        if depth
        and isinstance(value, dict)
        and (_is_columns(value, request) or _holders(value, request, depth - 1))
    ]
    return [key for key in sure or deeper or objects if isinstance(key, str)]


def _from_columns(data: dict[Any, Any], path: KeyPath, request: Request) -> Iterator[tuple[KeyPath, Any]]:
    lengths = {name: len(column) for name, column in data.items()}
    if len(set(lengths.values())) > 1:
        sizes = ", ".join(f"'{name}' has {length}" for name, length in list(lengths.items())[:20])
        fix = "Give every column one value for each row, with null for a blank."
        raise DataError(f"The columns differ in length: {sizes}.", where=request.source, fix=fix)
    lead = next((name for name in data if meaning(str(name)) == "user_input"), next(iter(data)))
    for key in data[lead] if isinstance(data[lead], dict) else range(lengths[lead]):
        cells = {
            name: column.get(key) if isinstance(column, dict) else column[key]
            for name, column in data.items()
        }
        yield (*path, lead, key), cells


def _split_frame(data: dict[Any, Any], path: KeyPath, request: Request) -> Iterator[tuple[KeyPath, Any]]:
    """pandas's `orient="split"`."""
    names = [str(name) for name in data["columns"]]
    for index, cells in enumerate(data["data"]):
        if isinstance(cells, list) and len(cells) != len(names):
            what = f"Row {index + 1} has {len(cells)} values for {len(names)} columns."
            raise DataError(what, where=request.source, fix="Give it one value for each column.")
        yield (
            (*path, "data", index),
            dict(zip(names, cells, strict=True)) if isinstance(cells, list) else cells,
        )
