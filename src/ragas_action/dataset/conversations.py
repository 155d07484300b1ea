"""Messages and tool calls, as ragas, OpenAI, LangChain and deepeval write them."""

import re
from typing import Any, Literal

from pydantic_core import to_json

from ragas_action.dataset.cells import CellContext, response, scalar, structure
from ragas_action.dataset.column_names import fold, meaning
from ragas_action.dataset.table import is_blank
from ragas_action.errors import DataError
from ragas_action.rows import Message, ToolCall

_ROLES: dict[str, Literal["human", "ai", "tool"]] = {
    "human": "human",
    "user": "human",
    "ai": "ai",
    "assistant": "ai",
    "model": "ai",
    "tool": "tool",
    "function": "tool",
}
_UNSAID = ("tool_use", "tool_call", "function_call", "thinking", "redacted_thinking", "reasoning")
_SIDES = {"user_input": "human", "response": "ai", "answer": "ai"}
_SPEAKER = re.compile(r"^[ \t]*+(user|human|assistant|ai|system):", re.IGNORECASE | re.MULTILINE)
_TOOL_NAMES = re.compile(r"\s*+[\w./-]++(?:\s*+[,;|\n]\s*+[\w./-]++)*+\s*+")
_ARGUMENTS = ("args", "arguments", "inputparameters", "parameters", "input")
_CONVERSATION = re.compile(r"""\s*\[\s*(\w*Message\(|\{.*?["'](content|role)["'])""", re.DOTALL)


def user_input(value: Any, context: CellContext) -> str | list[Message]:
    """A question, or a conversation."""
    if isinstance(value, str) and _CONVERSATION.match(value):
        value = structure(value)
    match value:
        case [_, *_] if all(map(_is_text_part, value)):
            return "\n".join(scalar(part["text"]) for part in value)
        case list() if any(isinstance(item, dict) for item in value):
            return messages(value, context, may_open_with_tool=False)
        case []:
            return ""
        case [text]:
            return scalar(text)
        case {"role": _} | {"parts": _}:
            return messages({"role": "user"} | value, context, may_open_with_tool=False)
        case dict() if [meaning(name) for name in value] == ["user_input"]:
            return user_input(_only(value), context)
        case dict():
            fix = f"Name the question's field: columns: {{user_input: {context.column}.FIELD}}."
            raise DataError("An object stands where the question is expected.", fix=fix)
    return scalar(value)


def _is_text_part(item: Any) -> bool:
    """Whether the item is a part of one message, as Bedrock and OpenAI write them."""
    if not isinstance(item, dict) or "role" in item:
        return False
    return "text" in item and item.get("type", "text") == "text"


def messages(value: Any, context: CellContext, *, may_open_with_tool: bool = True) -> list[Message]:
    """The cell's messages. An agent's own turns may open with the result of an earlier tool call."""
    turns: list[Message] = []
    for number, item in enumerate(_objects(value, "message"), 1):
        role = scalar(item.get("role") or item.get("type")).strip().casefold()
        if role in ("system", "developer"):
            context.notes.add(
                f"The system messages in '{context.column}' were left out: ragas has no such kind."
            )
            continue
        if role not in _ROLES:
            fix = "Give it a type (human, ai or tool) or a role (user, assistant or tool)."
            raise DataError(f"Message {number} does not say who wrote it.", fix=fix)
        if not item.keys() & {"content", "parts", "toolcalls"}:
            raise DataError(f"Message {number} has no content.", fix="Put its text under 'content'.")
        after_call = (turns[-1].type == "tool" or turns[-1].tool_calls) if turns else may_open_with_tool
        if _ROLES[role] == "tool" and not after_call:
            fix = "Put it after an AI message that has tool_calls, or after another tool message."
            raise DataError(f"Message {number} is a tool's result that follows no tool call.", fix=fix)
        turns.append(_message(_ROLES[role], item, context))
    return turns


