"""Sends requests through each provider's official SDK, which owns proxies, certificates and signing.

The rest of the package speaks OpenAI's protocol. A module here translates where its provider does not.
"""

from ragas_action.errors import JudgeError
from ragas_action.judge.providers import Endpoint
from ragas_action.judge.sdks.openai import OpenAITransport
from ragas_action.judge.sdks.transport import Transport
from ragas_action.plumbing import packages


def open_transport(endpoint: Endpoint) -> Transport:
    """Load the provider's SDK. Nothing is sent, and nobody signs in, before the first request."""
    try:
        if endpoint.provider == "anthropic":
            packages.require("anthropic")
            from ragas_action.judge.sdks.anthropic import AnthropicTransport

            return AnthropicTransport(endpoint)
        if endpoint.provider == "bedrock":
            packages.require("bedrock")
            from ragas_action.judge.sdks.bedrock import BedrockTransport

            return BedrockTransport(endpoint)
        if endpoint.provider == "vertex":
            packages.require("vertex")
            from ragas_action.judge.sdks.vertex import VertexTransport

            return VertexTransport(endpoint)
    except ImportError as error:
        raise JudgeError(
            f"The SDK for {endpoint.provider} is not installed ({error}).",
            where=f"{endpoint.section}.provider",
            fix=f"Install ragas-action with its extra, as `ragas-action[{endpoint.provider}]`.",
        ) from None
    return OpenAITransport(endpoint)
