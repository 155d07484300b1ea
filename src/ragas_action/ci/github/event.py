"""What a result is about: a commit, perhaps a pull request, and the workflow run that scored it."""

import re
from dataclasses import dataclass
from typing import Self
from urllib.parse import urlencode

from ragas_action.ci.context import CiContext
from ragas_action.ci.github.api import Api
from ragas_action.ci.github.api_models import Pull

_QUEUED = re.compile(r"gh-readonly-queue/.+/pr-(\d+)-[0-9a-f]+$")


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
        env = ci.env
        run = env.get("GITHUB_RUN_ID", "")
        rerun = env.get("GITHUB_RUN_ATTEMPT", "1") != "1"
        sha = number = None
        if ci.event == "workflow_run":
            run = str(ci.get("workflow_run", "id"))
            rerun = rerun or ci.get("workflow_run", "run_attempt") not in (None, 1)
            if ci.get("workflow_run", "event") == "pull_request":
                sha = ci.get("workflow_run", "head_sha")
        elif ci.get("pull_request") or ci.event.startswith("pull_request"):
            sha = ci.get("pull_request", "head", "sha")
            number = ci.get("pull_request", "number") or ci.get("number")
        elif ci.event == "merge_group":
            sha = ci.get("merge_group", "head_sha")
            queued = _QUEUED.search(ci.get("merge_group", "head_ref") or "")
            number = int(queued[1]) if queued else None
        elif ci.event == "push":
            sha = env.get("GITHUB_SHA")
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
    found = [
        pull
        for pull in api.call("GET", f"{api.repo}/pulls?{query}", list[Pull])
        if pull.head.sha == scored.sha and pull.head.repo and pull.head.repo.full_name == source
    ]
    default = ci.get("repository", "default_branch")
    return min(found, key=lambda pull: (pull.base.ref != default, pull.number), default=None)
