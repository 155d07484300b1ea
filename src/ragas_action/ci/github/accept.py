"""The label by which a maintainer lets one commit past a red check.

A label stays on a pull request when it is pushed to, and a commit's dates are its author's to choose. So the
label counts only where GitHub's own records show that this commit was the head when it was applied.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from urllib.parse import quote, urlencode

from ragas_action.ci.context import DEPENDABOT, CiContext
from ragas_action.ci.github.api import Api, ApiError
from ragas_action.ci.github.api_models import IssueEvent, Permission, Pull, User, WorkflowRuns
from ragas_action.ci.github.status import ACCEPTED, earlier_statuses
from ragas_action.result.models import Result
from ragas_action.text import short_name

_WRITERS = ("admin", "write")


@dataclass(frozen=True)
class Acceptance:
    by: str | None = None
    why_not: str | None = None
    """Why a label that is on the pull request does not count."""


def find_acceptance(api: Api, ci: CiContext, pull: Pull, sha: str, result: Result, label: str) -> Acceptance:
    """Who, if anyone, accepted `result` for the commit `sha` of a pull request."""
    wanted = {label.lower(), f"{label}:{short_name(result.run.name) or result.run.name}".lower()}
    present = [each.name for each in pull.labels or [] if each.name.lower() in wanted]
    history = _LabelHistory(api, ci, pull, sha, result.run.name)
    keyless = pull.head.repo != pull.base.repo or pull.user == User(login=DEPENDABOT)
    why_not = None
    for name in present:
        if not is_acceptable(result, keyless=keyless):
            why = "it cannot accept a run that could not evaluate"
        elif not (login := history.who_applied(name)):
            why = "it was not applied to this commit. To accept this commit, remove it and add it again"
        elif not _can_write(api, login):
            why = f"{login}, who applied it, has no write access"
        else:
            return Acceptance(by=login)
        why_not = f"The label `{name}` does not count: {why}."
    return Acceptance(why_not=why_not)


def is_acceptable(result: Result, *, keyless: bool) -> bool:
    """`keyless`: whether the pull request is of a kind that GitHub gives no secrets."""
    if result.verdict == "error":
        return keyless and result.error is not None and result.error.stage == "key"
    return bool(result.exit_code)


def _can_write(api: Api, login: str) -> bool:
    url = f"{api.repo}/collaborators/{quote(login, safe='')}/permission"
    try:
        return api.call("GET", url, Permission).permission in _WRITERS
    except ApiError as error:
        if error.status == 404:  # not a user, as an app is not
            return False
        raise


@dataclass
class _LabelHistory:
    api: Api
    ci: CiContext
    pull: Pull
    sha: str
    name: str

    def who_applied(self, label: str) -> str | None:
        """Who last applied the label, if this commit was the head at that time."""
        get = self.ci.get
        if get("action") == "labeled" and get("label", "name") == label:
            return str(get("sender", "login"))
        applied = [e for e in self._events if e.event == "labeled" and e.label and e.label.name == label]
        last = max(applied, key=lambda event: event.created_at, default=None)
        if last and last.actor and (self._was_accepted(last.created_at) or self._was_head(last.created_at)):
            return last.actor.login
        return None

    @cached_property
    def _events(self) -> list[IssueEvent]:
        return list(self.api.pages(f"{self.api.repo}/issues/{self.pull.number}/events", list[IssueEvent]))

    def _was_accepted(self, since: datetime) -> bool:
        """Whether an earlier run found it so, and recorded that on the commit."""
        return any(
            status.created_at >= since and (status.target_url or "").endswith(ACCEPTED)
            for status in earlier_statuses(self.api, self.sha, self.name)
        )

    def _was_head(self, when: datetime) -> bool:
        """A commit that was the head before `when`, and is now, can only have left it by a force-push."""
        forced = [
            event.created_at
            for event in self._events
            if event.event == "head_ref_force_pushed"
            and not (event.commit_id == self.sha and event.created_at < when)
        ]
        return self.pull.head.sha == self.sha and any(
            seen < when and all(push < seen for push in forced) for seen in self._times_seen_as_head()
        )

    def _times_seen_as_head(self) -> Iterator[datetime]:
        get = self.ci.get
        if stamp := get("pull_request", "updated_at") or get("workflow_run", "created_at"):
            yield datetime.fromisoformat(stamp)
        head, opened = self.pull.head, self.pull.created_at
        query = urlencode(
            {"head_sha": self.sha, "branch": head.ref, "event": "pull_request", "per_page": 100}
        )
        with suppress(ApiError):  # a private repository shows its runs only with `actions: read`
            runs = self.api.call("GET", f"{self.api.repo}/actions/runs?{query}", WorkflowRuns).workflow_runs
            for run in runs:
                # An earlier pull request from this branch tells nothing of this one.
                if run.head_repository == head.repo and opened and run.created_at >= opened:
                    yield run.created_at
