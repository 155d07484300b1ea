"""Sends requests with the headers, proxy and certificates that the openai SDK chooses.

They go straight through aiohttp, the SDK's own transport, because building each request in the SDK costs
more CPU than scoring its reply.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import urlencode

import aiohttp
import httpx2
import openai

from ragas_action.errors import JudgeError
from ragas_action.judge.errors import Fault
from ragas_action.judge.providers import NO_KEY, Endpoint

_SECONDS_TO_CONNECT = 10
_TELEMETRY = "x-stainless-"
_NO_CONNECTION = (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError)


class RawResponse(NamedTuple):
    status: int
    headers: Mapping[str, str]
    content: bytes


class Transport:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._query = f"?{urlencode(endpoint.query)}" if endpoint.query else ""
        try:
            http = openai.DefaultAioHttpClient()
        except (ValueError, ImportError, httpx2.InvalidURL):
            raise JudgeError(
                "A proxy in the environment is not an http or https address.",
                where=endpoint.section,
                fix="Correct or unset HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and NO_PROXY.",
            ) from None
        except OSError as error:
            what = f"The certificates that the environment names cannot be read: {error.strerror}."
            raise JudgeError(what, where=endpoint.section, fix="Correct or unset SSL_CERT_FILE.") from None
        sdk = openai.AsyncOpenAI(base_url=endpoint.url, api_key=endpoint.key or NO_KEY, http_client=http)
        self._headers = _headers(sdk, endpoint)
        route: Any = http._transport_for_url(sdk.base_url)  # httpx2 has no public way to ask for this
        self._certificates = route.ssl_context
        self._proxy = None
        if proxy := route.proxy:
            user, password = proxy.auth or (None, None)
            self._proxy = str(proxy.url.copy_with(username=user, password=password))
        self._session: aiohttp.ClientSession | None = None

    async def post(self, path: str, content: bytes) -> RawResponse | Fault:
        """A redirect is not followed, so the key reaches no other host."""
        self._session = self._session or aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=4, ssl=self._certificates),
            headers=self._headers,
            timeout=aiohttp.ClientTimeout(total=None, sock_connect=_SECONDS_TO_CONNECT),
        )
        url = self._endpoint.url + path + self._query
        try:
            async with self._session.post(
                url, data=content, allow_redirects=False, proxy=self._proxy
            ) as response:
                return RawResponse(response.status, response.headers, await response.read())
        except aiohttp.ClientSSLError as error:
            return Fault("untrusted", "no TLS connection could be made", str(error))
        except (aiohttp.ClientHttpProxyError, aiohttp.InvalidURL):  # their words may hold the proxy's login
            return Fault("unreachable", "the address is not valid, or the proxy refuses it")
        except _NO_CONNECTION as error:
            return Fault("unreachable", "no connection could be made", str(error))
        except (aiohttp.ClientError, OSError):
            return Fault("transient", "the connection was dropped")

    async def close(self) -> None:
        if self._session:
            await self._session.close()


def _headers(sdk: openai.AsyncOpenAI, endpoint: Endpoint) -> dict[str, str]:
    """The last header of each name wins, and what was set for OpenAI goes only where its key goes."""
    withheld = {name.lower() for name in endpoint.withheld_headers}
    bearer = {"Authorization": f"Bearer {sdk.api_key}"}
    offered = [*bearer.items(), *sdk.default_headers.items(), *endpoint.headers.items()]
    by_name = {name.lower(): (name, value) for name, value in offered if isinstance(value, str)}
    return dict(
        header for name, header in by_name.items() if name not in withheld and not name.startswith(_TELEMETRY)
    )
