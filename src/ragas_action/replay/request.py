"""A request of the application to a model: what identifies it, and whether its reply can be replayed."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl, unquote

from ragas_action.plumbing.digest import digest

_MODEL_CALL = re.compile(
    r"[/:](?:(?P<generation>completions|responses|messages|chat|generate|(?:stream)?generateContent"
    r"|(?:stream)?rawPredict|converse|invoke(?:-with-response-stream)?)"
    r"|(?P<embedding>embeddings|embed|(?:batch)?embedContents?|predict)"
    r"|(?P<rerank>rerank)|(?P<count>count[-_]?tokens))/?$",
    re.IGNORECASE,
)
_MODEL_IN_PATH = re.compile(r"/(?:deployments|models?)/([^/]+?)(?::[A-Za-z]+$|/)")
_CREDENTIAL = re.compile(
    r"auth|cookie|secret|password|signature|(?:^|[-_]|api)(?:key|token|sig)$", re.IGNORECASE
)
_SCHEME = re.compile(r"^(?:bearer|basic|token|key|api-key)(?:\s+|$)", re.IGNORECASE)
_NO_EFFECT_ON_THE_REPLY = re.compile(
    r"host|connection|content-length|accept-(?:encoding|language)|transfer-encoding|sec-fetch-.*"
    # The SDK's name, version and time limit.
    r"|.*user-agent|x-stainless-.*|x-fern-.*|x-goog-api-client|x-client-(?:name|version)|x-server-timeout"
    r"|amz-sdk-.*|.*(?:request|correlation|trace|span)-?id|idempotency-key|traceparent|tracestate"
    r"|baggage|sentry-trace|langsmith-trace|newrelic|b3|x-b3-.*|x-datadog-.*"
)
_REMOTE_STATE = (
    *("previous_response_id", "conversation", "conversation_id", "background", "container", "mcp_servers"),
    *("web_search_options", "search_parameters", "data_sources", "connectors", "plugins", "cachedContent"),
)
_SEARCHING_MODEL = re.compile(r"-search-(?:preview|api)|-deep-research|(?:^|/)(?:sonar|compound)\b|:online")
_REMOTE_FILE = {"file_id", "file_url", "file_uri", "fileUri", "vector_store_ids"}
_TEXT_FIELDS = {
    "messages",
    "input",
    "prompt",
    "contents",
    "content",
    "query",
    "documents",
    "texts",
    "requests",
    "message",
    "chat_history",
    "instances",
    "inputText",
}
_SYSTEM_FIELDS = {"system", "instructions", "systemInstruction", "system_instruction", "preamble"}
_NOT_TEXT = ("role", "type", "id", "tool_call_id", "tool_use_id", "call_id")
_PARAMETER = re.compile(r"\w{1,40}", re.ASCII)
_SHORTEST_CALL_ID = 8
"""A shorter id is a counter, which is the same in every run."""


def credentials_in(fields: Iterable[tuple[str, str]]) -> list[str]:
    """The keys among headers or query parameters, without a scheme such as Bearer."""
    keys = (_SCHEME.sub("", value.strip()) for name, value in fields if _is_credential(name))
    return [key for key in keys if key]


def _is_credential(name: str) -> bool:
    return bool(_CREDENTIAL.search(name)) and name.lower() != "idempotency-key"


@dataclass(frozen=True)
class ModelRequest:
    """All of this is stored. An address or a header may hold a token, so only their digests are here."""

    address: str
    headers: str
    """The digest of the headers and query parameters that may change the reply."""
    model: str
    kind: str
    """`generation`, `embedding`, `rerank` or `count`."""
    body: dict[str, Any]
    key_sources: Sequence[str]
    """Where its API key came from, such as OPENAI_API_KEY. A rotated key has the same source."""

    @staticmethod
    def parse(
        url: str, headers: Iterable[tuple[str, str]], content: bytes, key_sources: Sequence[str]
    ) -> "ModelRequest | None":
        """None if this POST is no call of a model."""
        address, _, query = url.partition("?")
        if not (call := _MODEL_CALL.search(address)):
            return None
        try:
            body = _canonical(json.loads(content))
        except (ValueError, RecursionError):
            return None
        in_path = _MODEL_IN_PATH.search(address)
        if not isinstance(body, dict) or not (body.get("model") or in_path or "prompt" in body):
            return None
        model = str(body.get("model") or (unquote(in_path[1]) if in_path else ""))
        kind = str(call.lastgroup)
        if kind == "generation" and "embed" in model:  # Bedrock has one path for both
            kind = "embedding"
        named = [(name.lower(), value) for name, value in headers]
        options = [pair for pair in named if not _NO_EFFECT_ON_THE_REPLY.fullmatch(pair[0])]
        options = [pair for pair in [*options, *parse_qsl(query, True)] if not _is_credential(pair[0])]
        return ModelRequest(
            digest(address), digest(json.dumps(sorted(options))), model, kind, body, key_sources
        )

    @cached_property
    def key(self) -> str:
        """Equal for equal requests. Some clients invent the ids of tool calls, so those are numbered."""
        body = json.dumps(self.body)  # as ASCII, since half of a surrogate pair has no UTF-8
        for number, call_id in enumerate(dict.fromkeys(_call_ids(self.body))):
            body = body.replace(json.dumps(call_id), f"<call {number}>")
        return digest(self.address, self.headers, body, size=12)

    @property
    def is_embedding(self) -> bool:
        return self.kind == "embedding"

    @property
    def tier(self) -> str:
        return str(self.body.get("service_tier") or self.body.get("serviceTier") or "").lower()

    @cached_property
    def text(self) -> str:
        """All that the model is given to read."""
        return _text_in([value for name, value in self.body.items() if name in _TEXT_FIELDS | _SYSTEM_FIELDS])

    @cached_property
    def is_replayable(self) -> bool:
        """False if the reply rests on something that the request only names, and that may have changed."""
        tools = self.body.get("tools")
        inputs = [value for name, value in self.body.items() if name in _TEXT_FIELDS]
        return not (
            any(self.body.get(name) not in (None, False, []) for name in _REMOTE_STATE)
            or isinstance(self.body.get("prompt"), dict)
            or _SEARCHING_MODEL.search(self.model)
            or any(map(_is_hosted, tools if isinstance(tools, list) else ()))
            or any(_names_a_file(value) for _, value in _nested(inputs))
        )

    def outline(self) -> dict[str, str]:
        """The request's parts as text, under the names by which a report tells what changed."""
        parts = {"address": self.address, "headers": self.headers, "model": self.model}
        parts["API key"] = ", ".join(self.key_sources)
        system: list[Any] = []
        prompt: list[Any] = []
        for name, value in self.body.items():
            if name in _SYSTEM_FIELDS:
                system.append(value)
            elif name in _TEXT_FIELDS:
                for item in value if isinstance(value, list) else [value]:
                    if isinstance(item, dict) and item.get("role") in ("system", "developer"):
                        system.append(item)
                    else:
                        prompt.append(item)
            elif _PARAMETER.fullmatch(name):
                parts[name] = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        if self.is_embedding:
            return {f"embedding {name}": text for name, text in (parts | {"input": self.text}).items()}
        return parts | {"system prompt": _text_in(system), "prompt": _text_in(prompt)}


