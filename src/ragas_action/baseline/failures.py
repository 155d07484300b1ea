"""Remembers that a first baseline failed, so that pull requests do not then pass as first runs."""

from contextlib import suppress
from pathlib import Path

from ragas_action.baseline.branch import DataFolder, folder_of
from ragas_action.ci.context import CiContext
from ragas_action.errors import UserError
from ragas_action.git.remote import open_repository
from ragas_action.project import Location, Project

_MARK = "recording-failed.txt"
_TEXT = b"A job that was to record the first baseline failed. Its log says why.\n"


def note_failure(project: Project, ci: CiContext) -> None:
    """Leave a mark on the data branch, and one in the cache in case the branch is what cannot be written."""
    location = project.location
    if not (ci.system and location.repository) or ci.proposal or project.config.baseline.path:
        return
    with suppress(OSError):
        _in_cache(location).parent.mkdir(parents=True, exist_ok=True)
        _in_cache(location).write_bytes(_TEXT)
    with suppress(UserError), open_repository(location.repository, ci.env) as repository:
        folder = DataFolder(repository, location.name)
        if not folder.files:
            folder.push({_MARK: _TEXT}, f"Note that {folder.path} has no baseline")


def recording_failed(project: Project, ci: CiContext) -> bool:
    """Whether a proposed change that found no baseline should have found one."""
    location = project.location
    if not (ci.proposal and location.repository) or project.config.baseline.path:
        return False
    if _in_cache(location).exists():
        return True
    with open_repository(location.repository, ci.env) as repository:
        return _MARK in DataFolder(repository, location.name).files


def _in_cache(location: Location) -> Path:
    return location.state / "cache" / f"{folder_of(location.name)}-{_MARK}"
