"""Finds the stored result that a run is compared with."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from ragas_action.baseline.ancestry import BranchLookup
from ragas_action.baseline.base_config import configs_at
from ragas_action.baseline.commits import base_commit
from ragas_action.baseline.stored import DamagedBaselineError, Found, parse_baseline
from ragas_action.ci.context import CiContext, Proposal
from ragas_action.config.settings import BaselineSettings, read_section
from ragas_action.errors import BaselineError, ConfigError
from ragas_action.git.command import object_id
from ragas_action.git.remote import Repository, open_repository
from ragas_action.project import Location, Project
from ragas_action.result.run import BaselineInfo


def find_baseline(project: Project, ci: CiContext, *, recording: bool = False) -> Found | None:
    """None only on a first run. A lookup that fails raises BaselineError.

    A run that is `recording` the next baseline does without a damaged one, or nothing could replace it.
    """
    location, file = project.location, project.config.baseline.path
    if ci.proposal:
        if not location.repository:
            raise BaselineError(
                "The checkout has no .git folder, so the baseline of this change cannot be found.",
                fix="Install git before the checkout step: without it, actions/checkout downloads only the "
                "files. Or name a baseline with `--baseline FILE`.",
            )
        with open_repository(location.repository, ci.env) as repository:
            return _for_proposal(project, ci, ci.proposal, repository)
    if file:
        return _from_disk(location, location.root / file, skip_damaged=recording)
    if not location.repository:
        return None
    # The shards of a push do not record, but their merge does.
    skip_damaged = recording or ci.is_merged_change
    with open_repository(location.repository, ci.env) as repository:
        return BranchLookup(repository, ci).for_head(location.name, skip_damaged=skip_damaged)


@dataclass(frozen=True)
class _Place:
    """A file's path in the repository, or a name on the data branch."""

    file: str = ""
    name: str = ""


def _for_proposal(
    project: Project, ci: CiContext, proposal: Proposal, repository: Repository
) -> Found | None:
    try:
        base = base_commit(repository, ci, proposal)
    except BaselineError:
        if repository.origin or project.config.baseline.path:
            raise
        return None  # With no remote there is no data branch, whatever the base.
    lookup = BranchLookup(repository, ci)
    for place, note in _places(project, repository, base):
        if place.file:
            data = repository.snapshot(base).read(place.file)
            found = None if data is None else _from_file(data, place.file)
        else:
            found = lookup.for_base(place.name, base)
        if found:
            return replace(found, notes=[note, *found.notes]) if note else found
    return None


def _places(project: Project, repository: Repository, base: str) -> Iterator[tuple[_Place, str]]:
    """Where to look, in order, each with what the reader must be told if the baseline is there."""
    config, label = project.location.relative(project.location.path), project.location.label
    own = _place(project.config.baseline, config, label, repository)
    for before in configs_at(repository, base, config):
        if not (settings := read_section(before.data, "baseline", BaselineSettings)):
            continue
        former = _place(settings, before.path, label, repository)
        if before.path != config:
            renamed = f"This change removes {before.path} and adds {config}."
            yield former, "" if former == own else f"{renamed} It is compared with the former's baseline."
        elif former != own:
            moved = "This change moves the baseline (`baseline` in the config)."
            yield former, f"{moved} It is compared with the baseline in the old place."
            yield own, f"{moved} The old place has none, so it is compared with the one in the new place."
            return
    yield own, ""


def _place(settings: BaselineSettings, config: str, label: str | None, repository: Repository) -> _Place:
    if not settings.path:
        return _Place(name=label or config)
    top = repository.checkout.top.resolve()
    path = (top / os.fsdecode(config.encode())).parent.joinpath(settings.path).resolve()
    if not path.is_relative_to(top):
        raise ConfigError(
            "`baseline.path` lies outside the repository, so it cannot be read from the base commit.",
            where=config,
            fix="Commit the file, or give it with `--baseline FILE`.",
        )
    return _Place(file=path.relative_to(top).as_posix())


def _from_disk(location: Location, path: Path, *, skip_damaged: bool) -> Found | None:
    source = location.relative(path)
    try:
        return _from_file(path.read_bytes(), source)
    except FileNotFoundError:
        return None
    except DamagedBaselineError:
        if skip_damaged:
            return None
        raise
    except OSError as error:
        what = f"The baseline cannot be read: {error.strerror}."
        raise BaselineError(what, where=source, fix="Check `baseline.path`.") from None


def _from_file(data: bytes, source: str) -> Found:
    if data.startswith(b"version https://git-lfs"):
        what = "The baseline is kept in Git LFS, which is not read."
        raise BaselineError(what, where=source, fix="Commit it as a plain file.")
    result = parse_baseline(data, source, "Make it again with `ragas-action baseline`, and commit it.")
    return Found(result, BaselineInfo(source=source, commit=object_id(result.run.commit)))
