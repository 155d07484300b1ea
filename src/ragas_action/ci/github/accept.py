"""The label by which a maintainer lets one commit past a red check.

A label stays on a pull request when it is pushed to, and a commit's dates are its author's to choose. So the
label counts only where GitHub's own records show that this commit was the head when it was applied.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from urllib.parse import quote, urlencode

from pydantic import AwareDatetime

from ragas_action.ci.context import DEPENDABOT, CiContext
from ragas_action.ci.github.api import Api, ApiError, NotFoundError
from ragas_action.ci.github.event import Pull, nested
from ragas_action.ci.github.status import ACCEPTED, earlier_statuses
from ragas_action.plumbing.model import Record
from ragas_action.result.models import Result
from ragas_action.text import short_name


class _Event(Record):
    event: str
    created_at: AwareDatetime
    commit_id: str | None = None
    actor: str = nested("actor", "login")
    label: str = nested("label", "name")


class _Run(Record):
    created_at: AwareDatetime
    repository: str = nested("head_repository", "full_name")


class _Runs(Record):
    workflow_runs: list[_Run]


class _Access(Record):
    permission: str


@dataclass(frozen=True)
class Acceptance:
    by: str | None = None
    why_not: str | None = None
    """Why a label that is on the pull request does not count."""


def find_acceptance(api: Api, ci: CiContext, pull: Pull, sha: str, result: Result, label: str) -> Acceptance:
    """Who, if anyone, accepted `result` for the commit `sha` of a pull request."""
    wanted = {label.lower(), f"{label}:{short_name(result.run.name) or result.run.name}".lower()}
    present = [each.name for each in pull.labels or [] if each.name.lower() in wanted]
    keyless = pull.repository != pull.base_repository or pull.author == DEPENDABOT
    why_not = None
    for name in present:
        if not is_acceptable(result, keyless=keyless):
            why = "it cannot accept a run that could not evaluate"
        elif not (login := _who_applied(name, api, ci, pull, sha, result.run.name)):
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
        return api.call("GET", url, _Access).permission in ("admin", "write")
    except NotFoundError:  # not a user, as an app is not
        return False


def _who_applied(label: str, api: Api, ci: CiContext, pull: Pull, sha: str, name: str) -> str | None:
    """Who last applied the label, if `sha` was the head at that time."""
    if ci.get("action") == "labeled" and ci.get("label", "name") == label:
        return str(ci.get("sender", "login"))
    events = list(api.pages(f"{api.repo}/issues/{pull.number}/events", list[_Event]))
    applied = [event for event in events if (event.event, event.label) == ("labeled", label)]
    if not applied:
        return None
    last = max(applied, key=lambda event: event.created_at)
    # An earlier run may have found it so, and recorded that on the commit.
    for status in earlier_statuses(api, sha, name):
        if status.created_at >= last.created_at and (status.target_url or "").endswith(ACCEPTED):
            return last.actor
    if pull.sha != sha:
        return None
    # A commit that was the head before the label, and is now, can only have left it by a force-push.
    forced = [
        event.created_at
        for event in events
        if event.event == "head_ref_force_pushed"
        and not (event.commit_id == sha and event.created_at < last.created_at)
    ]
    for seen in _times_seen_as_head(api, ci, pull):
        if seen < last.created_at and all(push < seen for push in forced):
            return last.actor
    return None


def _times_seen_as_head(api: Api, ci: CiContext, pull: Pull) -> Iterator[datetime]:
    if stamp := ci.get("pull_request", "updated_at") or ci.get("workflow_run", "created_at"):
        yield datetime.fromisoformat(stamp)
    query = urlencode({"head_sha": pull.sha, "branch": pull.branch, "event": "pull_request", "per_page": 100})
    with suppress(ApiError):  # a private repository shows its runs only with `actions: read`
        for run in api.call("GET", f"{api.repo}/actions/runs?{query}", _Runs).workflow_runs:
            # An earlier pull request from this branch tells nothing of this one.
            if run.repository == pull.repository and pull.created_at and run.created_at >= pull.created_at:
                yield run.created_at
