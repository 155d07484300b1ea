"""What the SDKs' adapters have in common."""

import ssl
from collections.abc import Mapping
from typing import Any, Protocol

import aiohttp
import httpx2
import openai
import urllib3
from pydantic_core import to_json

from ragas_action.errors import JudgeError
from ragas_action.judge.errors import Fault

Body = Mapping[str, Any]
Response = httpx2.Response

CHAT, EMBEDDINGS = "/chat/completions", "/embeddings"
SECONDS_TO_CONNECT = 10
NETWORK_ERRORS = (httpx2.RequestError, aiohttp.ClientError)
_NO_CONNECTION = (
    aiohttp.ClientConnectorError,
    aiohttp.ConnectionTimeoutError,
    urllib3.exceptions.ConnectTimeoutError,
)


class Transport(Protocol):
    async def post(self, path: str, body: Body) -> Response:
        """Send one request, with no retry. The body and a good reply have the form of OpenAI's at `path`.

        Raises Fault if no response comes.
        """

    async def close(self) -> None: ...


def http_client(section: str) -> httpx2.AsyncClient:
    """A client for an SDK. It follows no redirect, so that a key reaches no other host.

    It has no deadline for the reply, since the connection sets its own.
    """
    try:
        timeout = httpx2.Timeout(None, connect=SECONDS_TO_CONNECT)
        return openai.DefaultAioHttpClient(follow_redirects=False, timeout=timeout)
    except (ValueError, ImportError, httpx2.InvalidURL):
        what = "A proxy in the environment is not an http or https address."
        fix = "Correct or unset HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and NO_PROXY."
    except OSError as error:
        what = f"The certificates that the environment names cannot be read: {error.strerror}."
        fix = "Correct or unset SSL_CERT_FILE."
    raise JudgeError(what, where=section, fix=fix)


def translated(reply: Body, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    """A response of our making, for an SDK that has already read the server's."""
    response = Response(status, content=to_json(reply))
    response.headers.update(headers)
    return response


def choice(text: str, finish_reason: str | None) -> Body:
    return {"message": {"content": text}, "finish_reason": finish_reason}


def text_of(role: str, body: Body) -> str:
    """The text of the system's or the user's message. A request has at most one of each."""
    return "".join(message["content"] for message in body["messages"] if message["role"] == role)


def connection_fault(error: BaseException | None) -> Fault:
    """Say why no reply came. Each SDK wraps the error of its HTTP library, so the causes are searched."""
    while error:
        if isinstance(error, aiohttp.ClientSSLError | ssl.SSLCertVerificationError):
            return Fault("untrusted", "no TLS connection could be made", str(error))
        if isinstance(error, aiohttp.ClientHttpProxyError | aiohttp.InvalidURL):
            # Their messages may hold the proxy's login.
            return Fault("unreachable", "the address is not valid, or the proxy refuses it")
        if isinstance(error, _NO_CONNECTION):
            return Fault("unreachable", "no connection could be made", str(error))
        error = error.__cause__ or error.__context__
    return Fault("transient", "the connection was dropped")
