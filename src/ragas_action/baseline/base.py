"""What a change builds on: its base commit, and the config as it was there, which it cannot edit."""

import posixpath
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from ragas_action.ci.context import CiContext, Proposal
from ragas_action.errors import BaselineError, ConfigError
from ragas_action.git.command import Commit, Git, object_id
from ragas_action.git.remote import Repository, open_repository
from ragas_action.plumbing.safe_yaml import load_yaml
from ragas_action.project import Location

_MOST_DELETED = 50


@dataclass(frozen=True)
class BaseConfig:
    commit: str
    path: str
    """From the top of the repository. It is not the config's own path if the change renames it."""
    data: dict[str, Any] = field(repr=False)
    """The parsed YAML, not yet validated."""


def head_commit(location: Location, env: Mapping[str, str]) -> str | None:
    """The commit that is checked out, if git can tell."""
    if top := location.repository:
        with suppress(BaselineError):
            git = Git.at(top, env).with_env(GIT_DIR=str(top / ".git"))
            return git.words("rev-parse", "--verify", "HEAD")[0]
    return None


def base_commit(repository: Repository, ci: CiContext, proposal: Proposal) -> str:
    """The commit that a proposed change builds on. Raises BaselineError if it cannot be found."""
    head = repository.checkout.head
    if proposal.base_commit:
        base = object_id(proposal.base_commit)
    elif head and _is_test_merge(head, ci, proposal):
        base = head.parents[0]
    else:
        tip = _base_tip(repository, ci, proposal)
        base = repository.history.merge_base(head.id, tip) if head and tip else None
    if not base:
        raise BaselineError(
            "The commit that this change builds on cannot be found.",
            fix="Check out the change first. On GitHub, use actions/checkout with its default ref or the "
            "pull request's head.",
        )
    return base


def _base_tip(repository: Repository, ci: CiContext, proposal: Proposal) -> str | None:
    """Where the base branch stands now. The commit that the event names serves only if the branch is gone."""
    named = object_id(proposal.base_tip)
    if not repository.checkout.origin or (named and not proposal.base_branch):
        return named
    # An event that names no base, such as act's own, is taken to mean the default branch.
    branches = [proposal.base_branch] if proposal.base_branch else ci.default_branches
    return repository.history.tip(*branches) or named


def _is_test_merge(head: Commit, ci: CiContext, proposal: Proposal) -> bool:
    """Whether HEAD is the CI system's merge of the change into its base, and not the author's own."""
    if len(head.parents) != 2 or head.id == proposal.head_commit:
        return False
    return head.parents[1] == proposal.head_commit or head.id == ci.commit


def change_base(repository: Repository, ci: CiContext, baseline_commit: str | None) -> str | None:
    """The commit after which the work under test begins, or None where nothing tells.

    Outside a proposed change it is the later of the baseline's commit and the place where the branch left
    the default one. With neither it is HEAD, so that only what is not committed counts.
    """
    if ci.proposal:
        return base_commit(repository, ci, ci.proposal)
    checkout, history = repository.checkout, repository.history
    if not checkout.head:
        return None
    head, recorded = checkout.head.id, _within_reach(repository, ci, baseline_commit)
    if recorded == head or ci.on_default_branch:
        return recorded or head
    if ci.system and checkout.origin:
        tip = history.tip(*ci.default_branches)
    else:
        tip = checkout.remote_tip("HEAD", *ci.default_branches)
    fork = tip and history.merge_base(head, tip)
    if fork and fork != head and not (recorded and history.merge_base(fork, recorded) == fork):
        return fork
    return recorded or head


def _within_reach(repository: Repository, ci: CiContext, commit: str | None) -> str | None:
    """The commit, if the clone has it or may fetch it. CI's clones are shallow; a laptop may be offline."""
    checkout, commit = repository.checkout, object_id(commit)
    return commit if commit and ((ci.system and checkout.origin) or checkout.git.commit(commit)) else None


def base_config(location: Location, ci: CiContext, baseline_commit: str | None) -> BaseConfig | None:
    """The config in a proposed change's base commit, or else in the baseline's. None if git lacks it."""
    if not location.repository:
        return None
    with suppress(BaselineError), open_repository(location.repository, ci.env) as repository:
        if ci.proposal:
            commit: str | None = base_commit(repository, ci, ci.proposal)
        else:
            commit = _within_reach(repository, ci, baseline_commit)
        if commit:
            return config_at(repository, commit, location.relative(location.path))
    return None


def config_at(repository: Repository, commit: str, config: str) -> BaseConfig | None:
    """The config at `commit`, or else the one deleted since that is likeliest to be its former self.

    One that cannot be read does not count, so that a change can mend it.
    """
    snapshot, head = repository.snapshot(commit), repository.checkout.head
    changed = snapshot.changes(head.id, kinds="D") if head else []
    deleted = [path for path in changed if path.endswith((".yml", ".yaml"))]
    deleted.sort(key=lambda path: ("ragas" not in posixpath.basename(path), _distance(path, config)))
    for path in [config, *deleted[:_MOST_DELETED]]:
        with suppress(ConfigError):
            data = load_yaml(snapshot.read(path) or b"", path, ConfigError).data
            if isinstance(data, dict) and "dataset" in data:
                return BaseConfig(commit, path, data)
    return None


def _distance(path: str, other: str) -> int:
    return len(set(path.split("/")) ^ set(other.split("/")))
