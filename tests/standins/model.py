"""The application's model, on loopback: it speaks OpenAI's and Anthropic's protocols, and it samples."""

import asyncio
import json
import threading
from contextlib import contextmanager
from itertools import count
from types import SimpleNamespace

from aiohttp import web


def last_message(body):
    content = (body.get("messages") or [{"content": body.get("input")}])[-1]["content"]
    return content if isinstance(content, str) else json.dumps(content)


class Model:
    """No two of its replies are equal, unless `write(body, number)` makes them so.

    `intercept(request, body)` is awaited first, and may return a response to send in place of the reply.
    """

    def __init__(self, latency=0.0, write=None, intercept=None):
        self.latency, self.intercept = latency, intercept
        self.write = write or (lambda body, number: f"Draft {number} of the answer.")
        self.seen, self.tokens = [], 0
        self._numbers = count()

    def calls(self):
        """The requests since this was last called."""
        seen, self.seen = self.seen, []
        return len(seen)

    async def handle(self, request):
        body = json.loads(await request.content.read() or "{}")
        self.seen.append(SimpleNamespace(path=request.raw_path, headers=request.headers, body=body))
        if self.intercept and (response := await self.intercept(request, body)) is not None:
            return response
        kind = request.path.rpartition("/")[2]
        if kind == "embeddings":
            return web.json_response(self._embeddings(body))
        await asyncio.sleep(self.latency)
        text = self.write(body, next(self._numbers))
        read, written = len(json.dumps(body)) // 4, len(text) // 4
        self.tokens += read + written
        shape = {"messages": anthropic_reply, "responses": _responses}.get(kind, _chat)
        whole, events = shape(body, text, read, written)
        if not body.get("stream"):
            response = web.json_response(whole)
            response.enable_compression()
            return response
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        for event in events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            await response.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        await response.write_eof(b"data: [DONE]\n\n" if shape is _chat else b"")
        return response

    def _embeddings(self, body):
        texts = body["input"] if isinstance(body["input"], list) else [body["input"]]
        data = [
            {"object": "embedding", "index": n, "embedding": [1.0, len(text) % 7]}
            for n, text in enumerate(texts)
        ]
        self.tokens += len(texts)
        return {
            "object": "list",
            "model": body["model"],
            "data": data,
            "usage": {"prompt_tokens": len(texts)},
        }


def _pieces(text):
    return [text[start : start + 8] for start in range(0, len(text), 8)]


def _chat(body, text, read, written):
    head = {"id": "c", "created": 1, "model": body.get("model", "")}
    usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
    choice = {"index": 0, "finish_reason": "stop"}
    deltas = [{"index": 0, "delta": {"role": "assistant", "content": piece}} for piece in _pieces(text)]
    events = [{"choices": [delta]} for delta in [*deltas, choice | {"delta": {}}]]
    if (body.get("stream_options") or {}).get("include_usage"):
        events.append({"choices": [], "usage": usage})
    whole = {"choices": [choice | {"message": {"role": "assistant", "content": text}}], "usage": usage}
    return head | whole | {"object": "chat.completion"}, [
        head | {"object": "chat.completion.chunk"} | event for event in events
    ]


def _responses(body, text, read, written):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    output = [{"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": content}]
    whole = {"id": "r", "object": "response", "model": body["model"], "status": "completed", "error": None}
    whole |= {"output": output, "usage": {"input_tokens": read, "output_tokens": written}}
    deltas = [{"type": "response.output_text.delta", "delta": piece} for piece in _pieces(text)]
    return whole, [*deltas, {"type": "response.completed", "response": whole}]


def anthropic_reply(body, text, read, written):
    head = {"id": "m", "type": "message", "role": "assistant", "model": body["model"]}
    usage = {"input_tokens": read, "output_tokens": written}
    events = [
        {"type": "message_start", "message": head | {"content": [], "usage": usage | {"output_tokens": 1}}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        *(
            {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": piece}}
            for piece in _pieces(text)
        ),
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": written}},
        {"type": "message_stop"},
    ]
    return head | {
        "content": [{"type": "text", "text": text}],
        "stop_reason": "end_turn",
        "usage": usage,
    }, events


@contextmanager
def model(**options):
    """A running `Model`. Its `env` points every base URL that replay knows at it."""
    served, loop = Model(**options), asyncio.new_event_loop()

    async def start():
        runner = web.ServerRunner(web.Server(served.handle, handler_cancellation=True), shutdown_timeout=0.1)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0, backlog=1024).start()
        return runner

    runner = loop.run_until_complete(start())
    served.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
    served.env = {
        **dict.fromkeys(["OPENAI_BASE_URL", "OPENAI_API_BASE"], f"{served.url}/v1"),
        **dict.fromkeys(["ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL"], served.url),
        **dict.fromkeys(["OPENAI_API_KEY", "ANTHROPIC_API_KEY"], "stand-in-key-0123456789"),
    }
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    try:
        yield served
    finally:
        asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