def _message(kind: Literal["human", "ai", "tool"], item: dict[str, Any], context: CellContext) -> Message:
    content = item.get("content", item.get("parts"))
    calls = next((calls for name, calls in item.items() if calls and meaning(name) == "tool_calls"), None)
    if kind == "tool" and isinstance(content, dict | list):
        content = to_json(content).decode()
    elif isinstance(content, list):
        calls = calls or [part for part in content if _is_tool_use(part)]
        said = [part for part in content if not (isinstance(part, dict) and part.get("type") in _UNSAID)]
        content = "\n".join(response(part, context) for part in said)
    return Message(
        type=kind,
        content=response(content, context),
        tool_calls=tool_calls(calls, context) if calls else None,
    )


def _is_tool_use(part: Any) -> bool:
    return isinstance(part, dict) and part.get("type") == "tool_use"


def history(value: Any, context: CellContext) -> list[Message]:
    """Earlier turns: messages, pairs of a question and its answer, texts in turn, or a transcript."""
    if isinstance(value, str) and _SPEAKER.match(value):
        _, *parts = _SPEAKER.split(value)
        value = [[role, text.strip()] for role, text in zip(parts[::2], parts[1::2], strict=True)]
    items = _items(value)
    if all(isinstance(item, str) for item in items):
        items = [items[start : start + 2] for start in range(0, len(items), 2)]
    return messages([turn for item in items for turn in _exchange(item)], context, may_open_with_tool=False)


def _exchange(item: Any) -> list[Any]:
    """The messages in one item of a history."""
    if isinstance(item, dict) and not item.keys() & {"role", "type"}:
        sides = {_ROLES.get(fold(name)) or _SIDES.get(meaning(name) or ""): item[name] for name in item}
        turns = [{"role": role, "content": _only(sides[role])} for role in ("human", "ai") if role in sides]
        return turns or [item]
    if not isinstance(item, list) or len(item) > 2:
        return [item]
    if len(item) == 2 and str(item[0]).casefold() in (*_ROLES, "system"):
        return [{"role": item[0], "content": item[1]}]
    return [{"role": role, "content": text} for role, text in zip(("human", "ai"), item, strict=False)]


def _only(value: Any) -> Any:
    """The one member of an object such as Prompt flow's {"question": ...}. Any other value as it is."""
    return next(iter(value.values())) if isinstance(value, dict) and len(value) == 1 else value


def tool_calls(value: Any, context: CellContext) -> list[ToolCall]:
    """The calls that were made."""
    return [ToolCall(name=call.name, args=call.args or {}) for call in expected_calls(value, context)]


def expected_calls(value: Any, _: CellContext) -> list[ToolCall]:
    """The expected calls. One that gives no arguments, not even empty ones, accepts any."""
    if isinstance(value, str) and _TOOL_NAMES.fullmatch(value):
        value = re.findall(r"[\w./-]+", value)
    items = [{"name": item} if isinstance(item, str) else item for item in _items(value)]
    return [_tool_call(item, number) for number, item in enumerate(_objects(items, "tool call"), 1)]


def _tool_call(item: dict[str, Any], number: int) -> ToolCall:
    if isinstance(item.get("function"), dict):
        item = item["function"]
    args = structure(next((item[key] for key in _ARGUMENTS if not is_blank(item.get(key))), None))
    if not isinstance(item.get("name"), str) or not isinstance(args, dict | None):
        fix = 'Write it like {"name": "get_weather", "args": {"city": "Oslo"}}.'
        raise DataError(f"Tool call {number} lacks a name, or its arguments are not an object.", fix=fix)
    return ToolCall(name=item["name"], args=args)


def _items(value: Any) -> list[Any]:
    """The items of the list that a cell holds, or its one value."""
    value = structure(value)
    return value if isinstance(value, list) else [value]


def _objects(value: Any, noun: str) -> list[dict[str, Any]]:
    """A list of objects, each with its keys folded."""
    items = _items(value)
    if not all(isinstance(item, dict) for item in items):
        raise DataError(
            f"A {noun} is not an object.", fix=f"Give a JSON list with one object for each {noun}."
        )
    return [{fold(name): member for name, member in item.items()} for item in items]
