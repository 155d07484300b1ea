"""GitHub's REST API: one repository, one address, one way of trying again."""

import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar
from urllib.parse import urlsplit

import requests
from pydantic import TypeAdapter, ValidationError

from ragas_action import console
from ragas_action.errors import PublishError
from ragas_action.plumbing.retry import Backoff, Transient, retry, retry_after
from ragas_action.text import duration, line
from ragas_action.version import VERSION

T = TypeVar("T")

TIMEOUT = 20
PATIENCE = 120
"""Seconds that one publish may spend waiting to try again."""
MAX_PAGES = 100
_LONG_WAIT = 5
_RATE_LIMIT_WAIT = 60
"""What GitHub's documentation asks for where a reply names no time."""


class ApiError(PublishError):
    """A request failed, and would fail again."""


class RefusedError(ApiError):
    """The token lacks a permission."""


class NotFoundError(RefusedError):
    """GitHub also answers so for what a token may not see."""


class OutageError(ApiError):
    """GitHub is down, or limits our rate. It reaches a caller only once `Api.retrying` has given up."""


class Api:
    def __init__(self, url: str, token: str, repository: str) -> None:
        self.url = url.rstrip("/")
        self.repo = f"{self.url}/repos/{repository}"
        self._token = token
        self._patience: float = PATIENCE
        self._session = requests.Session()
        self._session.headers.update(
            {"Accept": "application/vnd.github+json", "User-Agent": f"ragas-action/{VERSION}"}
        )
        self._session.auth = self._authorize  # As a plain header, the token would give way to ~/.netrc.

    def retrying(self, task: Callable[[], T]) -> T:
        """Do `task`, and start it again whenever one of its requests fails for a reason that may pass.

        The whole task is repeated, so it reads again before it writes: a lost reply may hide a success.
        """
        backoff = Backoff(attempts=5, first=0.5, jitter=0, deadline=self._patience)
        try:
            return retry(task, backoff, sleep=self._pause)
        except OutageError:
            self._patience = 0  # The tasks that remain do not each wait it out.
            raise

    def call(self, method: str, url: str, shape: type[T], body: Mapping[str, Any] | None = None) -> T:
        """The reply to one request, read as `shape`. Call it within `retrying`."""
        return _parse(self._send(method, url, body), shape)

    def pages(self, url: str, shape: type[list[T]]) -> Iterator[T]:
        """Every item of a list."""
        query = "per_page=100"
        for _ in range(MAX_PAGES):
            reply = self._send("GET", f"{url}?{query}", None)
            yield from _parse(reply, shape)
            if "next" not in reply.links:
                return
            # Only the link's query is used, so no header can send the token elsewhere.
            query = urlsplit(reply.links["next"]["url"]).query
        raise ApiError(f"The list is past the limit of {MAX_PAGES} pages.")

    def _send(self, method: str, url: str, body: Mapping[str, Any] | None) -> requests.Response:
        try:
            reply = self._session.request(method, url, json=body, timeout=TIMEOUT, allow_redirects=False)
        except ValueError:  # its message may quote the token
            raise ApiError("No request could be formed. Check GITHUB_TOKEN and GITHUB_API_URL.") from None
        except requests.exceptions.SSLError:
            raise ApiError(f"No answer from {self.url} (SSLError).") from None
        except requests.RequestException as error:
            raise _outage(f"No answer from {self.url} ({type(error).__name__}).") from None
        if reply.is_redirect:
            raise ApiError("A redirect was not followed. If the repository was renamed, start a new run.")
        if not reply.ok:
            raise _failure(reply)
        return reply

    def _authorize(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self._token}"
        return request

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


def _failure(reply: requests.Response) -> ApiError | Transient:
    try:
        message = line(str(reply.json()["message"]), 200)
    except (ValueError, LookupError, TypeError):
        message = reply.reason
    status, wait = reply.status_code, _asked_wait(reply.headers)
    what = f"GitHub answered {status}: {message.rstrip('.')}."
    if status == 429 or (status == 403 and (wait is not None or "rate limit" in message.lower())):
        return _outage(what, _RATE_LIMIT_WAIT if wait is None else wait)
    if status >= 500:
        return _outage(what, wait)
    if status == 401:
        return ApiError(what, fix="Check GITHUB_TOKEN.")
    return {403: RefusedError, 404: NotFoundError}.get(status, ApiError)(what)


def _outage(what: str, wait: float | None = None) -> Transient:
    return Transient(OutageError(what, fix="Run the job again."), wait=wait)


def _asked_wait(headers: Mapping[str, str]) -> float | None:
    if (asked := retry_after(headers)) is not None:
        return asked
    reset = headers.get("X-RateLimit-Reset", "")
    if headers.get("X-RateLimit-Remaining") == "0" and reset.isdecimal():
        return max(0, int(reset) + 1 - time.time())
    return None
