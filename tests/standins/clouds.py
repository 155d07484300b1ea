"""Anthropic's, Bedrock's and Vertex AI's own APIs on loopback. Each checks how a request is signed in."""

import hashlib
import hmac
import json
import re
from urllib.parse import quote, unquote

from aiohttp import web

from tests.standins.judge import Judge, embedding_items, right_reply

ANTHROPIC_KEY = "made-up-anthropic-key"
AWS_KEY_ID, AWS_SECRET, AWS_TOKEN = "ASIAMADEUP", "made-up-aws-secret", "made-up-aws-session"
OIDC_TOKEN, GOOGLE_TOKEN = "made-up-oidc-token", "made-up-google-token"
TOKENS_IN, TOKENS_OUT = 1000, 100


def signed_region(request, content):
    """The region of a right Signature Version 4 for Bedrock, else None."""
    form = r"AWS4-HMAC-SHA256 Credential=(\w+)/(\S+/bedrock/\S+), SignedHeaders=(\S+), Signature=(\w+)"
    if not (found := re.fullmatch(form, request.headers.get("Authorization", ""))):
        return None
    key_id, scope, names, signature = found.groups()
    headers = "".join(f"{name}:{request.headers[name]}\n" for name in names.split(";"))
    canonical = ["POST", quote(request.raw_path), "", headers, names, hashlib.sha256(content).hexdigest()]
    hashed = hashlib.sha256("\n".join(canonical).encode()).hexdigest()
    key = f"AWS4{AWS_SECRET}".encode()
    for part in (*scope.split("/"), f"AWS4-HMAC-SHA256\n{request.headers['X-Amz-Date']}\n{scope}\n{hashed}"):
        key = hmac.digest(key, part.encode(), "sha256")
    given = (key_id, signature, request.headers.get("X-Amz-Security-Token"))
    return scope.split("/")[1] if given == (AWS_KEY_ID, key.hex(), AWS_TOKEN) else None


def verdict(prompt):
    return right_reply({"messages": [{"role": "user", "content": prompt}]})


def embedding(text):
    return embedding_items({"input": text})[0]["embedding"]


class Cloud(Judge):
    """`on_chat(body)` may return a response, or a dict of members that replace the right reply's."""

    def reset(self):
        super().reset()
        self.regions, self.sign_ins = set(), 0

    async def _handle(self, request):
        content, path = await request.read(), unquote(request.raw_path)
        if path == "/token":
            self.sign_ins += 1
            if f"subject_token={OIDC_TOKEN}" not in content.decode():
                return web.json_response({"error": "invalid_grant"}, status=400)
            return web.json_response({"access_token": GOOGLE_TOKEN, "expires_in": 3600})
        self.paths.append(path)
        self.headers = request.headers
        if refusal := self._refusal(request, path, content):
            return refusal
        body, method = json.loads(content), re.split("[/:]", path)[-1]
        is_chat = method not in ("invoke", "embedContent")
        (self.chat_requests if is_chat else self.embedding_requests).append(body)
        changes = self.on_chat(body) if is_chat and self.on_chat else None
        if isinstance(changes, web.Response):
            return changes
        reply = REPLIES[method](body) | (changes or {})
        return web.json_response(reply, headers={"x-amzn-bedrock-input-token-count": "10"})

    def _refusal(self, request, path, content):
        if path.startswith("/model/"):
            region = signed_region(request, content)
            self.regions.add(region)
            return None if region else aws_error(403, "InvalidSignatureException", "The signature is wrong.")
        token = GOOGLE_TOKEN if "/projects/" in path else ANTHROPIC_KEY
        is_signed_in = request.headers.get("Authorization") == f"Bearer {token}"
        return None if is_signed_in else web.json_response({"error": {"message": "Who?"}}, status=401)


def aws_error(status, kind, message):
    return web.json_response({"message": message}, status=status, headers={"x-amzn-ErrorType": kind})


def _messages(body):
    assert body["max_tokens"] and [message["role"] for message in body["messages"]] == ["user"]
    thought = {"type": "thinking", "thinking": '{"statements": []}'}
    return {
        "content": [thought, {"type": "text", "text": verdict(body["messages"][0]["content"])}],
        "stop_reason": "end_turn",
        "usage": {"input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT},
    }


def _converse(body):
    thought = {"reasoningContent": {"reasoningText": {"text": '{"statements": []}'}}}
    content = [thought, {"text": verdict(body["messages"][0]["content"][0]["text"])}]
    return {
        "output": {"message": {"role": "assistant", "content": content}},
        "stopReason": "end_turn",
        "usage": {"inputTokens": TOKENS_IN, "outputTokens": TOKENS_OUT},
    }


def _generate(body):
    thought = {"text": '{"statements": []}', "thought": True}
    parts = [thought, {"text": verdict(body["contents"][0]["parts"][0]["text"])}]
    candidate = {"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}
    usage = {"promptTokenCount": TOKENS_IN, "candidatesTokenCount": 40, "thoughtsTokenCount": TOKENS_OUT - 40}
    samples = body["generationConfig"].get("candidateCount", 1)
    return {"candidates": [candidate] * samples, "usageMetadata": usage}


def _invoke(body):
    if "texts" in body:
        return {"embeddings": {"float": [embedding(text) for text in body["texts"]]}}
    return {"embedding": embedding(body["inputText"])}


def _embed_content(body):
    vector = embedding(body["content"]["parts"][0]["text"])
    return {"embedding": {"values": vector}, "usageMetadata": {"promptTokenCount": 10}}


REPLIES = {
    "messages": _messages,
    "rawPredict": _messages,
    "converse": _converse,
    "generateContent": _generate,
    "invoke": _invoke,
    "embedContent": _embed_content,
}
