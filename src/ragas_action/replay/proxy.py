"""The HTTP server between the application and its models. It has a loopback port for each upstream."""

import asyncio
import time
from collections import Counter
from collections.abc import Mapping
from functools import partial

import aiohttp
from aiohttp import web

from ragas_action.redact import Redactor
from ragas_action.replay.attribution import Attribution, ModelCall
from ragas_action.replay.base_urls import Upstream
from ragas_action.replay.recordings import Recordings
from ragas_action.replay.request import ModelRequest, credentials_in
from ragas_action.replay.response import ModelResponse
from ragas_action.replay.upstream import UpstreamClient, end_to_end

_LOOPBACK = "127.0.0.1"
_MAX_KEPT_BYTES = 64 << 20
_SHORTEST_KEY = 12  # shorter ones are placeholders, such as "not-needed"


class Proxy:
    def __init__(self, env: Mapping[str, str], recordings: Recordings, *, waits: bool) -> None:
        """With `waits`, a replay takes as long as the call took."""
        self.attribution = Attribution()
        self.start_up_slots: list[str] = []
        """Of the calls that were made for no row."""
        self.counts: Counter[str] = Counter()
        """Of model calls: `replayed`, `live`, and among those `unreplayable`."""
        self.problems: dict[str, None] = {}
        """Sentences for the user."""
        self._recordings, self._waits = recordings, waits
        self._redact = Redactor(env)
        self._client = UpstreamClient(env)
        self._runners: list[web.ServerRunner] = []

    async def listen(self, upstream: Upstream) -> str:
        """The host and port whose requests go to `upstream`."""
        server = web.Server(
            partial(self._handle, upstream),
            handler_cancellation=True,
            access_log=None,
            max_field_size=1 << 16,
        )
        runner = web.ServerRunner(server, shutdown_timeout=0.1)
        self._runners.append(runner)
        await runner.setup()
        await web.TCPSite(runner, _LOOPBACK, 0, backlog=1024).start()
        return f"{_LOOPBACK}:{runner.addresses[0][1]}"

    async def close(self) -> None:
        for runner in self._runners:
            await runner.cleanup()
        await self._client.close()

    async def _handle(self, upstream: Upstream, request: web.BaseRequest) -> web.StreamResponse:
        credentials = credentials_in([*request.headers.items(), *request.query.items()])
        if refusal := self._refusal(upstream, request, credentials):
            return refusal
        target = request.raw_path
        if upstream.default_of and not target.startswith("/v1/"):
            target = f"/v1{target}"  # SDKs differ on whether their base URL holds it
        if request.headers.get("Expect", "").lower() == "100-continue":
            await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        content = await request.content.read()
        parsed = None
        if request.method == "POST":
            parsed = ModelRequest.parse(upstream.origin, target, request.headers.items(), content)
        relay = _Relay(request, upstream.origin, target, content)
        if not parsed:
            return await self._forward(relay)

        call = ModelCall(parsed)
        for_a_row = self.attribution.assign(call)
        if parsed.is_replayable and not self._holds_a_secret(content, credentials):
            call.lookup = self._recordings.look_up(parsed, for_a_row=for_a_row)
            if not for_a_row:
                self.start_up_slots.append(call.lookup.slot)
        self.counts["replayed" if call.is_replayed else "live"] += 1
        self.counts["unreplayable"] += not call.lookup
        try:
            if recorded := call.lookup and call.lookup.response:
                call.usage = recorded.usage
                if self._waits and for_a_row:
                    await asyncio.sleep(recorded.seconds)
                return web.Response(body=recorded.content, headers={"Content-Type": recorded.content_type})
            return await self._forward(relay)
        finally:
            if not call.is_replayed:
                self._record(call, relay, credentials)
            call.ended.set()

    def _refusal(
        self, upstream: Upstream, request: web.BaseRequest, credentials: list[str]
    ) -> web.Response | None:
        if not request.raw_path.startswith("/") or request.host.rpartition(":")[0] not in (
            _LOOPBACK,
            "localhost",
        ):
            return _error(400, "The replay proxy serves only the base URL that the application was given.")
        if "Upgrade" in request.headers and "websocket" in request.headers["Upgrade"].lower():
            return self._problem(501, "Replay cannot carry a WebSocket: turn `target.replay` off.")
        if upstream.default_of and not upstream.accepts(credentials):
            return self._problem(
                403,
                f"Replay sent nothing to {upstream.origin}, since the request's key is not of that provider: "
                f"set {upstream.default_of.variables[0]} to the address that the application should use.",
            )
        return None

    async def _forward(self, relay: "_Relay") -> web.StreamResponse:
        try:
            return await relay.through(self._client)
        except (aiohttp.ClientError, OSError, ValueError) as error:
            # The error's own words may quote a header or a web proxy's password, and a note may be public.
            cause = type(error).__name__
            self.problems[f"A model call could not reach the server at its base URL ({cause})."] = None
            return _error(502, f"The replay proxy could not reach {relay.origin} ({cause}).")

    def _record(self, call: ModelCall, relay: "_Relay", credentials: list[str]) -> None:
        response = None
        if relay.status == 200:
            response = ModelResponse.parse(
                call.request, relay.content_type, bytes(relay.received), relay.seconds
            )
            call.usage = response.usage
        if not call.lookup:
            return
        is_sound = response and response.is_whole and not relay.is_cut
        if response and is_sound and not self._holds_a_secret(response.content, credentials):
            self._recordings.keep(call.lookup, response)
        else:
            self._recordings.release(call.lookup)

    def _holds_a_secret(self, content: bytes, credentials: list[str]) -> bool:
        text = content.decode(errors="replace")
        return self._redact.in_answer(text) != text or any(
            key in text for key in credentials if len(key) >= _SHORTEST_KEY
        )

    def _problem(self, status: int, sentence: str) -> web.Response:
        self.problems[sentence] = None
        return _error(status, sentence)


