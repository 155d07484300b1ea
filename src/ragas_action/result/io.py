"""Reading and writing result.json."""

import os
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from ragas_action.errors import DataError
from ragas_action.result.models import Result
from ragas_action.result.rows import ScoredRow
from ragas_action.rows import Message

MAX_BYTES = 1 << 30


def dump_result(result: Result) -> bytes:
    return b"".join(_pieces(result))


def _pieces(result: Result) -> Iterator[bytes]:
    """The result as JSON with one row a line, so that a committed baseline has a readable diff."""
    if result.against:
        result = result.replace(against=result.against.replace(rows=_shortened(result.against.rows)))
    yield result.model_dump_json(exclude={"rows"}, indent=1).removesuffix("\n}").encode()
    yield b',\n "rows": ['
    as_json = TypeAdapter(ScoredRow).dump_json
    for place, row in enumerate(_shortened(result.rows)):
        yield b",\n" if place else b"\n"
        yield as_json(row, exclude_defaults=True)
    yield b"\n]}\n"


def _shortened(rows: list[ScoredRow]) -> list[ScoredRow]:
    """The rows with each turn of a conversation only once, where every later row would repeat it."""
    histories: dict[str | None, list[Message]] = {}
    shortened = []
    for row in rows:
        earlier, history = histories.get(row.conversation_id), row.sent_history
        if history:
            histories[row.conversation_id] = history
        if earlier and history and history[: len(earlier)] == earlier:
            row = row.replace(sent_history=history[len(earlier) :], turns_as_before=len(earlier))
        shortened.append(row)
    return shortened


def _with_whole_histories(result: Result) -> Result:
    """The result as it was before `_shortened`."""
    histories: dict[str | None, list[Message]] = {}
    for place, row in enumerate(result.rows):
        if row.turns_as_before:
            history = [*histories.get(row.conversation_id, ()), *(row.sent_history or ())]
            row = result.rows[place] = row.replace(sent_history=history, turns_as_before=0)
        if row.sent_history:
            histories[row.conversation_id] = row.sent_history
    return result.replace(against=_with_whole_histories(result.against)) if result.against else result


def parse_result(data: bytes, source: str) -> Result:
    try:
        return _with_whole_histories(Result.model_validate_json(data.removeprefix(BOM_UTF8)))
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
    if first["loc"] == ("format",):
        raise DataError("A later release wrote this result.", where=source, fix="Upgrade ragas-action.")
    at = ".".join(map(str, first["loc"]))
    raise DataError(
        f"This is not a result of ragas-action: {f'{at}: ' if at else ''}{first['msg']}.",
        where=source,
        fix="Give a result.json that `ragas-action run` wrote.",
    )


def is_result(path: Path) -> bool:
    """Whether a file is meant as a result, and not as a table of scores."""
    if path.suffix.lower() != ".json" or not path.is_file():
        return False
    with path.open("rb") as file:
        return re.search(rb'"(format"\s*:\s*\d|verdict"\s*:)', file.read(MAX_BYTES)) is not None


def read_result(path: Path) -> Result:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise DataError("The result is past the limit of 1 GiB.", where=str(path), fix="Use fewer rows.")
        return parse_result(path.read_bytes(), str(path))
    except OSError as error:
        fix = "Check the path; `ragas-action run` writes .ragas/out/result.json."
        raise DataError(f"The result cannot be read: {error.strerror}.", where=str(path), fix=fix) from None


def write_result(result: Result, path: Path) -> None:
    """Write the result whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    with partial.open("wb") as file:
        file.writelines(_pieces(result))
    partial.replace(path)
