"""What a result is about: a commit, perhaps a pull request, and the workflow run that scored it."""

import re
from dataclasses import dataclass
from typing import Self
from urllib.parse import urlencode

from ragas_action.ci.context import Runner
from ragas_action.ci.github.api import Api, Pull

_QUEUED = re.compile(r"gh-readonly-queue/.+/pr-(\d+)-[0-9a-f]+$")


@dataclass(frozen=True)
class Subject:
    sha: str | None
    """The commit that gets the status; None on events that get none."""
    number: int | None
    """The pull request, where the event names it."""
    run: int
    """The workflow run that scored. A later run has a higher number."""
    rerun: bool

    @classmethod
    def of(cls, runner: Runner) -> Self:
        env = runner.env
        run = env.get("GITHUB_RUN_ID", "")
        rerun = env.get("GITHUB_RUN_ATTEMPT", "1") != "1"
        sha = number = None
        if runner.event == "workflow_run":
            run = str(runner.get("workflow_run", "id"))
            rerun = rerun or runner.get("workflow_run", "run_attempt") not in (None, 1)
            if runner.get("workflow_run", "event") == "pull_request":
                sha = runner.get("workflow_run", "head_sha")
        elif runner.get("pull_request") or runner.event.startswith("pull_request"):
            sha = runner.get("pull_request", "head", "sha")
            number = runner.get("pull_request", "number") or runner.get("number")
        elif runner.event == "merge_group":
            sha = runner.get("merge_group", "head_sha")
            queued = _QUEUED.search(runner.get("merge_group", "head_ref") or "")
            number = int(queued[1]) if queued else None
        elif runner.event == "push":
            sha = env.get("GITHUB_SHA")
        return cls(sha, number, int(run) if run.isdecimal() else 0, rerun)

    def yields_to(self, run: int) -> bool:
        """Whether what `run` published must stay. A re-run was asked for by hand, so it is the newest."""
        return run > self.run and not self.rerun


def find_pull(api: Api, runner: Runner, subject: Subject) -> Pull | None:
    """The pull request as it is now."""
    if subject.number:
        return api.call("GET", f"{api.repo}/pulls/{subject.number}", Pull)
    source = runner.get("workflow_run", "head_repository", "full_name")
    if not source:
        return None
    # For a fork, the event's own list of pull requests is empty.
    head = f"{source.partition('/')[0]}:{runner.get('workflow_run', 'head_branch')}"
    query = urlencode({"state": "open", "head": head, "per_page": 100})
    found = [
        pull
        for pull in api.call("GET", f"{api.repo}/pulls?{query}", list[Pull])
        if pull.head.sha == subject.sha and pull.head.repo and pull.head.repo.full_name == source
    ]
    default = runner.get("repository", "default_branch")
    return min(found, key=lambda pull: (pull.base.ref != default, pull.number), default=None)
