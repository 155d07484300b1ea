"""Finds the judge's JSON in what it wrote."""

import re
from typing import Any

from pydantic import BaseModel, ValidationError

from ragas_action.judge.errors import Fault
from ragas_action.judge.request import JudgeRequest
from ragas_action.plumbing.embedded_json import objects_in

_THOUGHT = re.compile(
    r"\A(?:(?!```)[^{].*?)?</(?:think|thinking|thought|reasoning)>", re.DOTALL | re.IGNORECASE
)
_UNFINISHED_THOUGHT = re.compile(r"<(?:think|thinking|thought|reasoning)>", re.IGNORECASE)
_FILTERED = (
    *("content_filter", "refusal", "guardrail"),
    *("safety", "prohibited_content", "recitation", "blocklist", "spii", "model_armor"),  # Gemini's
)
"""How a `finish_reason` begins. Gemini adds its cause, as in `content_filter: PROHIBITED_CONTENT`."""


class BadReply(Fault):
    """The reply cannot be scored. The judge is told the `problem`, which never quotes the reply."""

    def __init__(self, problem: str) -> None:
        super().__init__("unusable", f"its reply was unusable each time, as {problem}")
        self.problem = problem


def read_choices(choices: list[Any], request: JudgeRequest) -> list[dict[str, Any]]:
    """The data of each usable choice. With none, the last one's fault is raised."""
    good, faults = [], []
    for choice in choices:
        try:
            data = read_reply(_content(choice), request.schema)
            request.check(data)
            good.append(data)
        except Fault as fault:
            faults.append(fault)
    if not good:
        raise faults[-1]
    return good


def _content(choice: Any) -> str:
    message = (choice.get("message") or {}) if isinstance(choice, dict) else None
    if not isinstance(message, dict):
        raise BadReply("it held no message")
    reason = str(choice.get("finish_reason")).lower()
    if reason.startswith(_FILTERED) or message.get("refusal"):
        raise Fault("filtered", "its content filter refused the prompt")
    if reason in ("length", "max_tokens", "model_length", "model_context_window_exceeded"):
        raise Fault("cut_off", "its reply was cut off, whatever `max_tokens` was")
    content = message.get("content") or ""
    if isinstance(content, list):
        content = "".join(str(part.get("text", "")) for part in content if isinstance(part, dict))
    # LM Studio may hold a model's thoughts to the schema, and leave the content empty.
    thought = str(message.get("reasoning_content") or message.get("reasoning") or "").strip()
    return str(content).strip() or (thought if thought.startswith("{") and thought.endswith("}") else "")


def read_reply(text: str, schema: type[BaseModel]) -> dict[str, Any]:
    """The one object of this schema, wherever it stands outside the model's thoughts."""
    try:
        return schema.model_validate_json(text).model_dump()
    except ValidationError:
        text = _THOUGHT.sub("", text.strip()).strip()
    if _UNFINISHED_THOUGHT.match(text):
        raise BadReply("it never left its think block")
    found = []
    for candidate in objects_in(text):
        try:
            found.append(schema.model_validate(candidate).model_dump())
        except ValidationError:
            continue
    if not found:
        raise BadReply("it held no JSON of the form that was asked for")
    if any(other != found[0] for other in found):
        raise BadReply("it held several answers that disagree")
    return found[0]
