"""Gemini's, Cohere's, Ollama's, Bedrock's and Vertex's protocols, as an `intercept` of the stand-in model."""

import json
import struct
from base64 import b64encode
from itertools import count
from zlib import crc32

from aiohttp import web

from tests.standins.model import anthropic_reply

READ, WRITTEN = 700, 40
"""The tokens that every reply states, thinking and cached ones included."""
_numbers = count(1000)


async def other_models(request, body):
    path, text = request.path, f"Draft {next(_numbers)} of the answer."
    if path.lower().endswith("generatecontent"):
        reply = _gemini(body, text)
        return _events([reply]) if "stream" in path else web.json_response(reply)
    if path.endswith("/v2/chat"):
        return _cohere(body, text)
    if path.endswith("/api/chat"):
        start = {"model": body["model"], "message": {"role": "assistant", "content": text}, "done": False}
        end = {"done": True, "prompt_eval_count": READ, "eval_count": WRITTEN}
        if not body.get("stream"):
            return web.json_response(start | end)
        lines = [start, start | end | {"message": {"role": "assistant", "content": ""}}]
        return web.Response(
            text="\n".join(map(json.dumps, lines)) + "\n", content_type="application/x-ndjson"
        )
    if path.endswith("/converse"):
        message = {"role": "assistant", "content": [{"text": text}]}
        return web.json_response({"output": {"message": message}, "stopReason": "end_turn"})
    if path.lower().endswith("rawpredict") or "/invoke" in path:
        whole, events = anthropic_reply({"model": "claude-haiku-4-5"}, text, READ, WRITTEN)
        if path.endswith("stream"):
            events[-1]["amazon-bedrock-invocationMetrics"] = {"inputTokenCount": READ}
            return _frames([("chunk", {"bytes": b64encode(json.dumps(e).encode()).decode()}) for e in events])
        return _events(events) if body.get("stream") else web.json_response(whole)
    return None


def _gemini(body, text):
    part = {"text": text}
    if body.get("tools") and "response" not in json.dumps(body["contents"]).lower():
        part = {"functionCall": {"name": "look_up", "args": {}}}
    usage = {"promptTokenCount": READ, "candidatesTokenCount": 10, "thoughtsTokenCount": WRITTEN - 10}
    return {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP", "index": 0}],
        "usageMetadata": usage | {"totalTokenCount": READ + WRITTEN},
        "modelVersion": "gemini-2.5-flash",
    }


def _cohere(body, text):
    end = {
        "finish_reason": "COMPLETE",
        "usage": {"billed_units": {"input_tokens": READ, "output_tokens": WRITTEN}},
    }
    if body.get("stream"):
        delta = {"type": "content-delta", "index": 0, "delta": {"message": {"content": {"text": text}}}}
        return _events([delta, {"type": "message-end", "delta": end}])
    message = {"role": "assistant", "content": [{"type": "text", "text": text}]}
    return web.json_response({"id": "c", "message": message} | end)


def _events(events):
    names = [f"event: {event['type']}\n" if "type" in event else "" for event in events]
    text = "".join(f"{name}data: {json.dumps(event)}\n\n" for name, event in zip(names, events, strict=True))
    return web.Response(text=text, content_type="text/event-stream")


def _frames(events):
    content = b""
    for name, event in events:
        headers = b"".join(
            bytes([len(key)]) + key + b"\x07" + struct.pack(">H", len(value)) + value
            for key, value in ((b":message-type", b"event"), (b":event-type", name.encode()))
        )
        payload = json.dumps(event).encode()
        start = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
        frame = start + struct.pack(">I", crc32(start)) + headers + payload
        content += frame + struct.pack(">I", crc32(frame))
    return web.Response(body=content, content_type="application/vnd.amazon.eventstream")
