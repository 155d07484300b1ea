"""Which commit a run stands on, and which one it should be compared with."""

import subprocess

from ragas_action.ci.context import Runner
from ragas_action.errors import BaselineError
from ragas_action.git.checkout import Commit
from ragas_action.git.command import object_id
from ragas_action.git.remote import Repository
from ragas_action.project import Location


def head_commit(location: Location) -> str | None:
    """The commit that is checked out, if any."""
    if not location.repository:
        return None
    command = ["git", f"--git-dir={location.repository / '.git'}", "rev-parse", "--verify", "--quiet", "HEAD"]
    try:
        return object_id(subprocess.run(command, capture_output=True, text=True).stdout.strip())
    except OSError:
        return None


def is_proposal(runner: Runner) -> bool:
    """Whether the job tests a change that is not merged yet."""
    return runner.event.startswith("pull_request") or runner.event == "merge_group"


def default_branches(runner: Runner) -> list[str]:
    named = runner.get("repository", "default_branch")
    return [named] if named else ["main", "master"]


def is_on_default_branch(runner: Runner) -> bool:
    ref = runner.env.get("GITHUB_REF") or runner.get("ref")
    return any(ref == f"refs/heads/{branch}" for branch in default_branches(runner))


def base_branch(runner: Runner) -> str:
    return runner.get("pull_request", "base", "ref") or runner.env.get("GITHUB_BASE_REF", "")


def base_commit(repository: Repository, runner: Runner) -> str:
    """The commit that a pull request or a merge group builds on."""
    head = repository.checkout.head
    if runner.event == "merge_group":
        base = object_id(runner.get("merge_group", "base_sha"))
    elif head and _is_test_merge(head, runner):
        base = head.parents[0]
    else:
        # The payload's base.sha can be stale, so it serves only where the branch is gone.
        branch, named = base_branch(runner), object_id(runner.get("pull_request", "base", "sha"))
        # A payload that names no base, as act's own does not, is taken to mean the default branch.
        branches = [branch] if branch else [] if named else default_branches(runner)
        tips = map(repository.history.tip, branches if repository.origin else [])
        tip = next(filter(None, tips), named)
        base = repository.history.merge_base(head.id, tip) if head and tip else None
    if not base:
        raise BaselineError(
            "The commit that this change builds on cannot be found.",
            fix="Run actions/checkout first, with its default ref or the pull request's head.",
        )
    return base


def _is_test_merge(head: Commit, runner: Runner) -> bool:
    """GitHub's own merge of the pull request into its base, not a merge that the author made."""
    proposed = runner.get("pull_request", "head", "sha")
    if len(head.parents) != 2 or head.id == proposed:
        return False
    return head.parents[1] == proposed or head.id == runner.env.get("GITHUB_SHA")
