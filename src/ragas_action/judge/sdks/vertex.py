"""Google Cloud's Vertex AI: Claude through Anthropic's SDK, and Google's models through Google's."""

import asyncio
import json
from typing import Any

import anthropic
import google.auth
import google.auth.exceptions
from google import genai

from ragas_action.config.judge import is_claude_on_vertex
from ragas_action.judge.errors import Fault
from ragas_action.judge.providers import Endpoint
from ragas_action.judge.sdks.anthropic import ask_claude
from ragas_action.judge.sdks.transport import (
    CHAT,
    NETWORK_ERRORS,
    Body,
    Response,
    choice,
    connection_fault,
    http_client,
    text_of,
    translated,
)

_SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]


class VertexTransport:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._is_claude = is_claude_on_vertex(endpoint.provider, endpoint.model)
        self._http = http_client(endpoint.section)
        self._sdk: asyncio.Future[Any] | None = None

    async def post(self, path: str, body: Body) -> Response:
        self._sdk = self._sdk or asyncio.create_task(asyncio.to_thread(self._sign_in))
        try:
            sdk = await asyncio.shield(self._sdk)
            if self._is_claude:
                return await ask_claude(sdk, body)
            call = _generate if path == CHAT else _embed
            return translated(await call(sdk.aio.models, body))
        except genai.errors.APIError as error:
            return translated(error.details, error.response.status_code, error.response.headers)
        except (google.auth.exceptions.TransportError, *NETWORK_ERRORS) as error:
            raise connection_fault(error) from None
        except google.auth.exceptions.GoogleAuthError as error:
            raise Fault("no_sign_in", "signing in failed", str(error)) from None
        except (json.JSONDecodeError, genai.errors.UnknownApiResponseError):
            raise Fault("transient", "its reply was not JSON") from None

    async def close(self) -> None:
        await self._http.aclose()

    def _sign_in(self) -> Any:
        endpoint = self._endpoint
        credentials, own_project = google.auth.default(scopes=_SCOPES)
        project = endpoint.project or own_project
        if not project:
            raise google.auth.exceptions.DefaultCredentialsError("The credentials name no project.")
        if self._is_claude:
            return anthropic.AsyncAnthropicVertex(
                credentials=credentials,
                project_id=project,
                region=endpoint.region,
                base_url=f"{endpoint.url}/v1" if endpoint.url else None,
                http_client=self._http,
                default_headers=endpoint.headers(anthropic.omit),
                max_retries=0,
            )
        options = genai.types.HttpOptions(
            base_url=endpoint.url or None,
            headers={"X-Vertex-AI-LLM-Shared-Request-Type": endpoint.tier} if endpoint.tier else None,
            extra_body=endpoint.extra_body,
            httpx_async_client=self._http,
        )
        return genai.Client(
            vertexai=True,
            credentials=credentials,
            project=project,
            location=endpoint.region,
            http_options=options,
        )


async def _generate(models: Any, body: Body) -> Body:
    config = {
        "system_instruction": text_of("system", body) or None,
        "temperature": body.get("temperature"),
        "top_p": body.get("top_p"),
        "max_output_tokens": body.get("max_tokens"),
        "candidate_count": body.get("n"),
        "response_mime_type": "application/json" if "response_format" in body else None,
        "automatic_function_calling": {"disable": True},
    }
    response = await models.generate_content(
        model=body["model"], contents=text_of("user", body), config=config
    )
    reply: dict[str, Any] = response.model_dump(mode="json", exclude_none=True)
    choices = []
    for candidate in reply.get("candidates", []):
        parts = candidate.get("content", {}).get("parts", [])
        text = "".join(part.get("text", "") for part in parts if not part.get("thought"))
        choices.append(choice(text, candidate.get("finish_reason")))
    if reply.get("prompt_feedback", {}).get("block_reason"):
        choices = [choice("", "content_filter")] * body.get("n", 1)
    return reply | {"choices": choices}


async def _embed(models: Any, body: Body) -> Body:
    response = await models.embed_content(model=body["model"], contents=body["input"])
    embeddings = response.embeddings or []
    tokens = sum(each.statistics.token_count or 0 for each in embeddings if each.statistics)
    return {"data": [{"embedding": each.values} for each in embeddings], "usage": {"prompt_tokens": tokens}}
