"""What an endpoint's complaint means for the request, the row or the run."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from ragas_action.errors import JudgeError, UserError
from ragas_action.judge.providers import Endpoint
from ragas_action.result.rows import State
from ragas_action.retry import retry_after

FILTERED = "The judge's content filter refused this row."
TOO_LONG = "This row does not fit the model's context window."
_FILTER = re.compile(r"content.?filter|content management policy|content.policy|ResponsibleAI|flagged", re.I)
_LENGTH = re.compile(
    r"context.(length|window|size)|(prompt|input) is too (long|large)|request too large|too many tokens"
    r"|input token count|maximum model length",
    re.I,
)
_CROWDED = "Context size has been exceeded"
"""llama.cpp's words when the requests in flight, together, fill the memory that its slots share."""
_OVERLOADED = (503, 529)
_QUOTA = re.compile(r"insufficient_quota|credit balance is too low|billing_hard_limit", re.I)
_BAD_KEY = re.compile(r"api.key.(not.valid|invalid)|(invalid|valid).api.key", re.I)


class Unscored(Exception):
    """One score cannot be had. The run goes on, and the gate accounts for it."""

    def __init__(self, state: State, cause: str) -> None:
        super().__init__(cause)
        self.state: State = state
        self.cause = cause


class Rejected(Exception):
    """The endpoint will not take the request as it was put."""

    def __init__(self, fault: "Fault") -> None:
        super().__init__(fault.summary)
        self.fault = fault


@dataclass(frozen=True)
class Fault:
    kind: Literal[
        "throttled",
        "overloaded",
        "passing",
        "timeout",
        "unreachable",
        "rejected",
        "filtered",
        "too_long",
        "cut_off",
        "unusable",
        "fatal",
    ]
    summary: str
    """In our own words, so that it can be stored and published."""
    message: str = ""
    """The server's words, which may quote the row."""
    param: str = ""
    status: int = 0
    wait: float | None = None

    @property
    def may_quote_a_row(self) -> bool:
        """All may but the complaints about the account, the model's name or the connection."""
        if self.kind == "unreachable" or self.status in (401, 402, 404, 429):
            return False
        return not (self.kind == "fatal" and self.status == 400)


def read_fault(status: int, headers: Mapping[str, str], text: str) -> Fault:
    message, param = _message(text)

    def fault(kind: Any) -> Fault:
        return Fault(kind, f"it answered HTTP {status}", message, param, status, retry_after(headers))

    if status == 401 or _QUOTA.search(text) or (status == 400 and _BAD_KEY.search(message)):
        return fault("fatal")
    if status in (400, 403, 422) and _FILTER.search(text):
        return fault("filtered")
    if status in _OVERLOADED or (status == 500 and _CROWDED in message):
        return fault("overloaded")
    if _LENGTH.search(text) and (status != 429 or "too large" in text):
        return fault("too_long")
    if status == 429:
        return fault("throttled")
    if status in (400, 413, 415, 422, 501) or (
        status == 500 and re.search("response_format|batch size", text)
    ):
        return fault("rejected")
    return fault("passing" if status >= 500 or status in (200, 408, 409) else "fatal")


def fatal_error(fault: Fault, endpoint: Endpoint, said: str) -> UserError:
    """The error that ends the run. `said` is as much of the server's message as is safe to show."""
    section = endpoint.section
    if fault.status in (401, 403) and not endpoint.key and not endpoint.login:
        return endpoint.missing_key()
    if fault.status in (402, 429) or _QUOTA.search(fault.message):
        fix = "Check the account's quota and billing, then run again. What was paid for is kept."
    elif fault.status in (401, 403) or _BAD_KEY.search(fault.message):
        fix = f"Check that {endpoint.key_env} holds a valid key that may use '{endpoint.model}'."
    elif fault.status == 404 or fault.kind == "rejected":
        fix = f"Check `{section}.model` ('{endpoint.model}') and `{section}.url`."
        if section == "embeddings":
            fix += " `embeddings: {provider: local}` needs no endpoint."
    elif fault.kind == "cut_off":
        fix = f"Use a `{section}.model` that answers in fewer tokens, or give the server a longer context."
    elif fault.kind == "unusable":
        fix = f"Use a `{section}.model` that can follow the instructions for JSON."
    elif fault.kind == "timeout":
        fix = f"Check the server, or raise `{section}.timeout`."
    else:
        fix = "Check that the server is up and can be reached from here"
        fix += f", and that `{section}.url` is right." if endpoint.settings.url else "."
    if fault.message and not said:
        fix += " The server's message may quote the application, so it takes `report.text: show` to see it."
    what = f"{endpoint.url} cannot be used: {fault.summary}" + (f' ("{said}").' if said else ".")
    return JudgeError(what, where=section, fix=fix)


def _message(text: str) -> tuple[str, str]:
    """The message and the parameter that it blames. Gemini wraps its error in an array."""
    try:
        body = json.loads(text)
    except (ValueError, RecursionError):
        return text, ""
    body = body[0] if isinstance(body, list) and body else body
    error = body.get("error") or body if isinstance(body, dict) else body
    if not isinstance(error, dict):
        return str(error), ""
    return str(error.get("message") or error.get("detail") or text), str(error.get("param") or "")
