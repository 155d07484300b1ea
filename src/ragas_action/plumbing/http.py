"""The HTTP session in which the application and its models are called."""

import ssl
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import certifi
import requests

from ragas_action.plumbing import packages

if TYPE_CHECKING:
    import aiohttp

_CERTIFICATES = (
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "NODE_EXTRA_CA_CERTS",
)
_IDLE_SECONDS = 4
"""Idle connections are closed before the five seconds at which many servers close them."""
_LONGEST_HEADER = 1 << 16


def open_session(url: str, env: Mapping[str, str], **options: Any) -> "aiohttp.ClientSession":
    """A session for the origin of `url`, with the web proxy and the certificates that `env` names.

    It keeps no cookies and sets no limit on time or connections. `options` go to `aiohttp.ClientSession`.
    Call it on the event loop that will use it. aiohttp's own `trust_env` does not serve: it ignores
    ALL_PROXY, and refuses a request with an Authorization header if ~/.netrc knows the host.
    """
    packages.require("http")
    import aiohttp  # which a run that only talks to GitHub does not install

    certificates = _certificates(env) if urlsplit(url).scheme == "https" else True
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=_IDLE_SECONDS, ssl=certificates),
        proxy=_proxy(url, env),
        timeout=aiohttp.ClientTimeout(),
        cookie_jar=aiohttp.DummyCookieJar(),
        max_field_size=_LONGEST_HEADER,
        **options,
    )


def proxy_variable(name: str, env: Mapping[str, str]) -> str:
    """The value of `http_proxy`, `https_proxy`, `all_proxy` or `no_proxy`, in lower or else upper case."""
    return env.get(name) or env.get(name.upper(), "")


def _proxy(url: str, env: Mapping[str, str]) -> str | None:
    proxy = proxy_variable(f"{urlsplit(url).scheme}_proxy", env) or proxy_variable("all_proxy", env)
    if not proxy or requests.utils.should_bypass_proxies(url, proxy_variable("no_proxy", env)):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _certificates(env: Mapping[str, str]) -> ssl.SSLContext:
    context = ssl.create_default_context()
    for path in filter(None, [certifi.where(), *map(env.get, _CERTIFICATES)]):
        with suppress(OSError):  # another client's variable may be stale; a server then fails the check
            if Path(path).is_dir():
                context.load_verify_locations(capath=path)
            else:
                context.load_verify_locations(cafile=path)
    return context


def origin_of(url: str) -> tuple[str, str | None, int]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)
