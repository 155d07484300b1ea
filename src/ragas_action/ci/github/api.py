"""GitHub's REST API: one repository, one address, one way of trying again."""

import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar
from urllib.parse import urljoin, urlsplit

import requests
from pydantic import AwareDatetime, TypeAdapter, ValidationError
from tenacity import RetryCallState, Retrying, retry_if_exception

from ragas_action.errors import PublishError
from ragas_action.model import Record
from ragas_action.version import VERSION

T = TypeVar("T")

TIMEOUT = 20
ATTEMPTS = 5
PATIENCE = 120
"""Seconds that one publish may spend waiting to try again."""
MAX_PAGES = 100
MAX_REDIRECTS = 3


class ApiError(PublishError):
    def __init__(self, what: str, *, status: int = 0, passing: bool = False, wait: float | None = None):
        super().__init__(what)
        self.status = status
        self.passing = passing
        """Whether trying again may help."""
        self.wait = wait
        """How long GitHub asked us to wait."""

    @property
    def refused(self) -> bool:
        """Whether the token lacks a permission. GitHub answers 404 for what a token may not see."""
        return self.status in (403, 404) and not self.passing


class Api:
    def __init__(self, url: str, token: str, repository: str) -> None:
        self.url = url.rstrip("/")
        self.repo = f"{self.url}/repos/{repository}"
        self._attempts = ATTEMPTS
        self._patience: float = PATIENCE
        self._session = requests.Session()
        self._session.headers.update(
            {"Accept": "application/vnd.github+json", "User-Agent": f"ragas-action/{VERSION}"}
        )

        def authorize(request: requests.PreparedRequest) -> requests.PreparedRequest:
            request.headers["Authorization"] = f"Bearer {token}"
            return request

        # As a plain header, the token would give way to an entry of ~/.netrc.
        self._session.auth = authorize

    def retrying(self, action: Callable[[], T]) -> T:
        """Do `action` until it no longer fails for a passing reason."""
        return Retrying(
            retry=retry_if_exception(lambda error: isinstance(error, ApiError) and error.passing),
            wait=_pause,
            stop=self._gives_up,
            reraise=True,
        )(action)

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
        for _ in range(MAX_REDIRECTS):
            try:
                reply = self._session.request(method, url, json=body, timeout=TIMEOUT, allow_redirects=False)
            except ValueError:  # its message may quote the token
                raise ApiError("No request could be formed. Check GITHUB_TOKEN and GITHUB_API_URL.") from None
            except requests.RequestException as error:
                what = f"No answer from {self.url} ({type(error).__name__})."
                raise ApiError(what, passing=not isinstance(error, requests.exceptions.SSLError)) from None
            if not reply.ok:
                raise _failure(reply)
            if not reply.is_redirect:
                return reply
            url = urljoin(url, reply.headers["Location"])  # a repository that was renamed
            if not url.startswith(f"{self.url}/"):
                break
        raise ApiError(f"A redirect was not followed: it leads away from {self.url}, or in a circle.")

    def _gives_up(self, state: RetryCallState) -> bool:
        if state.attempt_number >= self._attempts or state.upcoming_sleep > self._patience:
            self._attempts = 1  # in an outage, the calls that remain do not each wait it out
            return True
        self._patience -= state.upcoming_sleep
        return False


def _pause(state: RetryCallState) -> float:
    error = state.outcome and state.outcome.exception()
    if isinstance(error, ApiError) and error.wait is not None:
        return error.wait
    return 2.0**state.attempt_number / 4


def _parse(reply: requests.Response, shape: type[T]) -> T:
    try:
        return TypeAdapter(shape).validate_json(reply.content or b"null")
    except ValidationError:
        raise ApiError("The reply is not one of GitHub's API. Check GITHUB_API_URL.") from None


def _failure(reply: requests.Response) -> ApiError:
    try:
        message = str(reply.json()["message"])[:200]
    except (ValueError, LookupError, TypeError):
        message = reply.reason
    status = reply.status_code
    wait = _asked_wait(reply.headers)
    limited = status == 429 or (status == 403 and (wait is not None or "rate limit" in message.lower()))
    if limited and wait is None:
        wait = 60  # what GitHub's documentation asks for
    what = f"GitHub answered {status}: {message.rstrip('.')}."
    return ApiError(what, status=status, passing=limited or status >= 500, wait=wait)


def _asked_wait(headers: Mapping[str, str]) -> float | None:
    after, reset = headers.get("Retry-After", ""), headers.get("X-RateLimit-Reset", "")
    if after.isdecimal():
        return int(after)
    if headers.get("X-RateLimit-Remaining") == "0" and reset.isdecimal():
        return max(0, int(reset) + 1 - time.time())
    return None


class User(Record):
    login: str


class Label(Record):
    name: str


class Repository(Record):
    full_name: str


class Branch(Record):
    ref: str
    sha: str
    repo: Repository | None = None


class Pull(Record):
    number: int
    created_at: AwareDatetime | None = None
    head: Branch
    base: Branch
    user: User | None = None
    labels: list[Label] | None = None


class Comment(Record):
    id: int
    body: str = ""
    user: User | None = None


class Status(Record):
    id: int
    context: str
    description: str | None = None
    target_url: str | None = None
    created_at: AwareDatetime


class IssueEvent(Record):
    event: str
    created_at: AwareDatetime
    actor: User | None = None
    label: Label | None = None
    commit_id: str | None = None


class WorkflowRun(Record):
    created_at: AwareDatetime
    head_repository: Repository | None = None


class WorkflowRuns(Record):
    workflow_runs: list[WorkflowRun]


class Permission(Record):
    permission: str


class Viewer(Record):
    data: dict[str, User]
