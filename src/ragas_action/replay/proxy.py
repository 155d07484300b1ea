"""The HTTP server between the application and its models. It has a loopback port for each base URL."""

import asyncio
import json
import math
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from functools import partial

import aiohttp
from aiohttp import web
from yarl import URL

from ragas_action.redact import Redactor
from ragas_action.replay.attribution import Attribution
from ragas_action.replay.base_urls import BaseUrl
from ragas_action.replay.recordings import ModelCall, Recordings
from ragas_action.replay.request import ModelRequest, credentials_in
from ragas_action.replay.response import ModelResponse
from ragas_action.replay.upstream import LEFT_TO_THE_APPLICATION, Received, UpstreamClient, end_to_end

_LOOPBACK = "127.0.0.1"
_SHORTEST_KEY = 12  # shorter ones are placeholders, such as "not-needed"
_PIECES = 16
"""A reply that is replayed at its recorded pace comes in so many pieces, as a stream would."""
_SIGNED = (
    "Replay cannot carry a request that is signed for AWS, since the signature covers the address. "
    "Take its variable out of `target.replay`."
)
_GAVE_UP = "The application gave up on a model's reply sooner than the model gave it on the baseline."


class Proxy:
    def __init__(self, env: Mapping[str, str], recordings: Recordings, *, waits: bool) -> None:
        """With `waits`, every replay takes as long as the call took."""
        self.attribution = Attribution()
        self.start_up: list[ModelCall] = []
        """The calls that were made for no row."""
        self.counts: Counter[str] = Counter()
        """Of model calls: `replayed`, `live`, and among those `unreplayable`."""
        self.problems: dict[str, None] = {}
        """Sentences for the user."""
        self._env, self._recordings, self._waits = env, recordings, waits
        self._redact = Redactor(env)
        self._client = UpstreamClient(env)
        self._runners: list[web.ServerRunner] = []
        self._waited_for: set[str] = set()
        """The models for whose replies the application has shown that it waits long enough."""
        self._routes: dict[tuple[str, str], tuple[URL, Mapping[str, str]]] = {}
        """The URL at the proxy and the headers behind each pair of a request's digests."""

    async def listen(self, base: BaseUrl) -> str:
        """Open a port for the requests to a base URL, and return the URL that leads to it."""
        server = web.Server(
            partial(self._handle, base),
            handler_cancellation=True,
            access_log=None,
            max_field_size=1 << 16,
        )
        runner = web.ServerRunner(server, shutdown_timeout=0.1)
        self._runners.append(runner)
        await runner.setup()
        await web.TCPSite(runner, _LOOPBACK, 0, backlog=1024).start()
        return base.through(f"{_LOOPBACK}:{runner.addresses[0][1]}")

    async def close(self) -> None:
        for runner in self._runners:
            await runner.cleanup()
        await self._client.close()

    async def send_again(self, request: ModelRequest) -> ModelResponse | None:
        """The reply to a stored request, sent with the key that the application has used in this run.

        None if the application has sent nothing to that address with those headers, or if the call fails.
        """
        if not (route := self._routes.get((request.address, request.headers))):
            return None
        url, headers = route
        try:
            async with (
                aiohttp.ClientSession(skip_auto_headers=LEFT_TO_THE_APPLICATION) as session,
                session.post(url, data=json.dumps(request.body).encode(), headers=headers) as reply,
            ):
                received = Received(reply.status, reply.content_type, bytearray(await reply.read()))
        except (aiohttp.ClientError, OSError):
            return None
        response = ModelResponse.parse(request, "", received)
        return response if received.status == 200 and response.is_whole else None

    async def _handle(self, base: BaseUrl, request: web.BaseRequest) -> web.StreamResponse:
        credentials = credentials_in([*request.headers.items(), *request.query.items()])
        if refusal := self._refusal(base, request, credentials):
            return refusal
        if request.headers.get("Expect", "").lower() == "100-continue":
            await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        content, url = await request.content.read(), base.destination(request.raw_path)
        received = Received()
        public_url, sources = self._redact.in_answer(url), self._sources_of(credentials)
        parsed = ModelRequest.parse(public_url, request.headers.items(), content, sources)
        if not parsed or request.method != "POST":
            return await self._forward(request, url, content, received)

        here = URL(f"http://{request.host}{request.raw_path}", encoded=True)
        self._routes[parsed.address, parsed.headers] = here, end_to_end(request.headers)
        secrets = [key for key in credentials if len(key) >= _SHORTEST_KEY]
        secrets += [token for token in base.tokens if any(map(str.isdigit, token))]
        call = ModelCall(parsed)
        for_a_row = self.attribution.assign(call)
        if parsed.is_replayable and not self._holds_a_secret(content, secrets):
            self._recordings.look_up(call, for_a_row=for_a_row)
            if not (for_a_row or self._recordings.is_rerun):
                self.start_up.append(call)
        else:
            self.counts["unreplayable"] += 1
        self.counts["replayed" if call.recorded else "live"] += 1
        try:
            if call.recorded:
                return await self._replay(request, call, for_a_row=for_a_row)
            return await self._forward(request, url, content, received)
        finally:
            if received.status == 200:
                call.response = ModelResponse.parse(parsed, base.origin, received)
            self._settle(call, secrets)
            call.ended.set()

    def _refusal(
        self, base: BaseUrl, request: web.BaseRequest, credentials: list[str]
    ) -> web.Response | None:
        host, provider = request.host.rpartition(":")[0], base.default_of
        if not request.raw_path.startswith("/") or host not in (_LOOPBACK, "localhost"):
            return _error(400, "The replay proxy serves only the base URL that the application was given.")
        if "websocket" in request.headers.get("Upgrade", "").lower():
            return self._problem(501, "Replay cannot carry a WebSocket: turn `target.replay` off.")
        if request.headers.get("Authorization", "").startswith("AWS4-"):
            return self._problem(403, _SIGNED)
        if provider and not (credentials and all(map(provider.issued, credentials))):
            return self._problem(
                403,
                f"Replay sent nothing to {base.origin}, since the request's key is not of that provider: "
                f"set {provider.variables[0]} to the address that the application should use.",
            )
        return None

    def _sources_of(self, credentials: list[str]) -> list[str]:
        """The variables that hold these keys, and else what kind of key they are."""
        if not credentials:
            return ["none"]
        named = sorted(name for name, value in self._env.items() if value.strip() in credentials)
        return named or [
            "the application's own" if max(map(len, credentials)) >= _SHORTEST_KEY else "a placeholder"
        ]

    async def _forward(
        self, request: web.BaseRequest, url: str, content: bytes, received: Received
    ) -> web.StreamResponse:
        try:
            return await self._client.relay(request, URL(url, encoded=True), content, received)
        except (aiohttp.ClientError, OSError, ValueError) as error:
            # The error's own words may quote the URL, a header or a web proxy's password.
            cause = type(error).__name__
            return self._problem(502, f"A model call could not reach the server at its base URL ({cause}).")

    async def _replay(
        self, request: web.BaseRequest, call: ModelCall, *, for_a_row: bool
    ) -> web.StreamResponse:
        """Send the recorded reply, at its recorded pace until the application has waited for that model.

        An instant reply would meet any timeout, also one that the model never can.
        """
        recorded, model = call.recorded, call.request.model
        assert recorded
        headers = {"Content-Type": recorded.content_type}
        if not for_a_row or (model in self._waited_for and not self._waits):
            call.response = recorded
            return web.Response(body=recorded.content, headers=headers)
        try:
            await asyncio.sleep(recorded.first_seconds)
        except asyncio.CancelledError:
            self.problems[_GAVE_UP] = None
            raise
        call.response, response = recorded, web.StreamResponse(headers=headers)
        size = math.ceil(len(recorded.content) / _PIECES)
        with suppress(OSError):  # the application has hung up
            await response.prepare(request)
            for start in range(0, len(recorded.content), size):
                await asyncio.sleep((recorded.seconds - recorded.first_seconds) / _PIECES)
                await response.write(recorded.content[start : start + size])
            self._waited_for.add(model)
        return response

    def _settle(self, call: ModelCall, secrets: list[str]) -> None:
        """Keep a sound reply that came live. A call that failed gives its place to the next attempt."""
        response = call.response
        if not call.series or (call.recorded and response):
            return
        if response and response.is_whole and not self._holds_a_secret(response.content, secrets):
            self._recordings.keep(call, response)
        else:
            self._recordings.release(call)

    def _holds_a_secret(self, content: bytes, secrets: list[str]) -> bool:
        text = content.decode(errors="replace")
        return self._redact.in_answer(text) != text or any(secret in text for secret in secrets)

    def _problem(self, status: int, sentence: str) -> web.Response:
        self.problems[sentence] = None
        return _error(status, sentence)


def _error(status: int, message: str) -> web.Response:
    return web.json_response({"error": {"type": "replay_proxy", "message": message}}, status=status)
