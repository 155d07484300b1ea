"""Claude through the Messages API."""

from typing import Any, cast

import anthropic

from ragas_action.judge.providers import NO_KEY, Endpoint
from ragas_action.judge.sdks.transport import (
    NETWORK_ERRORS,
    Body,
    Response,
    choice,
    connection_fault,
    http_client,
    text_of,
    translated,
)

_MAX_TOKENS = 8192
"""For `max_tokens: null`, since this API requires a limit."""


class AnthropicTransport:
    def __init__(self, endpoint: Endpoint) -> None:
        self._sdk = anthropic.AsyncAnthropic(
            base_url=endpoint.url.removesuffix("/v1"),  # the SDK's paths begin with it
            api_key=endpoint.key or NO_KEY,
            default_query=endpoint.query,
            http_client=http_client(endpoint.section),
            default_headers=endpoint.headers(anthropic.omit),
            max_retries=0,
        )

    async def post(self, path: str, body: Body) -> Response:
        return await ask_claude(self._sdk, body)

    async def close(self) -> None:
        await self._sdk.close()


async def ask_claude(sdk: Any, body: Body) -> Response:
    """Ask through one of the SDK's clients: Anthropic's own, or the one for Vertex AI."""
    messages = [{"role": "user", "content": text_of("user", body)}]
    request = {"max_tokens": _MAX_TOKENS, **body, "messages": messages}
    if system := text_of("system", body):
        request["system"] = system
    try:
        # Not `messages.create`, which has no `temperature`, though most models take it.
        response: Response = await sdk.post("/v1/messages", cast_to=Response, body=request)
    except anthropic.APIStatusError as error:
        return cast(Response, error.response)
    except (anthropic.APIConnectionError, *NETWORK_ERRORS) as error:
        raise connection_fault(error) from None
    try:
        reply = response.json()
        text = "".join(block["text"] for block in reply["content"] if block["type"] == "text")
    except (ValueError, KeyError, TypeError):
        return response  # a gateway's own page or error, which the connection reports
    return translated(reply | {"choices": [choice(text, reply.get("stop_reason"))]})
