"""The one comment that each config keeps on a pull request, and its Markdown."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ragas_action.ci.context import CiContext
from ragas_action.ci.github.accept import Acceptance, is_acceptable
from ragas_action.ci.github.api import Api, ApiError
from ragas_action.ci.github.api_models import Comment, User, Viewer
from ragas_action.ci.github.event import ScoredCommit
from ragas_action.git.command import object_id
from ragas_action.plumbing.digest import digest
from ragas_action.report import Links, Report, render_comment
from ragas_action.report.markdown import escape
from ragas_action.report.markup import Advice
from ragas_action.result.models import Result
from ragas_action.text import line

LIMIT = 64_800
"""Bytes of report, which leaves room for the marker under GitHub's 65,000."""
_WORKFLOW_BOT = "github-actions[bot]"


def links_for(result: Result, ci: CiContext, scored: ScoredCommit, artifact: str | None) -> Links:
    server = ci.env.get("GITHUB_SERVER_URL", "").rstrip("/")
    if not (server and ci.repository):
        return Links(artifact=artifact)
    home = f"{server}/{ci.repository}"
    commit = object_id(result.run.commit) or scored.sha
    run = f"{home}/actions/runs/{scored.run}" if scored.run else None
    return Links(commit and f"{home}/blob/{commit}", run, artifact)


@dataclass(frozen=True)
class CommentBody:
    result: Result
    ci: CiContext
    links: Links
    template: Path | None
    label: str

    def render(self, acceptance: Acceptance, limit: int) -> str:
        by = acceptance.by
        accepted = by and f"{by} accepted this result, for this commit only. A new push is checked again."
        ending = "".join(f"\n> {escape(Advice(line(text)))}\n" for text in self._remarks(acceptance))
        left = limit - len(ending.encode())
        report = render_comment(Report(self.result, self.links, accepted), template=self.template, limit=left)
        return report + ending

    def _remarks(self, acceptance: Acceptance) -> Iterator[str]:
        ci, result = self.ci, self.result
        if ci.event == "workflow_run" and ci.from_fork and result.verdict != "error":
            yield "These scores come from the fork's own run, which its author controls."
        # The way out is not advertised in a layout that the user wrote.
        offer = self.label and not (acceptance.by or self.template or result.run.shard)
        on_pull = ci.event in ("pull_request", "workflow_run")
        if acceptance.why_not:
            yield acceptance.why_not
        elif offer and on_pull and is_acceptable(result, keyless=ci.from_fork or ci.lacks_secrets):
            yield f"To merge this commit as it is, a maintainer can add the label `{self.label}`."


class Thread:
    """The comments of a pull request, among which one config keeps one."""

    def __init__(self, api: Api, number: int, name: str, scored: ScoredCommit) -> None:
        self._api = api
        self._url = f"{api.repo}/issues/{number}/comments"
        self._scored = scored
        self._marker = f"<!-- ragas-action {digest(name, size=8)} run "
        self._stamp = re.compile(rf"{self._marker}(\d+) -->")

    def write(self, report: str, *, create: bool) -> str:
        """Leave one comment, with the newest run's report, and say what was done."""
        body = f"{self._marker}{self._scored.run} -->\n{report}"
        ours = self._find()
        if ours:
            return self._settle(ours, body)
        if not create:
            return "not needed: nothing moved"
        posted = self._post(body)
        if posted.user:
            self._author = posted.user.login  # surer than what the server said, or did not say, of the token
        # Another run may have posted at the same moment.
        self._settle(self._find() or [posted], body)
        return "posted"

    def _post(self, body: str) -> Comment:
        tried = False

        def post() -> Comment:
            nonlocal tried
            # A POST whose reply was lost may have made the comment.
            if tried and (ours := self._find()):
                return ours[0]
            tried = True
            return self._api.once("POST", self._url, Comment, {"body": body})

        return self._api.retrying(post)

    def _settle(self, ours: list[Comment], body: str) -> str:
        """Keep the oldest comment. Runs that race choose alike, so neither deletes what the other keeps."""
        kept, *extra = ours
        newest = max(ours, key=self._run_of)
        yields = self._scored.yields_to(self._run_of(newest))
        if yields:
            body = newest.body
        if kept.body != body:
            self._api.call("PATCH", f"{self._api.repo}/issues/comments/{kept.id}", object, {"body": body})
        for comment in extra:
            with suppress(ApiError):  # the other run was first, or the next one will do it
                self._api.call("DELETE", f"{self._api.repo}/issues/comments/{comment.id}", object)
        return "left as it is: a newer run wrote it" if yields else "updated"

    def _find(self) -> list[Comment]:
        marked = {c.id: c for c in self._api.pages(self._url, list[Comment]) if self._stamp.match(c.body)}
        return [c for _, c in sorted(marked.items()) if c.user and c.user.login == self._author]

    def _run_of(self, comment: Comment) -> int:
        stamp = self._stamp.match(comment.body)
        return int(stamp[1]) if stamp else 0

    @cached_property
    def _author(self) -> str:
        """The login that the token writes as. Only its comments count, since anyone can copy the marker."""
        api = self._api
        try:
            return api.call("GET", f"{api.url}/user", User).login
        except ApiError as error:
            if error.transient:
                raise
        # The tokens of workflows and apps are refused there, and only GraphQL names them.
        try:
            url = f"{api.url.removesuffix('/v3')}/graphql"
            return api.call("POST", url, Viewer, {"query": "{viewer{login}}"}).data["viewer"].login
        except ApiError:
            return _WORKFLOW_BOT