def _canonical(value: Any, name: str = "") -> Any:
    """Keys are sorted, but for a schema's properties, whose order is the order in which a model writes."""
    if isinstance(value, dict):
        return {
            key: _canonical(value[key], key) for key in (value if name == "properties" else sorted(value))
        }
    return [_canonical(item) for item in value] if isinstance(value, list) else value


def _nested(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Each value at any depth, with its key. The items of a list have the list's."""
    if isinstance(value, list):
        for item in value:
            yield from _nested(item, name)
        return
    yield name, value
    if isinstance(value, dict):
        for key, member in value.items():
            yield from _nested(member, key)


def _call_ids(body: dict[str, Any]) -> Iterator[str]:
    for name, value in _nested(body):
        match value:
            case {"id": str(call_id)} if len(call_id) >= _SHORTEST_CALL_ID:
                if name in ("tool_calls", "functionCall", "function_call") or value.get("type") == "tool_use":
                    yield call_id


def _text_in(values: list[Any]) -> str:
    return "\n".join(
        text for name, text in _nested(values) if isinstance(text, str) and name not in _NOT_TEXT
    )


def _is_hosted(tool: Any) -> bool:
    """Whether the provider runs it. The application runs a function itself, and sends the result."""
    if not isinstance(tool, dict):
        return True
    if "type" in tool:
        return tool["type"] not in ("function", "custom", None)
    return not tool.keys() & {"name", "functionDeclarations", "function_declarations"}


def _names_a_file(value: Any) -> bool:
    match value:
        case {"image_url": {"url": str(link)} | str(link)} | {"type": "url", "url": str(link)}:
            return not link.startswith("data:")
        case dict():
            return value.get("type") == "item_reference" or any(map(value.get, _REMOTE_FILE))
    return False
