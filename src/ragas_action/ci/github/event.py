"""What a result is about: a commit, perhaps a pull request, and the workflow run that scored it."""

from dataclasses import dataclass
from typing import Any, Self
from urllib.parse import urlencode

from pydantic import AliasPath, AwareDatetime, Field

from ragas_action.ci.context import QUEUE_BRANCH, CiContext
from ragas_action.ci.github.api import Api
from ragas_action.plumbing.model import Record


def nested(*path: str) -> Any:
    """A text field that lies deeper in GitHub's reply. It is empty where the reply lacks it."""
    return Field("", validation_alias=AliasPath(*path))


class Label(Record):
    name: str


class Pull(Record):
    number: int
    created_at: AwareDatetime | None = None
    labels: list[Label] | None = None
    author: str = nested("user", "login")
    sha: str = nested("head", "sha")
    branch: str = nested("head", "ref")
    repository: str = nested("head", "repo", "full_name")
    base_branch: str = nested("base", "ref")
    base_repository: str = nested("base", "repo", "full_name")


@dataclass(frozen=True)
class ScoredCommit:
    sha: str | None
    """The commit that gets the status; None on events that get none."""
    number: int | None
    """The pull request, where the event names it."""
    run: int
    """The workflow run that scored. A later run has a higher number."""
    rerun: bool

    @classmethod
    def of(cls, ci: CiContext) -> Self:
        run = ci.env.get("GITHUB_RUN_ID", "")
        rerun = ci.env.get("GITHUB_RUN_ATTEMPT", "1") != "1"
        sha = number = None
        if ci.event == "workflow_run":
            run = str(ci.get("workflow_run", "id"))
            rerun = rerun or ci.get("workflow_run", "run_attempt") not in (None, 1)
            if ci.get("workflow_run", "event") == "pull_request":
                sha = ci.get("workflow_run", "head_sha")
        elif ci.event.startswith("pull_request"):
            sha = ci.get("pull_request", "head", "sha")
            number = ci.get("pull_request", "number") or ci.get("number")
        elif ci.event == "merge_group":
            sha = ci.get("merge_group", "head_sha")
            queued = QUEUE_BRANCH.search(ci.get("merge_group", "head_ref") or "")
            number = int(queued["number"]) if queued else None
        elif ci.is_push:
            sha = ci.commit
        return cls(sha, number, int(run) if run.isdecimal() else 0, rerun)

    def yields_to(self, run: int) -> bool:
        """Whether what `run` published must stay. A re-run was asked for by hand, so it is the newest."""
        return run > self.run and not self.rerun


def find_pull(api: Api, ci: CiContext, scored: ScoredCommit) -> Pull | None:
    """The pull request as it is now."""
    if scored.number:
        return api.call("GET", f"{api.repo}/pulls/{scored.number}", Pull)
    source = ci.get("workflow_run", "head_repository", "full_name")
    if not source:
        return None
    # For a fork, the event's own list of pull requests is empty.
    head = f"{source.partition('/')[0]}:{ci.get('workflow_run', 'head_branch')}"
    query = urlencode({"state": "open", "head": head, "per_page": 100})
    listed = api.call("GET", f"{api.repo}/pulls?{query}", list[Pull])
    found = [pull for pull in listed if (pull.sha, pull.repository) == (scored.sha, source)]
    found.sort(key=lambda pull: (pull.base_branch not in ci.default_branches, pull.number))
    return found[0] if found else None
