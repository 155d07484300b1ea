"""Amazon Bedrock. Its Converse API takes the same request for Claude, Nova and its other models."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import boto3
import botocore.config
import botocore.exceptions

from ragas_action.judge.errors import Fault
from ragas_action.judge.providers import Endpoint
from ragas_action.judge.rate_limit import MOST_AT_ONCE
from ragas_action.judge.sdks.transport import (
    CHAT,
    SECONDS_TO_CONNECT,
    Body,
    Response,
    choice,
    connection_fault,
    text_of,
    translated,
)


class BedrockTransport:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._threads = ThreadPoolExecutor(MOST_AT_ONCE)  # boto3 blocks, so each request takes a thread
        self._client: asyncio.Future[Any] | None = None

    async def post(self, path: str, body: Body) -> Response:
        in_thread = asyncio.get_running_loop().run_in_executor
        self._client = self._client or in_thread(self._threads, self._sign_in)
        try:
            client = await asyncio.shield(self._client)
            call = self._converse if path == CHAT else self._embed
            return translated(await in_thread(self._threads, call, client, body))
        except botocore.exceptions.ClientError as error:
            if error.operation_name not in ("Converse", "InvokeModel"):  # such as assuming a role
                raise Fault("no_sign_in", "signing in failed", str(error)) from None
            message, about = error.response["Error"].get("Message", ""), error.response["ResponseMetadata"]
            return translated({"message": message}, about["HTTPStatusCode"], about["HTTPHeaders"])
        except (botocore.exceptions.ConnectionError, botocore.exceptions.HTTPClientError) as error:
            raise connection_fault(error) from None
        except botocore.exceptions.BotoCoreError as error:
            raise Fault("no_sign_in", "signing in failed", str(error)) from None
        except (KeyError, IndexError, TypeError, ValueError):
            raise Fault("transient", "its reply was not of Bedrock's form") from None

    async def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _sign_in(self) -> Any:
        endpoint = self._endpoint
        config = botocore.config.Config(
            retries={"total_max_attempts": 1},
            max_pool_connections=MOST_AT_ONCE,
            connect_timeout=SECONDS_TO_CONNECT,
            read_timeout=endpoint.settings.deadline,
        )
        session = boto3.Session(region_name=endpoint.region or None)
        return session.client("bedrock-runtime", endpoint_url=endpoint.url or None, config=config)

    def _converse(self, client: Any, body: Body) -> Body:
        limits = {"maxTokens": body.get("max_tokens"), "temperature": body.get("temperature")}
        request = {
            "modelId": body["model"],
            "messages": [{"role": "user", "content": [{"text": text_of("user", body)}]}],
            "inferenceConfig": {name: value for name, value in limits.items() if value is not None},
        }
        if system := text_of("system", body):
            request["system"] = [{"text": system}]
        if self._endpoint.tier:
            request["serviceTier"] = {"type": self._endpoint.tier}
        if self._endpoint.extra_body:
            request["additionalModelRequestFields"] = self._endpoint.extra_body
        reply = client.converse(**request)
        text = "".join(block.get("text", "") for block in reply["output"]["message"]["content"])
        return {"choices": [choice(text, reply["stopReason"])], "usage": reply.get("usage")}

    def _embed(self, client: Any, body: Body) -> Body:
        """Embed one text with a model of Cohere's, or else of Amazon's Titan family."""
        is_cohere = "cohere." in body["model"]
        request = {"inputText": body["input"][0]}
        if is_cohere:
            request = {"texts": body["input"], "input_type": "clustering", "embedding_types": ["float"]}
        response = client.invoke_model(modelId=body["model"], body=json.dumps(request))
        reply = json.load(response["body"])
        vector = reply["embeddings"]["float"][0] if is_cohere else reply["embedding"]
        tokens = response["ResponseMetadata"]["HTTPHeaders"].get("x-amzn-bedrock-input-token-count")
        return {"data": [{"embedding": vector}], "usage": {"prompt_tokens": tokens}}