class _Relay:
    """One request on its way upstream, whose reply is passed back piece by piece."""

    def __init__(self, request: web.BaseRequest, origin: str, target: str, content: bytes) -> None:
        self._request, self.origin, self._target, self._content = request, origin, target, content
        self.status, self.content_type, self.seconds = 0, "", 0.0
        self.received = bytearray()
        self.is_cut = False
        """The upstream broke off, or `received` is only the start of a huge reply."""

    async def through(self, client: UpstreamClient) -> web.StreamResponse:
        request, start = self._request, time.monotonic()
        async with await client.send(
            request.method, self.origin, self._target, request.headers, self._content
        ) as reply:
            self.status, self.content_type = reply.status, reply.headers.get("Content-Type", "")
            response = web.StreamResponse(status=reply.status, headers=end_to_end(reply.headers))
            if "Content-Encoding" not in reply.headers:
                response.content_length = reply.content_length
            if (location := reply.headers.get("Location", "")).startswith(f"{self.origin}/"):
                # Or the client would take it for another origin, and drop its key.
                response.headers["Location"] = f"http://{request.host}{location.removeprefix(self.origin)}"
            try:
                await response.prepare(request)
                async for piece in reply.content.iter_any():
                    self.seconds = time.monotonic() - start
                    self.is_cut |= len(self.received) > _MAX_KEPT_BYTES
                    self.received += b"" if self.is_cut else piece
                    await response.write(piece)
                await response.write_eof()
            except (aiohttp.ClientError, OSError) as error:
                self.is_cut |= isinstance(error, aiohttp.ClientPayloadError)
                if request.transport:
                    request.transport.close()  # so that the application sees it break off too
            return response


def _error(status: int, message: str) -> web.Response:
    return web.json_response({"error": {"type": "replay_proxy", "message": message}}, status=status)
