"""Finds the judge's JSON in what it wrote."""

import re
from typing import Any

from pydantic import BaseModel, ValidationError

from ragas_action.embedded_json import objects_in

_THOUGHT = re.compile(
    r"\A(?:(?!```)[^{].*?)?</(?:think|thinking|thought|reasoning)>", re.DOTALL | re.IGNORECASE
)
_UNFINISHED_THOUGHT = re.compile(r"<(?:think|thinking|thought|reasoning)>", re.IGNORECASE)


class BadReply(Exception):
    """The reply cannot be scored. The message never quotes it."""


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
