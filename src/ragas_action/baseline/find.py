"""Finds the stored result that a run is compared with."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import ValidationError

from ragas_action.baseline.ancestry import BranchLookup
from ragas_action.baseline.position import base_commit, is_proposal
from ragas_action.baseline.stored import Found, parse_baseline
from ragas_action.ci.context import Runner
from ragas_action.config.settings import BaselineSettings
from ragas_action.errors import BaselineError, ConfigError
from ragas_action.git.command import object_id
from ragas_action.git.remote import Repository, Snapshot, open_repository
from ragas_action.project import Location, Project
from ragas_action.result.run import BaselineInfo
from ragas_action.safe_yaml import load_yaml


def find_baseline(project: Project, runner: Runner) -> Found | None:
    """None only on a first run. A lookup that fails raises BaselineError."""
    location, file = project.location, project.config.baseline.path
    if location.repository and is_proposal(runner):
        with open_repository(location.repository, runner.env) as repository:
            return find_for_proposal(project, runner, repository)
    if file:
        return read_from_disk(location, location.root / file)
    if not location.repository:
        return None
    with open_repository(location.repository, runner.env) as repository:
        return BranchLookup(repository, runner).for_head(location.name)


_MOST_DELETED = 50


@dataclass(frozen=True)
class _Place:
    """A file's path in the repository, or a name on the data branch."""

    file: str = ""
    name: str = ""


def find_for_proposal(project: Project, runner: Runner, repository: Repository) -> Found | None:
    location = project.location
    try:
        base = base_commit(repository, runner)
    except BaselineError:
        if repository.origin or project.config.baseline.path:
            raise
        return None  # With no remote there is no data branch, whatever the base.
    snapshot, lookup = repository.snapshot(base), BranchLookup(repository, runner)
    config = location.relative(location.path)
    own = _place(project.config.baseline, config, location.label, repository)
    for place, note in _places(own, config, location.label, snapshot, repository):
        found = read_from_commit(snapshot, place.file) if place.file else lookup.for_base(place.name, base)
        if found:
            return replace(found, notes=[note, *found.notes]) if note else found
    return None


def _places(
    own: _Place, config: str, label: str | None, snapshot: Snapshot, repository: Repository
) -> Iterator[tuple[_Place, str]]:
    """Where to look, in order, each with what the reader must be told if the baseline is there."""
    before = _settings(snapshot, config)
    if before and (former := _place(before, config, label, repository)) != own:
        moved = "This change moves the baseline (`baseline` in the config)."
        yield former, f"{moved} It is compared with the baseline in the old place."
        yield own, f"{moved} The old place has none, so it is compared with the one in the new place."
        return
    yield own, ""
    if before or not (head := repository.checkout.head):
        return
    deleted = [path for path in snapshot.changes(head.id, kinds="D") if path.endswith((".yml", ".yaml"))]
    deleted.sort(key=lambda path: ("ragas" not in posixpath.basename(path), _distance(path, config)))
    for path in deleted[:_MOST_DELETED]:
        if settings := _settings(snapshot, path):
            note = f"This change removes {path} and adds {config}. It is compared with the former's baseline."
            yield _place(settings, path, label, repository), note


def _distance(path: str, other: str) -> int:
    return len(set(path.split("/")) ^ set(other.split("/")))


def _place(settings: BaselineSettings, config: str, label: str | None, repository: Repository) -> _Place:
    if not settings.path:
        return _Place(name=label or config)
    top = repository.checkout.top.resolve()
    path = (top / config).parent.joinpath(settings.path).resolve()
    if not path.is_relative_to(top):
        raise ConfigError(
            "`baseline.path` lies outside the repository, so it cannot be read from the base commit.",
            where=config,
            fix="Commit the file, or give it with `--baseline FILE`.",
        )
    return _Place(file=path.relative_to(top).as_posix())


def _settings(snapshot: Snapshot, path: str) -> BaselineSettings | None:
    """None where the commit has no usable config there: a change must be able to mend a broken one."""
    try:
        data = load_yaml(snapshot.read(path) or b"", path, ConfigError).data
        if isinstance(data, dict) and "dataset" in data:
            return BaselineSettings.model_validate(data.get("baseline") or {})
    except (ConfigError, ValidationError):
        pass
    return None


_FIX = "Or delete the file, and make it again with `ragas-action baseline`."


def read_from_disk(location: Location, path: Path) -> Found | None:
    source = location.relative(path)
    try:
        return _found(path.read_bytes(), source)
    except FileNotFoundError:
        return None
    except OSError as error:
        what = f"The baseline cannot be read: {error.strerror}."
        raise BaselineError(what, where=source, fix="Check `baseline.path`.") from None


def read_from_commit(snapshot: Snapshot, path: str) -> Found | None:
    data = snapshot.read(path)
    return None if data is None else _found(data, path)


def _found(data: bytes, source: str) -> Found:
    if data.startswith(b"version https://git-lfs"):
        what = "The baseline is kept in Git LFS, which is not read."
        raise BaselineError(what, where=source, fix="Commit it as a plain file.")
    result = parse_baseline(data, source, _FIX)
    return Found(result, BaselineInfo(source=source, commit=object_id(result.run.commit)))
