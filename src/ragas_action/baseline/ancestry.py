"""Chooses among the baselines on the data branch: that of a commit, or else of its nearest ancestor."""

from functools import cached_property

from ragas_action.baseline.branch import DataBranch
from ragas_action.baseline.layout import BRANCH, Entry, Listing, folder_of
from ragas_action.baseline.stored import DamagedBaselineError, Found, parse_baseline
from ragas_action.ci.context import CiContext
from ragas_action.errors import BaselineError
from ragas_action.git.command import object_id
from ragas_action.git.remote import Repository
from ragas_action.result.run import BaselineInfo

_STACKED = (
    "The branch that this pull request builds on has no baseline at its tip, so its own changes since the "
    "baseline count here too."
)
_NO_ANCESTOR = "No ancestor of this commit has a baseline, so it is compared with the newest one."
_REPLACED = "The next push to the default branch replaces it; then bring this change up to date."


class BranchLookup:
    def __init__(self, repository: Repository, ci: CiContext) -> None:
        self._repository = repository
        self._history = repository.history
        self._ci = ci

    def for_base(self, name: str, base: str) -> Found | None:
        """The baseline of a change that builds on `base`."""
        if not (entries := self.listing(name).entries):
            return None
        if not (commit := self._history.nearest(base, entries)):
            raise BaselineError(
                f"There are baselines, but none for the base commit {base[:7]} or an ancestor of it.",
                where=f"branch {BRANCH}",
                fix="Bring the change up to date with the default branch.",
            )
        behind, proposal = self._history.distance(commit, base), self._ci.proposal
        is_stacked = behind and proposal and proposal.base_branch not in ("", *self._ci.default_branches)
        return self.read(name, entries[commit], behind, [_STACKED] if is_stacked else [])

    def for_head(self, name: str, *, skip_damaged: bool) -> Found | None:
        """The baseline of a push, a scheduled or manual run, or a run in a local clone."""
        listing = self.listing(name)
        notes: list[str] = []
        while listing.entries:
            previous = self._previous(listing)
            # With no ancestor, an error would keep a branch whose history was rewritten from ever recording.
            entry = previous or listing.newest
            try:
                if previous:
                    return self.read(name, entry, self._behind(entry.commit), notes)
                return self.read(name, entry, 0, [*notes, _NO_ANCESTOR])
            except DamagedBaselineError:
                if not skip_damaged:
                    raise
            notes.append(f"The baseline of {entry.commit[:7]} is damaged, so an earlier one is used.")
            listing = listing.without(entry)
        return None

    def listing(self, name: str) -> Listing:
        return self._branch.listing(name) if self._repository.origin else Listing({})

    def read(self, name: str, entry: Entry, behind: int = 0, notes: list[str] | None = None) -> Found:
        where = f"{folder_of(name)}/{entry.file} on branch {BRANCH}"
        result = parse_baseline(self._branch.read(entry), where, _REPLACED)
        info = BaselineInfo(source=f"branch {BRANCH}", commit=entry.commit, behind=behind)
        return Found(result, info, notes or [])

    def _previous(self, listing: Listing) -> Entry | None:
        """The baseline of HEAD or its nearest ancestor. A push that is run again skips its own."""
        head, entries = self._repository.checkout.head, listing.entries
        if not head:
            return None
        if self._ci.is_push and head.parents:
            if head.parents[0] in entries:
                return entries[head.parents[0]]
            if earlier := self._history.nearest(head.id, entries.keys() - {head.id}):
                return entries[earlier]
        return entries.get(self._history.nearest(head.id, entries) or "")

    def _behind(self, commit: str) -> int:
        """The commits between the baseline's and the start of this push or feature branch."""
        checkout = self._repository.checkout
        if not checkout.head or commit == (head := checkout.head.id):
            return 0
        if self._ci.is_push:
            start = object_id(self._ci.previous_commit)
        else:
            tip = checkout.remote_tip("HEAD", *self._ci.default_branches)
            start = head if tip == head else tip and self._history.merge_base(head, tip)
        return self._history.distance(commit, start) if start else 0

    @cached_property
    def _branch(self) -> DataBranch:
        return DataBranch(self._repository.scratch("lookup"))
