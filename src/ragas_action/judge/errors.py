"""What an endpoint's error means for the request, the row or the run."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from pydantic_core import from_json

from ragas_action.errors import JudgeError, MissingKeyError, UserError
from ragas_action.judge.providers import Endpoint
from ragas_action.plumbing.retry import retry_after
from ragas_action.result.rows import State

FaultKind = Literal[
    # The request is sent again.
    "throttled", "overloaded", "transient", "timeout", "unreachable",
    # The request must change, or its row goes unscored.
    "rejected", "filtered", "too_long", "truncated", "cut_off", "unusable", "malformed",
    # The run ends.
    "bad_key", "no_sign_in", "no_quota", "daily_limit", "untrusted", "wrong_address",
]  # fmt: skip
ABOUT_THE_REQUEST = ("rejected", "filtered", "too_long", "truncated", "cut_off", "unusable", "malformed")

_FILTER = re.compile(r"content.?filter|content management policy|content.policy|ResponsibleAI|flagged", re.I)
_LENGTH = re.compile(
    r"context.(length|window|size)|(prompt|input) is too (long|large)|request too large|too many tokens"
    r"|input token count|maximum model length|tokens \+ `max_new_tokens`",
    re.I,
)
_CROWDED = "Context size has been exceeded"
"""llama.cpp's words when the requests in flight, together, fill the memory that its slots share."""
_QUOTA = re.compile(
    r"insufficient_quota|credit balance is too low|billing_hard_limit|enforced_spend_limit"
    r"|reached your specified (workspace )?API usage limits|budget has been exceeded",
    re.I,
)
_DAILY = re.compile(r"\((RPD|TPD)\)|(requests|tokens|models)[ _-]?per[ _-]?(model[ _-]?per[ _-]?)?day", re.I)
_BAD_KEY = re.compile(r"api.key.(not.valid|invalid|expired)|(invalid|valid).api.key", re.I)
_UNSUPPORTED = re.compile("response_format|batch size")
_USED_UP = {"no_quota": "quota or spending limit", "daily_limit": "limit per day"}
_FIXES: dict[FaultKind, str] = {
    "bad_key": "Check that {key_env} holds a valid key that may use '{model}'.",
    "no_quota": "Check the account's quota, spending limit and billing, then run again. {kept}",
    "throttled": "Check the account's rate limit, quota and billing, then run again. {kept}",
    "daily_limit": "Run again when the daily quota is renewed, or have the provider raise it. {kept}",
    "untrusted": "Check `{section}.url`. For a private certificate authority, set SSL_CERT_FILE, "
    "or for Bedrock AWS_CA_BUNDLE.",
    "truncated": "Give the model a longer context; for Ollama, set OLLAMA_CONTEXT_LENGTH on the server.",
    "cut_off": "Use a `{section}.model` that answers in fewer tokens, or give the server a longer context.",
    "unusable": "Use a `{section}.model` that can follow the instructions for JSON.",
    "timeout": "Check the server, or raise `{section}.timeout`.",
}


class Unscored(Exception):
    """One score cannot be had. The run goes on, and the gate accounts for it."""

    def __init__(self, state: State, cause: str) -> None:
        super().__init__(cause)
        self.state: State = state
        self.cause = cause


@dataclass(eq=False)
class Fault(Exception):
    """Why a request has no usable reply."""

    kind: FaultKind
    summary: str
    """In our own words, so that it can be stored and published."""
    message: str = ""
    """The server's words, which may quote the row whatever the status, or else the HTTP library's."""
    param: str = ""
    status: int = 0
    """Zero where no server answered."""
    wait: float | None = None

    def unscored(self, section: str) -> Unscored:
        if self.kind == "filtered":
            return Unscored("refused", "The judge's content filter refused this row.")
        if self.kind == "too_long":
            return Unscored("refused", "This row does not fit the model's context window.")
        advice = f" {_FIXES[self.kind]}" if self.kind == "truncated" else ""
        return Unscored("failed", f"The {section} failed: {self.summary}.{advice}")


