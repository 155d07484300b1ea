"""Choosing among the baselines on the data branch."""

from functools import cached_property

from ragas_action.baseline.branch import BRANCH, DataBranch, Entry, Listing, folder_of
from ragas_action.baseline.stored import Found, parse_baseline
from ragas_action.ci.context import CiContext
from ragas_action.errors import BaselineError
from ragas_action.git.command import object_id
from ragas_action.git.remote import Repository
from ragas_action.result.run import BaselineInfo


class BranchLookup:
    def __init__(self, repository: Repository, ci: CiContext) -> None:
        self._repository = repository
        self._history = repository.history
        self._ci = ci

    def for_base(self, name: str, base: str) -> Found | None:
        """The baseline of a change that builds on `base`."""
        if not (entries := self._listing(name).entries):
            return None
        if not (commit := self._history.nearest(base, entries)):
            raise BaselineError(
                f"There are baselines, but none for the base commit {base[:7]} or an ancestor of it.",
                where=f"branch {BRANCH}",
                fix="Bring the change up to date with the default branch, or check out the base commit and "
                "run `ragas-action baseline`.",
            )
        behind = self._history.distance(commit, base)
        notes = []
        proposal = self._ci.proposal
        if behind and proposal and proposal.base_branch not in ("", *self._ci.default_branches):
            notes.append(
                "The branch that this pull request builds on has no baseline at its tip, so its own changes "
                "since the baseline count here too."
            )
        return self._found(name, entries[commit], behind, notes)

    def for_head(self, name: str) -> Found | None:
        """The baseline of a push, a scheduled or manual run, or a run in a local clone."""
        listing = self._listing(name)
        if not listing.entries:
            return None
        head = self._repository.checkout.head
        if head and (commit := self._previous(head.id, head.parents, listing)):
            return self._found(name, listing.entries[commit], self._behind(commit, head.id), [])
        # Not an error, or a default branch whose history was rewritten could never record a baseline again.
        note = "No ancestor of this commit has a baseline, so it is compared with the newest one."
        return self._found(name, listing.latest or max(listing.entries.values()), 0, [note])

    def _previous(self, head: str, parents: list[str], listing: Listing) -> str | None:
        """A push that is run again is compared with what it was compared with at first, not with itself."""
        is_push = self._ci.is_push and parents
        if is_push and parents[0] in listing.entries:
            return parents[0]
        if is_push and (earlier := self._history.nearest(head, listing.entries.keys() - {head})):
            return earlier
        return self._history.nearest(head, listing.entries)

    def _behind(self, commit: str, head: str) -> int:
        """Counted to where the work began: the push's own commits and a feature branch's are not missing."""
        if commit == head:
            return 0
        ci, checkout = self._ci, self._repository.checkout
        if ci.is_push:
            start = object_id(ci.previous_commit)
        else:
            tip = checkout.remote_tip("HEAD", *ci.default_branches)
            start = head if tip == head else tip and self._history.merge_base(head, tip)
        return self._history.distance(commit, start) if start else 0

    @cached_property
    def _branch(self) -> DataBranch:
        return DataBranch(self._repository.scratch("data"))

    def _listing(self, name: str) -> Listing:
        return self._branch.listing(name) if self._repository.origin else Listing({})

    def _found(self, name: str, entry: Entry, behind: int, notes: list[str]) -> Found:
        where = f"{folder_of(name)}/{entry.file} on branch {BRANCH}"
        result = parse_baseline(self._branch.read(entry), where, "Or delete this file from the branch.")
        return Found(
            result, BaselineInfo(source=f"branch {BRANCH}", commit=entry.commit, behind=behind), notes
        )
