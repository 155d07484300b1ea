"""OpenAI, Azure OpenAI and every compatible server."""

from typing import Any

import httpx2
import openai
from pydantic_core import to_json

from ragas_action.judge.errors import Fault
from ragas_action.judge.providers import NO_KEY, Endpoint
from ragas_action.judge.sdks.transport import (
    NETWORK_ERRORS,
    Body,
    RawResponse,
    connection_fault,
    http_client,
    raw,
)


class OpenAITransport:
    def __init__(self, endpoint: Endpoint) -> None:
        headers: dict[str, Any] = dict.fromkeys(endpoint.withheld_headers, openai.omit) | endpoint.headers
        self._sdk = openai.AsyncOpenAI(
            base_url=endpoint.url,
            api_key=endpoint.key or NO_KEY,
            default_headers=headers,
            default_query=endpoint.query,
            http_client=http_client(endpoint.section),
            max_retries=0,
        )

    async def post(self, path: str, body: Body) -> RawResponse | Fault:
        # The SDK's typed methods would add nothing: compatible servers' replies do not fit its types.
        try:
            return raw(await self._sdk.post(path, cast_to=httpx2.Response, content=to_json(body)))
        except openai.APIStatusError as error:
            return raw(error.response)
        except (openai.APIConnectionError, *NETWORK_ERRORS) as error:
            return connection_fault(error)

    async def close(self) -> None:
        await self._sdk.close()
