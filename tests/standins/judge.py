"""An OpenAI-compatible endpoint on loopback, with set latency and capacity."""

import asyncio
import base64
import inspect
import json
import struct
import threading
import time

from aiohttp import web

from tests.standins.drafts import drafted
from tests.standins.verdicts import DIMENSIONS, reply_to, vector


def error(status, message, headers=None, **fields):
    return web.json_response({"error": {"message": message, **fields}}, status=status, headers=headers)


def prompt_of(body):
    return next(message["content"] for message in body["messages"] if message["role"] == "user")


def completion(body, contents, finish_reason="stop"):
    tokens_in, tokens_out = len(prompt_of(body)) // 4, sum(len(text or "") for text in contents) // 4
    choices = [
        {"index": index, "finish_reason": finish_reason, "message": {"role": "assistant", "content": text}}
        for index, text in enumerate(contents)
    ]
    usage = {
        "prompt_tokens": tokens_in,
        "completion_tokens": tokens_out,
        "total_tokens": tokens_in + tokens_out,
    }
    reply = {"id": "c", "object": "chat.completion", "created": 1, "model": body["model"]}
    return web.json_response(reply | {"choices": choices, "usage": usage})


def right_reply(body):
    prompt = prompt_of(body)
    return json.dumps(drafted(prompt) or reply_to(prompt))


def embedding_items(body, dimensions=DIMENSIONS):
    texts = [body["input"]] if isinstance(body["input"], str) else body["input"]
    packed = [vector(text, dimensions) for text in texts]
    if body.get("encoding_format") == "base64":
        vectors = [base64.b64encode(data).decode() for data in packed]
    else:
        vectors = [struct.unpack(f"<{dimensions}f", data) for data in packed]
    return [{"object": "embedding", "index": index, "embedding": data} for index, data in enumerate(vectors)]


class Judge:
    """`on_chat(body)` and `on_embed(body)` may return a response to send in place of the right one.

    Past `capacity` requests at once it answers 429, or with `queue` makes them wait.
    """

    def __init__(
        self,
        *,
        latency=0.0,
        capacity=None,
        queue=False,
        on_chat=None,
        on_embed=None,
        dimensions=DIMENSIONS,
        port=0,
        tls=None,
    ):
        self.latency, self.capacity, self.queue = latency, capacity, queue
        self.on_chat, self.on_embed = on_chat, on_embed
        self.dimensions, self.port, self.tls = dimensions, port, tls
        self.keep_bodies = True
        self.active = 0
        self.reset()

    def reset(self):
        self.chat_requests, self.embedding_requests, self.paths = [], [], []
        self.keys, self.headers = set(), {}
        self.throttled = self.peak = 0
        self.first = self.last = None

    @property
    def requests(self):
        return len(self.chat_requests) + len(self.embedding_requests)

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _start(self):
        app = web.Application(client_max_size=1 << 26)
        app.router.add_post("/{path:.*}", self._handle)
        self._slots = asyncio.Semaphore(self.capacity or 1 << 20)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.05)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self.port, backlog=2048, ssl_context=self.tls).start()
        self.port = self._runner.addresses[0][1]
        self.host = f"{'https' if self.tls else 'http'}://127.0.0.1:{self.port}"
        self.url = f"{self.host}/v1"

    async def _handle(self, request):
        self.first = self.first or time.monotonic()
        body = await request.json()
        self.headers = request.headers
        self.paths.append(request.path_qs)
        self.keys.add(request.headers.get("Authorization", "").removeprefix("Bearer "))
        if self._slots.locked() and not self.queue:
            self.throttled += 1
            return error(429, "Too many requests at once.", {"Retry-After": "1"}, code="rate_limit_exceeded")
        is_chat = request.path.endswith("/chat/completions")
        (self.chat_requests if is_chat else self.embedding_requests).append(
            body if self.keep_bodies else None
        )
        async with self._slots:
            self.active += 1
            self.peak = max(self.peak, self.active)
            try:
                return await self._serve(request, body, is_chat)
            finally:
                self.active -= 1
                self.last = time.monotonic()

    async def _serve(self, request, body, is_chat):
        if self.latency:
            await asyncio.sleep(self.latency)
        hook = self.on_chat if is_chat else self.on_embed
        response = hook(body) if hook else None
        if inspect.isawaitable(response):
            response = await response
        if isinstance(response, ConnectionError):
            request.transport.abort()
            return web.Response()
        if response is not None:
            return response
        if is_chat:
            return completion(body, [right_reply(body)] * body.get("n", 1))
        items = embedding_items(body, self.dimensions)
        usage = dict.fromkeys(("prompt_tokens", "total_tokens"), len(json.dumps(body["input"])) // 4)
        return web.json_response({"object": "list", "model": body["model"], "data": items, "usage": usage})
