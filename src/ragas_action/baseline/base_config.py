"""The config as it was before a change, which the change cannot edit."""

import posixpath
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from ragas_action.baseline.commits import base_commit
from ragas_action.ci.context import CiContext
from ragas_action.errors import BaselineError, ConfigError
from ragas_action.git.checkout import read_commit
from ragas_action.git.command import object_id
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


def base_config(location: Location, ci: CiContext, baseline_commit: str | None) -> BaseConfig | None:
    """The config in a proposed change's base commit, or else in the commit that the baseline names.

    For a proposed change, a base commit that cannot be fetched raises BaselineError.
    """
    if not location.repository:
        return None
    config = location.relative(location.path)
    with open_repository(location.repository, ci.env) as repository:
        if ci.proposal:
            try:
                base = base_commit(repository, ci, ci.proposal)
            except BaselineError:
                if repository.origin:
                    raise
                return None
            return next(configs_at(repository, base, config), None)
        with suppress(BaselineError):
            commit = object_id(baseline_commit)
            # The clones of CI are shallow. A laptop's is not, and may be offline.
            if commit and (ci.system or read_commit(repository.checkout.git, commit)):
                return next(configs_at(repository, commit, config), None)
    return None


def configs_at(repository: Repository, commit: str, config: str) -> Iterator[BaseConfig]:
    """The config at `commit`. Failing that, the configs deleted since, its likeliest former name first."""
    snapshot = repository.snapshot(commit)
    if data := _parse(snapshot.read(config), config):
        yield BaseConfig(commit, config, data)
    elif head := repository.checkout.head:
        deleted = [path for path in snapshot.changes(head.id, kinds="D") if path.endswith((".yml", ".yaml"))]
        deleted.sort(key=lambda path: ("ragas" not in posixpath.basename(path), _distance(path, config)))
        for path in deleted[:_MOST_DELETED]:
            if data := _parse(snapshot.read(path), path):
                yield BaseConfig(commit, path, data)


def _parse(content: bytes | None, path: str) -> dict[str, Any] | None:
    """The config's data, or None if it is unusable: a change must be able to mend a broken one."""
    with suppress(ConfigError):
        data = load_yaml(content or b"", path, ConfigError).data
        if isinstance(data, dict) and "dataset" in data:
            return data
    return None


def _distance(path: str, other: str) -> int:
    return len(set(path.split("/")) ^ set(other.split("/")))
