"""The commit that a run scores, and the commit that a proposed change builds on."""

from collections.abc import Mapping
from contextlib import suppress

from ragas_action.ci.context import CiContext, Proposal
from ragas_action.errors import BaselineError
from ragas_action.git.checkout import Commit, read_commit
from ragas_action.git.command import Git, object_id
from ragas_action.git.remote import Repository
from ragas_action.project import Location


def head_commit(location: Location, env: Mapping[str, str]) -> str | None:
    """The commit that is checked out, if git can tell."""
    if top := location.repository:
        with suppress(BaselineError):
            git = Git.at(top, env).with_env(GIT_DIR=str(top / ".git"))
            return git.words("rev-parse", "--verify", "HEAD")[0]
    return None


def base_commit(repository: Repository, ci: CiContext, proposal: Proposal) -> str:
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
    if not repository.origin or (named and not proposal.base_branch):
        return named
    # An event that names no base, such as act's own, is taken to mean the default branch.
    tips = map(
        repository.history.tip, [proposal.base_branch] if proposal.base_branch else ci.default_branches
    )
    return next(filter(None, tips), named)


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
    head, recorded = checkout.head.id, object_id(baseline_commit)
    # The clones of CI are shallow. A laptop's is not, and may be offline.
    if recorded and not (ci.system and repository.origin) and not read_commit(checkout.git, recorded):
        recorded = None
    if recorded == head or ci.on_default_branch:
        return recorded or head
    if ci.system and repository.origin:
        tip = next(filter(None, map(history.tip, ci.default_branches)), None)
    else:
        tip = checkout.remote_tip("HEAD", *ci.default_branches)
    fork = tip and history.merge_base(head, tip)
    if fork and fork != head and not (recorded and history.merge_base(fork, recorded) == fork):
        return fork
    return recorded or head
