"""GitHub's REST API: one repository, one address, one way of trying again."""

import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar
from urllib.parse import urlsplit

import requests
from pydantic import TypeAdapter, ValidationError

from ragas_action import console
from ragas_action.errors import PublishError
from ragas_action.plumbing.http import SameOriginSession
from ragas_action.plumbing.retry import Backoff, Transient, retry, retry_after
from ragas_action.text import duration, line
from ragas_action.version import VERSION

T = TypeVar("T")

TIMEOUT = 20
ATTEMPTS = 5
PATIENCE = 120
"""Seconds that one publish may spend waiting to try again."""
MAX_PAGES = 100
_LONG_WAIT = 5


class ApiError(PublishError):
    def __init__(self, what: str, *, status: int = 0, transient: bool = False, wait: float | None = None):
        super().__init__(what)
        self.status = status
        self.transient = transient
        """Whether trying again may help."""
        self.wait = wait
        """How long GitHub asked us to wait."""

    @property
    def refused(self) -> bool:
        """Whether the token lacks a permission. GitHub answers 404 for what a token may not see."""
        return self.status in (403, 404) and not self.transient


class Api:
    def __init__(self, url: str, token: str, repository: str) -> None:
        self.url = url.rstrip("/")
        self.repo = f"{self.url}/repos/{repository}"
        self._patience: float = PATIENCE
        self._session = SameOriginSession()
        self._session.headers.update(
            {"Accept": "application/vnd.github+json", "User-Agent": f"ragas-action/{VERSION}"}
        )

        def authorize(request: requests.PreparedRequest) -> requests.PreparedRequest:
            request.headers["Authorization"] = f"Bearer {token}"
            return request

        # As a plain header, the token would give way to an entry of ~/.netrc.
        self._session.auth = authorize

    def retrying(self, action: Callable[[], T]) -> T:
        """Do `action` until it no longer fails for a transient reason."""

        def attempt() -> T:
            try:
                return action()
            except ApiError as error:
                raise Transient(error, wait=error.wait) if error.transient else error from None

        backoff = Backoff(attempts=ATTEMPTS, first=0.5, jitter=0, deadline=self._patience)
        try:
            return retry(attempt, backoff, sleep=self._pause)
        except ApiError as error:
            if error.transient:
                self._patience = 0  # In an outage, the calls that remain do not each wait it out.
            raise

    def call(self, method: str, url: str, shape: type[T], body: Mapping[str, Any] | None = None) -> T:
        """A request that is safe to repeat."""
        return self.retrying(lambda: self.once(method, url, shape, body))

    def once(self, method: str, url: str, shape: type[T], body: Mapping[str, Any] | None = None) -> T:
        return _parse(self._send(method, url, body), shape)

    def pages(self, url: str, shape: type[list[T]]) -> Iterator[T]:
        """Every item of a list."""
        address = f"{url}?per_page=100"

        def fetch() -> requests.Response:
            return self._send("GET", address, None)

        for _ in range(MAX_PAGES):
            reply = self.retrying(fetch)
            yield from _parse(reply, shape)
            if "next" not in reply.links:
                return
            # Only the link's query is used, so no header can send the token elsewhere.
            address = f"{url}?{urlsplit(reply.links['next']['url']).query}"
        raise ApiError(f"The list is past the limit of {MAX_PAGES} pages.")

    def _send(self, method: str, url: str, body: Mapping[str, Any] | None) -> requests.Response:
        try:
            reply = self._session.request(method, url, json=body, timeout=TIMEOUT)
        except ValueError:  # its message may quote the token
            raise ApiError("No request could be formed. Check GITHUB_TOKEN and GITHUB_API_URL.") from None
        except requests.RequestException as error:
            lasting = isinstance(error, requests.exceptions.SSLError | requests.TooManyRedirects)
            raise ApiError(
                f"No answer from {self.url} ({type(error).__name__}).", transient=not lasting
            ) from None
        if reply.is_redirect:
            raise ApiError(f"A redirect was not followed: it leads away from {self.url}.")
        if not reply.ok:
            raise _failure(reply)
        return reply

    def _pause(self, seconds: float) -> None:
        if seconds >= _LONG_WAIT:
            console.note(f"GitHub asks us to wait {duration(seconds)}.")
        self._patience -= seconds
        time.sleep(seconds)


def _parse(reply: requests.Response, shape: type[T]) -> T:
    try:
        return TypeAdapter(shape).validate_json(reply.content or b"null")
    except ValidationError:
        raise ApiError("The reply is not one of GitHub's API. Check GITHUB_API_URL.") from None


def _failure(reply: requests.Response) -> ApiError:
    try:
        message = line(str(reply.json()["message"]), 200)
    except (ValueError, LookupError, TypeError):
        message = reply.reason
    status = reply.status_code
    wait = _asked_wait(reply.headers)
    limited = status == 429 or (status == 403 and (wait is not None or "rate limit" in message.lower()))
    if limited and wait is None:
        wait = 60  # what GitHub's documentation asks for
    what = f"GitHub answered {status}: {message.rstrip('.')}."
    return ApiError(what, status=status, transient=limited or status >= 500, wait=wait)


def _asked_wait(headers: Mapping[str, str]) -> float | None:
    if (asked := retry_after(headers)) is not None:
        return asked
    reset = headers.get("X-RateLimit-Reset", "")
    if headers.get("X-RateLimit-Remaining") == "0" and reset.isdecimal():
        return max(0, int(reset) + 1 - time.time())
    return None
