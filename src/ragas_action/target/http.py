"""The `http` target: fills in the request to a running service, and finds the answer in its reply."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote
from uuid import uuid4

from urllib3.util import parse_url

from ragas_action.config.target import VARIABLE, TargetSettings
from ragas_action.dataset import sendable_columns
from ragas_action.dataset.json_path import follow
from ragas_action.errors import ConfigError, suggest
from ragas_action.rows import ANSWER_FIELDS, Row
from ragas_action.target.base import Payload, Target
from ragas_action.target.conversation import chat_messages, turns_of
from ragas_action.target.http_client import HttpClient
from ragas_action.target.reply import CallFailed, Reply, read_answer
from ragas_action.target.stream import events_of, read_stream
from ragas_action.usage import read_tokens

_FIELD = re.compile(r"\{\{\s*([^{}]*?[^{}\s])\s*\}\}")
_HEADER = re.compile(r"[\w!#$%&'*+.^`|~-]+: [ -~]*", re.ASCII)
_CONVERSATION_FIELDS = {"history", "messages", "conversation_id"}
_ROW_FIELDS = {"id", "user_input", "question", "tags", "group", *_CONVERSATION_FIELDS}


class HttpTarget(Target):
    def __init__(self, settings: TargetSettings, root: Path, env: Mapping[str, str]) -> None:
        assert settings.http
        self._http = http = settings.http
        self._url = _checked_url(_expand(http.url, env, "target.http.url"))
        headers = {name: _header(name, value, env) for name, value in http.headers.items()}
        self._client = HttpClient(http.method, headers, settings, env)
        self._fields = _fields_in([self._url, http.body])
        self._paths = {
            name: path for name in (*ANSWER_FIELDS, "usage", "cost") if (path := getattr(http, name))
        }
        self.concurrency = settings.concurrency
        if (http.body is not None or http.method == "GET") and not self._fields & _CONVERSATION_FIELDS:
            self.history_note = (
                "Some rows follow earlier turns, which the service is not sent: "
                "use `{{history}}`, `{{messages}}` or `{{conversation_id}}` in `target.http.body`."
            )

    def expect(self, rows: Sequence[Row]) -> None:
        self._client.lost_in_succession = 0
        known = _ROW_FIELDS.union(*map(sendable_columns, [*self.golden_set, *rows]))
        if unknown := sorted(self._fields - known):
            what = f"The request uses {{{{{unknown[0]}}}}}, which is no field that a target is sent."
            raise ConfigError(what, where="target.http", fix=suggest(unknown[0], sorted(known)))

    async def call(self, row: Row, payload: Payload) -> Reply:
        derived = {
            "question": payload.get("user_input"),
            "history": [],
            "messages": [*payload.get("history", ()), *chat_messages(turns_of(row.user_input))],
            "conversation_id": str(uuid4()),
        }
        fields = dict.fromkeys(self._fields) | derived | payload
        default = None if self._http.method == "GET" else payload
        body = default if self._http.body is None else _fill(self._http.body, fields)
        url = _fill_text(self._url, fields, partial(quote, safe=""))
        text, content_type, seconds = await self._client.request(url, body)
        return Reply(row.id, read_answer(self._record_in(text, content_type), payload), seconds)

    async def stop(self, *, kill: bool = False) -> None:
        await self._client.close()

    def _record_in(self, text: str, content_type: str) -> dict[str, Any]:
        if (events := events_of(text, content_type)) is not None:
            return read_stream(events, self._paths)
        try:
            reply = _parse(text, content_type)
        except (ValueError, RecursionError):
            raise CallFailed("the service's reply is neither JSON nor plain text", text) from None
        record = dict(reply) if isinstance(reply, dict) else {}
        if isinstance(reply, str):
            record["response"] = reply
        if tokens := read_tokens(reply):
            record["usage"] = tokens.usage.model_dump()
        for name, path in self._paths.items():
            try:
                record[name] = follow(path, reply)
            except LookupError:
                raise CallFailed(f"the reply has nothing at {path} (target.http.{name})", text) from None
        return record


def _parse(text: str, content_type: str) -> Any:
    """The reply as text or JSON. Servers that set no type, such as Go's, send JSON as text/plain."""
    if content_type.startswith("text/plain") and not text.lstrip().startswith("{"):
        return text
    return json.loads(text)


def _checked_url(url: str) -> str:
    with suppress(ValueError):
        parts = parse_url(url)
        if parts.scheme in ("http", "https") and parts.host and "{" not in url.split("/")[2].split("?")[0]:
            return url
    fix = "Write it as http://host:port/path. A {{field}} may stand in the path and the query only."
    raise ConfigError("This is not an HTTP address.", where="target.http.url", fix=fix)


def _header(name: str, template: str, env: Mapping[str, str]) -> str:
    where = f"target.http.headers.{name}"
    value = _expand(template, env, where).strip()
    if not _HEADER.fullmatch(f"{name}: {value}"):
        raise ConfigError("No header can hold this.", where=where, fix="Use one line of ASCII text.")
    return value


def _expand(text: str, env: Mapping[str, str], where: str) -> str:
    """The text with each `${VARIABLE}` replaced."""
    for name in VARIABLE.findall(text):
        if not env.get(name, "").strip():
            raise ConfigError(
                f"The variable {name} is not set, or holds the GitHub token, which no target is given.",
                where=where,
                fix=f"Set it: in a workflow, `env: {{{name}: ${{{{ secrets.{name} }}}}}}` on the step.",
            )
    return VARIABLE.sub(lambda match: env[match[1]].strip(), text)


def _fill_text(template: str, fields: Mapping[str, Any], escape: Callable[[str], str] = str) -> str:
    def as_text(match: re.Match[str]) -> str:
        value = fields[match[1]]
        return escape(value or "") if isinstance(value, str | None) else escape(json.dumps(value))

    return _FIELD.sub(as_text, template)


def _fill(template: Any, fields: Mapping[str, Any]) -> Any:
    """A string that is one `{{field}}` becomes that value, of whatever type; in others it becomes text."""
    if isinstance(template, dict):
        return {key: _fill(value, fields) for key, value in template.items()}
    if isinstance(template, list):
        return [_fill(value, fields) for value in template]
    if not isinstance(template, str):
        return template
    whole = _FIELD.fullmatch(template)
    return fields[whole[1]] if whole else _fill_text(template, fields)


def _fields_in(template: Any) -> set[str]:
    """The names of the fields that filling the template asks for."""
    asked: defaultdict[str, str] = defaultdict(str)
    _fill(template, asked)
    return set(asked)
