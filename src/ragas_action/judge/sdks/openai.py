"""OpenAI, Azure OpenAI and every compatible server."""

import openai
from pydantic_core import to_json

from ragas_action.judge.providers import NO_KEY, Endpoint
from ragas_action.judge.sdks.transport import NETWORK_ERRORS, Body, Response, connection_fault, http_client


class OpenAITransport:
    def __init__(self, endpoint: Endpoint) -> None:
        self._sdk = openai.AsyncOpenAI(
            base_url=endpoint.url,
            api_key=endpoint.key or NO_KEY,
            default_headers=endpoint.headers(openai.omit),
            default_query=endpoint.query,
            http_client=http_client(endpoint.section),
            max_retries=0,
        )

    async def post(self, path: str, body: Body) -> Response:
        # The SDK's typed methods would add nothing: compatible servers' replies do not fit its types.
        try:
            return await self._sdk.post(path, cast_to=Response, content=to_json(body))
        except openai.APIStatusError as error:
            return error.response
        except (openai.APIConnectionError, *NETWORK_ERRORS) as error:
            raise connection_fault(error) from None

    async def close(self) -> None:
        await self._sdk.close()
