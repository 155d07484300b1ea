"""The one comment that each config keeps on a pull request."""

import re
from contextlib import suppress
from functools import cached_property

from ragas_action.ci.github.api import Api, ApiError
from ragas_action.ci.github.event import ScoredCommit, nested
from ragas_action.plumbing.digest import digest
from ragas_action.plumbing.model import Record

COMMENT_LIMIT = 64_800
"""Bytes of report, which leaves room for the marker under GitHub's 65,000."""
_WORKFLOW_BOT = "github-actions[bot]"


class _Comment(Record):
    id: int
    body: str = ""
    author: str = nested("user", "login")


class _User(Record):
    login: str


class _Viewer(Record):
    login: str = nested("data", "viewer", "login")


class Thread:
    """The comments of a pull request, among which one config keeps one."""

    def __init__(self, api: Api, number: int, name: str, scored: ScoredCommit) -> None:
        self._api = api
        self._url = f"{api.repo}/issues/{number}/comments"
        self._scored = scored
        self._marker = f"<!-- ragas-action {digest(name, size=8)} run "

    def write(self, report: str, *, create: bool) -> str:
        """Leave one comment, with the newest run's report, and say what was done."""
        body = f"{self._marker}{self._scored.run} -->\n{report}"
        if ours := self._find():
            return self._settle(ours, body)
        if not create:
            return "not needed: nothing moved"
        posted = self._api.call("POST", self._url, _Comment, {"body": body})
        self._author = posted.author  # surer than what the server said, or did not say, of the token
        self._settle(self._find() or [posted], body)  # Another run may have posted at the same moment.
        return "posted"

    def _settle(self, ours: list[_Comment], body: str) -> str:
        """Keep the oldest comment. Runs that race choose alike, so neither deletes what the other keeps."""
        kept, *extra = ours
        newest = max(ours, key=lambda comment: self._run_of(comment) or 0)
        yields = self._scored.yields_to(self._run_of(newest) or 0)
        if yields:
            body = newest.body
        if kept.body != body:
            self._api.call("PATCH", f"{self._api.repo}/issues/comments/{kept.id}", object, {"body": body})
        for comment in extra:
            with suppress(ApiError):  # the other run was first
                self._api.call("DELETE", f"{self._api.repo}/issues/comments/{comment.id}", object)
        return "left as it is: a newer run wrote it" if yields else "updated"

    def _find(self) -> list[_Comment]:
        """This config's comments, the oldest first. One may be on two pages, if the thread changes."""
        comments = {comment.id: comment for comment in self._api.pages(self._url, list[_Comment])}
        marked = [comment for _, comment in sorted(comments.items()) if self._run_of(comment) is not None]
        return [comment for comment in marked if comment.author == self._author]

    def _run_of(self, comment: _Comment) -> int | None:
        """The run that the comment's marker names; None if it lacks the marker."""
        stamp = re.match(rf"{self._marker}(\d+) -->", comment.body)
        return int(stamp[1]) if stamp else None

    @cached_property
    def _author(self) -> str:
        """The login that the token writes as. Only its comments count, since anyone can copy the marker."""
        api = self._api
        with suppress(ApiError):
            return api.call("GET", f"{api.url}/user", _User).login
        # The tokens of workflows and apps are refused there, and only GraphQL names them.
        with suppress(ApiError):  # It is retried by itself, so that the task goes on if only GraphQL is down.
            url, query = f"{api.url.removesuffix('/v3')}/graphql", {"query": "{viewer{login}}"}
            return api.retrying(lambda: api.call("POST", url, _Viewer, query)).login or _WORKFLOW_BOT
        return _WORKFLOW_BOT
