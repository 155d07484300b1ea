"""The `http` target: a running service."""

import json
import re
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Event, Thread
from typing import Any
from urllib.parse import quote

from urllib3.util import parse_url

from ragas_action.config.target import TargetSettings
from ragas_action.errors import ConfigError, suggest
from ragas_action.rows import ANSWER_FIELDS, Row
from ragas_action.target.http_client import Endpoint, NoReply, Received
from ragas_action.target.reply import Reply, request_for
from ragas_action.target.template import expand, fields_in, fill, fill_text, follow

_HEADER = re.compile(r"[\w!#$%&'*+.^`|~-]+: [ -~]*", re.ASCII)
_FEWEST_TO_GIVE_UP = 3


def prepare(settings: TargetSettings, root: Path, env: Mapping[str, str]) -> "Service":
    return Service(settings, env)


class Service:
    def __init__(self, settings: TargetSettings, env: Mapping[str, str]) -> None:
        assert settings.http
        self._settings, self._http = settings, settings.http
        self._url = _checked_url(expand(self._http.url, env, "target.http.url"))
        self._headers = {name: _header(name, value, env) for name, value in self._http.headers.items()}
        self._fields = fields_in([self._url, self._http.body])
        self._paths = {name: path for name in ANSWER_FIELDS if (path := getattr(self._http, name))}
        self._lost_in_a_row = 0

    def replies(self, rows: Sequence[Row], stop: Event) -> Iterator[Reply]:
        self._check_fields(rows)
        waiting = deque(rows)
        arrived: SimpleQueue[Reply | Exception] = SimpleQueue()
        for _ in range(min(self._settings.concurrency, len(rows))):
            Thread(target=self._work, args=(waiting, arrived, stop), daemon=True).start()
        owed = len(rows)
        while owed and not stop.is_set():
            with suppress(Empty):
                reply = arrived.get(timeout=0.05)
                if isinstance(reply, Exception):
                    raise reply
                owed -= 1
                yield reply

    def _check_fields(self, rows: Sequence[Row]) -> None:
        known = {"id", "user_input", "question", "tags", "group"}
        known.update(name for row in rows for name in request_for(row))
        if unknown := sorted(self._fields - known):
            what = f"The request uses {{{{{unknown[0]}}}}}, which is no field that a target is sent."
            raise ConfigError(what, where="target.http", fix=suggest(unknown[0], sorted(known)))

    def _work(self, waiting: deque[Row], arrived: SimpleQueue[Reply | Exception], stop: Event) -> None:
        endpoint = Endpoint(self._http.method, self._headers, self._settings.timeout, stop)
        with endpoint.session:
            while not stop.is_set():
                try:
                    row = waiting.popleft()
                except IndexError:
                    return
                try:
                    arrived.put(self._ask(endpoint, row))
                except Exception as bug:
                    arrived.put(bug)

    def _ask(self, endpoint: Endpoint, row: Row) -> Reply:
        if self._lost_in_a_row >= max(self._settings.concurrency, _FEWEST_TO_GIVE_UP):
            return Reply.failed(row.id, "the service had stopped answering, so the row was not sent")
        sent = request_for(row)
        fields = dict.fromkeys(self._fields) | {"question": sent.get("user_input")} | sent
        default = None if self._http.method == "GET" else sent
        body = default if self._http.body is None else fill(self._http.body, fields)
        try:
            received = endpoint.request(fill_text(self._url, fields, partial(quote, safe="")), body)
        except NoReply as lost:
            self._lost_in_a_row += 1
            return Reply.failed(row.id, lost.failure, lost.output)
        self._lost_in_a_row = self._lost_in_a_row + 1 if received.busy else 0
        return self._read(row, received)

    def _read(self, row: Row, received: Received) -> Reply:
        text = received.body.decode("utf-8-sig", errors="replace")
        if 300 <= received.status < 400:
            failure = f"the service redirects with HTTP {received.status}: put the new address in the config"
            return Reply.failed(row.id, failure, f"Location: {received.headers.get('Location')}")
        if received.status >= 400:
            return Reply.failed(row.id, f"the service answered HTTP {received.status}", text)
        try:
            reply = _parse(text, received.headers.get("Content-Type", ""))
        except (ValueError, RecursionError):
            return Reply.failed(row.id, "the service's reply is neither JSON nor plain text", text)
        record = (
            dict(reply) if isinstance(reply, dict) else {"response": reply} if isinstance(reply, str) else {}
        )
        for name, path in self._paths.items():
            try:
                record[name] = follow(path, reply)
            except LookupError:
                return Reply.failed(row.id, f"the reply has nothing at {path} (target.http.{name})", text)
        return Reply.of(row, record, received.seconds)


def _parse(text: str, content_type: str) -> Any:
    """Servers that set no type, such as Go's, send JSON as text/plain."""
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