def read_response(status: int, headers: Mapping[str, str], content: bytes, expect: str) -> dict[str, Any]:
    """The body of a good response, which holds the list `expect`. Raises Fault for any other."""
    try:
        body = from_json(content)
    except ValueError:
        body = None
    body = body[0] if isinstance(body, list) and body else body  # Gemini wraps its error in an array
    body = body if isinstance(body, dict) else {}
    items = body.get(expect) if isinstance(body.get(expect), list) else None
    error = body.get("error") or (items and isinstance(items[0], dict) and items[0].get("error"))
    if status < 300 and items and not error:
        return body
    text = content.decode(errors="replace")
    details = {"message": error} if error and not isinstance(error, dict) else error or body
    if details.get("code") == "json_validate_failed":
        # Groq's 400: the model ran, and its reply is withheld because it was cut off or is not JSON.
        is_cut_off = "max completion tokens reached" in text
        return {"choices": [{"finish_reason": "length" if is_cut_off else "stop"}]}
    if status < 300 and re.fullmatch(r"[45]\d\d", code := str(details.get("code"))):
        status = int(code)  # OpenRouter has sent its 200 before it hears from the model's host
    message = str(details.get("message") or details.get("detail") or text)
    if isinstance(metadata := details.get("metadata"), dict) and metadata.get("raw"):
        message += f": {metadata['raw']}"
    kind = _kind(status, text, message)
    if kind in _USED_UP:
        summary = f"the account's {_USED_UP[kind]} is used up (HTTP {status})"
    else:
        summary = f"its reply held no `{expect}`" if status < 300 else f"it answered HTTP {status}"
    raise Fault(kind, summary, message, str(details.get("param") or ""), status, retry_after(headers))


def _kind(status: int, text: str, message: str) -> FaultKind:
    """What an error means, by its status, its whole body and the message in it."""
    if status == 402 or _QUOTA.search(text):
        return "no_quota"
    if status == 401 or (status == 400 and _BAD_KEY.search(message)):
        return "bad_key"
    if status in (400, 403, 422) and _FILTER.search(text):
        return "filtered"
    if status in (503, 529) or (status == 500 and _CROWDED in message):
        return "overloaded"
    if _LENGTH.search(text) and (status != 429 or "too large" in text):
        return "too_long"
    if status == 429:
        return "daily_limit" if _DAILY.search(text) else "throttled"
    if status in (400, 413, 415, 422, 501) or (status == 500 and _UNSUPPORTED.search(text)):
        return "rejected"
    if status >= 500 or status < 300 or status in (408, 409, 424):
        return "transient"
    return "bad_key" if status == 403 else "wrong_address"


def fatal_error(fault: Fault, endpoint: Endpoint, said: str) -> UserError:
    """The error that ends the run. `said` is as much of the server's message as is safe to show."""
    section = endpoint.section
    what = f"{endpoint.place} cannot be used: {fault.summary}" + (f' ("{said}").' if said else ".")
    if fault.kind == "no_sign_in":
        return MissingKeyError(what, where=section, fix=endpoint.facts.sign_in)
    if fault.kind == "bad_key" and endpoint.facts.cloud:
        fix = f"Check that the sign-in has not expired, and that its role may use '{endpoint.model}'."
    elif fault.status in (401, 403) and not (endpoint.key or endpoint.login or endpoint.facts.cloud):
        return endpoint.missing_key()
    elif fault.kind in _FIXES:
        fix = _FIXES[fault.kind].format(**vars(endpoint), kept="What was paid for is kept.")
    elif fault.kind in ("wrong_address", "rejected"):
        where = "that the region offers it" if endpoint.facts.cloud else f"`{section}.url`"
        fix = f"Check `{section}.model` ('{endpoint.model}') and {where}."
        if section == "embeddings":
            fix += " `embeddings: {provider: local}` needs no endpoint."
    else:
        fix = "Check that the server is up and can be reached from here"
        fix += f", and that `{section}.url` is right." if endpoint.settings.url else "."
    if fault.message and not said:
        fix += " The server's message may quote the application, so it takes `report.text: show` to see it."
    return JudgeError(what, where=section, fix=fix)
