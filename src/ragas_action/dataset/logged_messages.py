"""The question in a logged input: text, an object of arguments, or chat messages in any vendor's form."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from ragas_action.dataset.cells import CellContext
from ragas_action.dataset.column_names import fold, looseness, meaning
from ragas_action.dataset.conversations import history
from ragas_action.dataset.table import MAX_TEXT
from ragas_action.errors import DataError
from ragas_action.text import printable

_ROLES = {"user": "user", "human": "user", "assistant": "assistant", "ai": "assistant", "model": "assistant"}
_ARGUMENTS = ("messages", "contents", "kwargs", "body", "payload", "vars")
_TEXTS = ("text", "content", "message", "q")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
# What a tracer writes in the place of text that it hides, such as OpenInference's __REDACTED__.
_PLACEHOLDER = re.compile(
    r"(?i)\*+|redacted[\w-]*|[_<\[][^<>]{0,40}(redacted|masked|truncated)[^<>]{0,60}[_>\]]"
)
_IDENTIFIER = re.compile(r"(?=.*[\d_@])[\w@.:+/-]+", re.ASCII)
_DEPTH = 10


class UserTurn(NamedTuple):
    question: str
    history: list[dict[str, str]]
    """The turns before it, as `{role, content}`."""


def user_turn_in(value: Any, *, is_record: bool = False, depth: int = _DEPTH) -> UserTurn | None:
    """The user's last turn, if any. In a whole log record, `message` is the logger's text."""
    value = _decoded(value)
    if not depth:
        return None
    if isinstance(value, str):
        return UserTurn(text, []) if (text := _clean(value)) and len(text) <= MAX_TEXT else None
    if isinstance(value, list):
        return _in_list(value, depth)
    if not isinstance(value, dict):
        return None
    if not is_record and _role(value):
        return _in_list([value], depth)
    for candidate in _candidates(value, _ARGUMENTS if is_record else _ARGUMENTS + _TEXTS):
        if found := user_turn_in(candidate, depth=depth - 1):
            return UserTurn(found.question, found.history or _history_beside(value))
    return None


def _candidates(holder: dict[str, Any], other_names: tuple[str, ...]) -> Iterator[Any]:
    """The members that may hold the question, the likeliest first, and last a function's arguments."""
    names = sorted((name for name in holder if meaning(name) == "user_input"), key=looseness)
    names += [name for wanted in other_names for name in holder if fold(name) == wanted]
    for name in names:
        # A web server logs `request` as a line of HTTP, and OpenTelemetry a log's own text as `body`.
        if not (fold(name) in ("request", "body") and isinstance(_decoded(holder[name]), str)):
            yield holder[name]
    match holder:
        case {"args": list(arguments), "kwargs": dict(named)}:
            yield arguments + [text for text in named.values() if isinstance(text, str)]
        case {"args": arguments}:
            yield arguments


def _among_arguments(arguments: list[Any], depth: int) -> UserTurn | None:
    """The question among arguments that have no names, as those of `f(user_id, question)`.

    It is the only one that is no id, or else the only one that asks, or else the only one of several words.
    """
    turns = filter(None, (user_turn_in(argument, depth=depth - 1) for argument in arguments))
    texts = {turn.question: turn for turn in turns if not _IDENTIFIER.fullmatch(turn.question)}
    asking = [text for text in texts if text.endswith(("?", "？", "؟"))]
    likely = asking or [text for text in texts if " " in text] or list(texts)
    if len(likely) > 1:
        raise DataError(
            "A traced function has several arguments that could be the question.",
            fix="Name the right one, like --columns user_input=input.args.1 for the second.",
        )
    return texts[likely[0]] if likely else None


def _history_beside(arguments: dict[str, Any]) -> list[dict[str, str]]:
    given = next((turns for name, turns in arguments.items() if meaning(name) == "history"), None) or []
    try:
        return _turns([turn.model_dump() for turn in history(given, CellContext("history"))])
    except DataError:
        return _turns(_decoded(given))


def _decoded(value: Any) -> Any:
    """The value of JSON that is written inside text, or None if it is cut off. Other values as they are."""
    if isinstance(value, str) and value.startswith(('{"', "{\n", "{}", "[", '"')):
        with suppress(ValueError, RecursionError):
            return _decoded(json.loads(value))
        if value.startswith(('{"', "[{")):  # cut off at the exporter's limit
            return None
    return None if value == "null" else value


def _clean(text: str) -> str:
    text = printable(_COLOUR.sub("", text).replace("\r\n", "\n")).strip()
    return "" if _PLACEHOLDER.fullmatch(text) else text


def _in_list(items: list[Any], depth: int) -> UserTurn | None:
    """Messages, whose last from the user is the question, or a function's arguments."""
    if not any(map(_role, items)):
        return _among_arguments(items, depth)
    turns = _turns(items)
    asked = [index for index, turn in enumerate(turns) if turn["role"] == "user"]
    return UserTurn(turns[asked[-1]]["content"], turns[: asked[-1]]) if asked else None


def _turns(items: Any) -> list[dict[str, str]]:
    """The user's and the assistant's messages. System prompts and tools are the application's own."""
    turns = [(_ROLES.get(_role(item)), _text(item)) for item in items] if isinstance(items, list) else []
    return [{"role": role, "content": text} for role, text in turns if role and text]


def _message(item: Any) -> dict[str, Any]:
    """The item as one object, also where LangChain writes a pair or nests it in `kwargs` or `data`."""
    if isinstance(item, list) and len(item) == 2 and isinstance(item[0], str):
        return {"role": item[0], "content": item[1]}
    if not isinstance(item, dict):
        return {}
    message = dict(item)
    if isinstance(path := item.get("id"), list) and path:  # such as ["langchain", "HumanMessage"]
        message["type"] = str(path[-1]).removesuffix("Message")
    for key in ("data", "kwargs"):
        if isinstance(item.get(key), dict):
            message |= item[key]
    return message


def _role(item: Any) -> str:
    message = _message(item)
    role = str(message.get("role") or message.get("type")).casefold()
    is_message = role in (*_ROLES, "system", "developer", "tool") and message.keys() & {"content", "parts"}
    return role if is_message else ""


def _text(item: Any) -> str:
    message = _message(item)
    content = message.get("content") or message.get("parts")
    texts = []
    for part in content if isinstance(content, list) else [content]:
        if isinstance(part, dict) and part.get("type", "text") in ("text", "input_text", "output_text"):
            part = part.get("text") or part.get("content")
        if isinstance(part, str):
            texts.append(part)
    return _clean("\n".join(texts))
