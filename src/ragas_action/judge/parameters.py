"""The parameters that a server takes, learnt from its refusals once for the run."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any

from pydantic import BaseModel

from ragas_action.config.judge import JudgeSettings
from ragas_action.judge.errors import Fault

RAGAS_TOP_P = 0.1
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


class RequestParameters:
    """A refusal counts for the run only once a request has succeeded without the parameter.

    A complaint about one row may name a parameter by chance, and must not change how the others are judged.
    """

    def __init__(self, settings: JudgeSettings) -> None:
        self._settings = settings
        self.refused: set[str] = set(settings.unsupported)
        """Names of parameters, and types of `response_format`."""
        self.pays_for_cache = False
        """A reply has shown tokens written to the prompt cache, as OpenAI's newer models do by default.

        That costs a quarter more than plain input, and the next prompt differs, so it never reads them.
        """

    def build(
        self, schema: type[BaseModel], samples: int, max_tokens: int | None, suspects: set[str]
    ) -> dict[str, Any]:
        left_out = self.refused | suspects
        form = next((form for form in _FORMATS if form not in left_out), None)
        wanted = {
            "model": self._settings.model,
            "temperature": self._settings.temperature,
            "top_p": RAGAS_TOP_P,
            "max_completion_tokens" if "max_tokens" in left_out else "max_tokens": max_tokens,
            "n": samples if samples > 1 else None,
            "response_format": form and _response_format(form, schema),
            "prompt_cache_options": {"mode": "explicit"} if self.pays_for_cache else None,
        }
        taken = {key: value for key, value in wanted.items() if value is not None and key not in left_out}
        return taken | self._settings.extra_body

    def suspect(self, fault: Fault, body: Mapping[str, Any], *, guess: bool) -> str | None:
        """The parameter to leave out after this refusal, if any. `guess` also tries `response_format`."""
        sent = [key for key in _BLAME if key in body and key not in self._settings.extra_body]
        named = [key for key in sent if re.search(_BLAME[key], fault.message, re.IGNORECASE)]
        if fault.param in sent and "top_p" not in named:
            named = [fault.param]
        guessable = ["prompt_cache_options", "n", *(["response_format"] if guess else [])]
        guessed = [key for key in guessable if key in sent]
        key = next(iter(named or guessed), None)
        return body[key]["type"] if key == "response_format" else key


@cache
def _response_format(form: str, schema: type[BaseModel]) -> dict[str, Any]:
    if form == "json_object":
        return {"type": form}
    described = schema.model_json_schema()
    for part in (described, *described.get("$defs", {}).values()):
        part["additionalProperties"] = False
    return {"type": form, form: {"name": schema.__name__, "schema": described, "strict": True}}
