"""Finds the stored result that a run is compared with."""

import os
from dataclasses import replace
from pathlib import Path

from ragas_action.baseline.base import base_commit, config_at
from ragas_action.baseline.branch import BRANCH, DataFolder
from ragas_action.baseline.stored import DamagedBaselineError, Found, from_branch, from_file
from ragas_action.ci.context import CiContext, Proposal
from ragas_action.config.settings import BaselineSettings, read_section
from ragas_action.errors import BaselineError, ConfigError
from ragas_action.git.command import object_id
from ragas_action.git.remote import Repository, open_repository
from ragas_action.project import Location, Project

_STACKED = (
    "The branch that this pull request builds on has no baseline at its tip, so its own changes since the "
    "baseline count here too."
)
_NO_ANCESTOR = "No ancestor of this commit has a baseline, so it is compared with the newest one."
_MOVED = "This change moves the baseline (`baseline` in the config)."


def find_baseline(project: Project, ci: CiContext, *, recording: bool = False) -> Found | None:
    """None only on a first run. A lookup that fails raises BaselineError.

    A run that is `recording` the next baseline does without a damaged one, or nothing could replace it.
    """
    location, file = project.location, project.config.baseline.path
    if file and not ci.proposal:
        return _from_disk(location, location.root / file, skip_damaged=recording)
    if location.repository:
        with open_repository(location.repository, ci.env) as repository:
            if ci.proposal:
                return _for_proposal(project, ci, ci.proposal, repository)
            # The shards of a push do not record, but their merge does.
            return _for_head(repository, ci, location.name, skip_damaged=recording or ci.is_merged_change)
    if ci.proposal:
        raise BaselineError(
            "The checkout has no .git folder, so the baseline of this change cannot be found.",
            fix="Install git before the checkout step: without it, actions/checkout downloads only the "
            "files. Or name a baseline with `--baseline FILE`.",
        )
    return None


def _from_disk(location: Location, path: Path, *, skip_damaged: bool) -> Found | None:
    source = location.relative(path)
    try:
        return from_file(path.read_bytes(), source)
    except FileNotFoundError:
        return None
    except DamagedBaselineError:
        if skip_damaged:
            return None
        raise
    except OSError as error:
        what = f"The baseline cannot be read: {error.strerror}."
        raise BaselineError(what, where=source, fix="Check `baseline.path`.") from None


def _for_proposal(
    project: Project, ci: CiContext, proposal: Proposal, repository: Repository
) -> Found | None:
    """The baseline of the base commit, from where that commit's config keeps it, or else the change's."""
    try:
        base = base_commit(repository, ci, proposal)
    except BaselineError:
        if repository.checkout.origin or project.config.baseline.path:
            raise
        return None  # With no remote there is no data branch, whatever the base.
    config, label = project.location.relative(project.location.path), project.location.label

    def read(place: Path | str, note: str = "") -> Found | None:
        if isinstance(place, Path):
            data = repository.snapshot(base).read(place.as_posix())
            found = None if data is None else from_file(data, place.as_posix())
        else:
            found = _for_base(repository, place, base)
            if found and found.info.behind and proposal.base_branch not in ("", *ci.default_branches):
                found = replace(found, notes=[_STACKED])
        return replace(found, notes=[note, *found.notes]) if found and note else found

    own = _place(project.config.baseline, config, label, repository)
    before = config_at(repository, base, config)
    settings = before and read_section(before.data, "baseline", BaselineSettings)
    if not (before and settings) or (former := _place(settings, before.path, label, repository)) == own:
        return read(own)
    if before.path != config:
        renamed = f"This change removes {before.path} and adds {config}."
        return read(former, f"{renamed} It is compared with the former's baseline.") or read(own)
    found = read(former, f"{_MOVED} It is compared with the baseline in the old place.")
    return found or read(own, f"{_MOVED} The old place has none, so it is compared with the new one.")


def _place(settings: BaselineSettings, config: str, label: str | None, repository: Repository) -> Path | str:
    """Where a config keeps its baseline: a file's path in the repository, or a name on the data branch."""
    if not settings.path:
        return label or config
    top = repository.checkout.top.resolve()
    path = (top / os.fsdecode(config.encode())).parent.joinpath(settings.path).resolve()
    if not path.is_relative_to(top):
        raise ConfigError(
            "`baseline.path` lies outside the repository, so it cannot be read from the base commit.",
            where=config,
            fix="Commit the file, or give it with `--baseline FILE`.",
        )
    return path.relative_to(top)


def _for_base(repository: Repository, name: str, base: str) -> Found | None:
    """The data branch's baseline of `base`, or of its nearest ancestor."""
    folder = DataFolder(repository, name)
    if not folder.entries:
        return None
    if commit := repository.history.nearest(base, folder.entries):
        return from_branch(folder, commit, repository.history.distance(commit, base))
    raise BaselineError(
        f"There are baselines, but none for the base commit {base[:7]} or an ancestor of it.",
        where=f"branch {BRANCH}",
        fix="Bring the change up to date with the default branch.",
    )


def _for_head(repository: Repository, ci: CiContext, name: str, *, skip_damaged: bool) -> Found | None:
    """The data branch's baseline for a push, a scheduled or manual run, or a run in a local clone."""
    folder = DataFolder(repository, name)
    commits, notes = [entry.commit for entry in folder.newest_first()], list[str]()
    while commits:
        ancestor = _previous(repository, ci, set(commits))
        # With no ancestor, an error would keep a branch whose history was rewritten from ever recording.
        commit = ancestor or commits[0]
        try:
            found = from_branch(folder, commit, _behind(repository, ci, commit) if ancestor else 0)
            return replace(found, notes=notes if ancestor else [*notes, _NO_ANCESTOR])
        except DamagedBaselineError:
            if not skip_damaged:
                raise
        notes.append(f"The baseline of {commit[:7]} is damaged, so an earlier one is used.")
        commits.remove(commit)
    return None


def _previous(repository: Repository, ci: CiContext, commits: set[str]) -> str | None:
    """Of these commits, HEAD or its nearest ancestor. A push that is run again skips its own."""
    head, history = repository.checkout.head, repository.history
    if not head:
        return None
    if ci.is_push and head.parents:
        if head.parents[0] in commits:
            return head.parents[0]
        if earlier := history.nearest(head.id, commits - {head.id}):
            return earlier
    return history.nearest(head.id, commits)


def _behind(repository: Repository, ci: CiContext, commit: str) -> int:
    """The commits between the baseline's and the start of this push or feature branch."""
    checkout, history = repository.checkout, repository.history
    if not checkout.head or commit == (head := checkout.head.id):
        return 0
    if ci.is_push:
        start = object_id(ci.previous_commit)
    else:
        tip = checkout.remote_tip("HEAD", *ci.default_branches)
        start = tip and history.merge_base(head, tip)
    return history.distance(commit, start) if start else 0
