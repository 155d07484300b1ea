"""The body of a request to the judge, and how it is changed after a refusal or a bad reply.

A change counts for the rest of the run only once it has worked. A complaint about one row may name a
parameter by chance, and must not change how the other rows are judged.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from pydantic import BaseModel

from ragas_action.config.judge import JudgeSettings
from ragas_action.judge.errors import Fault
from ragas_action.judge.replies import BadReply
from ragas_action.judge.request import JudgeRequest
from ragas_action.usage import Tokens

_RAGAS_TOP_P = 0.1
_FORMATS = ("json_schema", "json_object")
_BLAME = {
    "prompt_cache_options": r"prompt_cache",
    "response_format": r"response.?format|json.?(schema|object|mode)|structured.output|grammar",
    "max_tokens": r"\bmax_tokens\b",
    "max_completion_tokens": r"\bmax_(completion_)?tokens\b",
    "top_p": r"\btop_?p\b",  # before temperature: where only one of the two is allowed, that one stays
    "temperature": r"\btemperature\b",
    "n": r"(?<![\w\\-])n\b|choices?\b|candidate",
}
"""The parameters that a request can do without, and how a server's message names each."""
_MOST_BAD_REPLIES = 3
_GROWTH, _MOST_TOKENS = 4, 16_384
"""A reply that is cut off is asked for again with a `max_tokens` so many times larger, up to this."""


@dataclass
class Parameters:
    """What the run has learnt of the server."""

    settings: JudgeSettings
    refused: set[str]
    """Names of parameters, and types of `response_format`."""
    max_tokens: int | None
    pays_for_cache: bool = False
    """A reply has shown tokens written to the prompt cache, as OpenAI's newer models do by default.

    That costs a quarter more than plain input, and the next prompt differs, so it never reads them.
    """


class Draft:
    """One request, with the changes that it has needed so far."""

    def __init__(self, learnt: Parameters, request: JudgeRequest, samples: int) -> None:
        self.request = request
        self._learnt, self._samples = learnt, samples
        self._suspects: set[str] = set()
        self._complaints: list[str] = []
        self._raised_max_tokens = 0
        self._drops_max_tokens = False
        self._sent: dict[str, Any] = {}
        self._sent_max_tokens: int | None = None

    def body(self) -> dict[str, Any]:
        """The body to send now. It uses what other requests have learnt while this one was waiting."""
        learnt, settings = self._learnt, self._learnt.settings
        left_out = learnt.refused | self._suspects
        form = next((form for form in _FORMATS if form not in left_out), None)
        self._sent_max_tokens = self._max_tokens()
        wanted = {
            "model": settings.model,
            "temperature": settings.temperature,
            "top_p": _RAGAS_TOP_P,
            "max_completion_tokens" if "max_tokens" in left_out else "max_tokens": self._sent_max_tokens,
            "n": self._samples if self._samples > 1 else None,
            "response_format": form and _response_format(form, self.request.schema),
            "prompt_cache_options": {"mode": "explicit"} if learnt.pays_for_cache else None,
        }
        self._sent = {
            key: value for key, value in wanted.items() if value is not None and key not in left_out
        }
        return self._sent | settings.extra_body | {"messages": self._messages()}

    def amend(self, fault: Fault, *, is_first: bool) -> bool:
        """Change the request so that it may avoid the fault. Return False if nothing is left to try.

        `is_first` says that the server has taken no request yet.
        """
        limit = self._sent_max_tokens
        if fault.kind == "rejected" and (suspect := self._suspect(fault, is_first)):
            self._suspects.add(suspect)
        elif fault.kind == "too_long" and limit:
            # vLLM counts `max_tokens` as part of the prompt. Without it, the server uses what is left.
            self._drops_max_tokens = True
        elif fault.kind == "cut_off" and not self._drops_max_tokens and (limit or 0) < _MOST_TOKENS:
            self._raised_max_tokens = min(limit * _GROWTH, _MOST_TOKENS) if limit else _MOST_TOKENS
        elif isinstance(fault, BadReply) and len(self._complaints) + 1 < _MOST_BAD_REPLIES:
            self._complaints.append(fault.problem)
        else:
            return False
        return True

    def learn_from(self, reply: Mapping[str, Any], tokens: Tokens) -> None:
        """The server has taken the body, so later requests leave out what this one had to."""
        self._learnt.refused |= self._suspects
        if len(reply["choices"]) < self._samples:
            self._learnt.refused.add("n")
        if tokens.cache_write:
            self._learnt.pays_for_cache = True

    def keep_max_tokens(self) -> None:
        """Give later requests the room that this reply needed, as a reasoning model needs it each time."""
        if self._raised_max_tokens and self._learnt.max_tokens:
            self._learnt.max_tokens = self._max_tokens()

    def _max_tokens(self) -> int | None:
        if self._drops_max_tokens:
            return None
        return max(self._learnt.max_tokens or 0, self._raised_max_tokens) or None

    def _suspect(self, fault: Fault, is_first: bool) -> str | None:
        """The parameter that the refusal names, or else one that servers often lack. None if neither."""
        sent = [key for key in _BLAME if key in self._sent and key not in self._learnt.settings.extra_body]
        named = [key for key in sent if re.search(_BLAME[key], fault.message, re.IGNORECASE)]
        if fault.param in sent and "top_p" not in named:
            named = [fault.param]
        often_lacking = ["prompt_cache_options", "n"]
        if is_first:  # afterwards, the server is known to take it
            often_lacking.append("response_format")
        key = next((key for key in (*named, *often_lacking) if key in sent), None)
        return self._sent[key]["type"] if key == "response_format" else key

    def _messages(self) -> list[dict[str, str]]:
        """The prompt unchanged, after a system message with any missing schema and the last complaint."""
        advice = []
        if "JSON Schema" not in self.request.prompt:
            advice.append(_schema_advice(self.request.schema))
        if self._complaints:
            complaint = self._complaints[-1]
            advice.append(f"An earlier reply was unusable, as {complaint}. Reply with one JSON object alone.")
        system = [{"role": "system", "content": "\n".join(advice)}] if advice else []
        return [*system, {"role": "user", "content": self.request.prompt}]


@cache
def _schema_advice(schema: type[BaseModel]) -> str:
    return f"Reply with JSON of this schema: {json.dumps(schema.model_json_schema())}"


@cache
def _response_format(form: str, schema: type[BaseModel]) -> dict[str, Any]:
    if form == "json_object":
        return {"type": form}
    described = schema.model_json_schema()
    for part in (described, *described.get("$defs", {}).values()):
        part["additionalProperties"] = False
    return {"type": form, form: {"name": schema.__name__, "schema": described, "strict": True}}
