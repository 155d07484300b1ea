"""The `http` target: a running service."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote
from uuid import uuid4

from urllib3.util import parse_url

from ragas_action.config.target import TargetSettings
from ragas_action.dataset.json_path import follow
from ragas_action.errors import ConfigError, suggest
from ragas_action.rows import ANSWER_FIELDS, Message, Row
from ragas_action.target.base import Payload, Target
from ragas_action.target.conversation import Transcript, chat_messages
from ragas_action.target.http_client import HttpClient, HttpResponse
from ragas_action.target.reply import CallFailed, Reply, read_answer
from ragas_action.target.stream import events_of, read_stream
from ragas_action.target.template import expand, fields_in, fill, fill_text
from ragas_action.usage import read_tokens

_HEADER = re.compile(r"[\w!#$%&'*+.^`|~-]+: [ -~]*", re.ASCII)
_CONVERSATION_FIELDS = {"history", "messages", "conversation_id"}
_FEWEST_TO_GIVE_UP = 3


class HttpTarget(Target):
    def __init__(self, settings: TargetSettings, root: Path, env: Mapping[str, str]) -> None:
        assert settings.http
        self._http = http = settings.http
        self._url = _checked_url(expand(http.url, env, "target.http.url"))
        headers = {name: _header(name, value, env) for name, value in http.headers.items()}
        self._client = HttpClient(http.method, headers, settings.timeout, env)
        self._fields = fields_in([self._url, http.body])
        self._known = {"id", "user_input", "question", "tags", "group", *_CONVERSATION_FIELDS}
        self._paths = {
            name: path for name in (*ANSWER_FIELDS, "usage", "cost") if (path := getattr(http, name))
        }
        self.concurrency = settings.concurrency
        self._lost_in_succession = 0
        self._most_lost = max(settings.concurrency, _FEWEST_TO_GIVE_UP)
        if (http.body is not None or http.method == "GET") and not self._fields & _CONVERSATION_FIELDS:
            self.history_note = (
                "Some rows follow earlier turns, which the service is not sent: "
                "use `{{history}}`, `{{messages}}` or `{{conversation_id}}` in `target.http.body`."
            )

    def expect(self, rows: Sequence[Row]) -> None:
        self._lost_in_succession = 0
        self._known.update(name for row in rows for name in Transcript([row]).payload(row))
        if unknown := sorted(self._fields - self._known):
            what = f"The request uses {{{{{unknown[0]}}}}}, which is no field that a target is sent."
            raise ConfigError(what, where="target.http", fix=suggest(unknown[0], sorted(self._known)))

    async def call(self, payload: Payload) -> Reply:
        if self._lost_in_succession >= self._most_lost:
            raise CallFailed("the service had stopped answering, so the row was not sent", attempts=1)
        fields = dict.fromkeys(self._fields) | _derived_fields(payload) | payload
        default = None if self._http.method == "GET" else payload
        body = default if self._http.body is None else fill(self._http.body, fields)
        try:
            response = await self._client.request(fill_text(self._url, fields, partial(quote, safe="")), body)
        except CallFailed:
            self._lost_in_succession += 1
            raise
        self._lost_in_succession = 0
        return Reply(payload["id"], read_answer(self._record_in(response), payload), response.seconds)

    async def stop(self, *, kill: bool = False) -> None:
        await self._client.close()

    def _record_in(self, response: HttpResponse) -> dict[str, Any]:
        status, text = response.status, response.body.decode("utf-8-sig", errors="replace")
        if 300 <= status < 400:
            failure = f"the service redirects with HTTP {status}: put the new address in the config"
            raise CallFailed(failure, f"Location: {response.headers.get('Location')}", attempts=1)
        if status >= 400:
            raise CallFailed(f"the service answered HTTP {status}", text)
        content_type = response.headers.get("Content-Type", "").lower()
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


def _derived_fields(payload: Payload) -> Payload:
    """What a template may name beside the row's own fields."""
    question = payload.get("user_input") or []
    turns = [{"type": "human", "content": question}] if isinstance(question, str) else question
    return {
        "question": payload.get("user_input"),
        "history": [],
        "messages": [*payload.get("history", ()), *chat_messages([Message(**turn) for turn in turns])],
        "conversation_id": str(uuid4()),
    }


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
    value = expand(template, env, where).strip()
    if not _HEADER.fullmatch(f"{name}: {value}"):
        raise ConfigError("No header can hold this.", where=where, fix="Use one line of ASCII text.")
    return value
