"""`paths`: whether anything that could move a score changed since the baseline."""

import os
import posixpath
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pathspec import GitIgnoreSpec

from ragas_action.baseline.base import base_commit
from ragas_action.baseline.stored import Found
from ragas_action.ci.context import CiContext
from ragas_action.errors import BaselineError
from ragas_action.git.checkout import Checkout
from ragas_action.git.command import object_id
from ragas_action.git.remote import open_repository
from ragas_action.project import Location, Project

_UPWARD = re.compile(r"(?:\.\.?(?:/+|$))*")
_SUBMODULE = "160000"


def uncommitted(project: Project, ci: CiContext) -> list[str]:
    """The edits that a result includes and its commit does not, where `paths` or recording needs them."""
    config, top = project.config, project.location.repository
    if top and (config.paths or not (ci.system or config.baseline.path)):
        with suppress(BaselineError):
            return Checkout(top, ci.env).uncommitted(untracked=False)
    return []


def is_committed(location: Location, ci: CiContext, path: Path) -> bool:
    """Whether the repository itself holds a file or folder. One that a submodule holds does not count."""
    top = location.repository
    if not (top and path.resolve().is_relative_to(top)):
        return False
    try:
        listed = Checkout(top, ci.env).git.records("ls-files", "-z", "--stage", "--", str(path.resolve()))
    except BaselineError:
        return False
    return any(not entry.startswith(_SUBMODULE) for entry in listed)


def is_untouched(project: Project, ci: CiContext, found: Found, also: Sequence[Path]) -> bool:
    """Whether `paths`, the config and `also` are as at the baseline's commit. False where that is unknown."""
    top, commit = project.location.repository, object_id(found.info.commit)
    # A scheduled run tests no change. It looks for drift in what git does not hold, such as a model.
    if not (project.config.paths and top and commit) or ci.is_scheduled_or_manual:
        return False
    # ValueError: a path outside the repository, or an invalid pattern.
    with suppress(BaselineError, ValueError), open_repository(top, ci.env) as repository:
        checkout = repository.checkout
        if not checkout.head:
            return False
        changed = found.result.run.uncommitted + checkout.uncommitted(untracked=True)
        changed += repository.snapshot(commit).changes(checkout.head.id)
        if ci.proposal:  # The change may be a revert, which leads back to the baseline's commit.
            changed += repository.snapshot(base_commit(repository, ci, ci.proposal)).changes(checkout.head.id)
        return not _may_matter(changed, project, checkout, [project.location.path, *also])
    return False


def _may_matter(changed: list[str], project: Project, checkout: Checkout, inputs: list[Path]) -> bool:
    """Whether any changed path is watched, or git cannot see all that is."""
    top = checkout.top.resolve()
    watched = path_patterns(project.config.paths or [], project.location.root, top)
    documents = path_patterns(project.config.documents or [], project.location.root, top)
    # A link counts under its own name and under its target's.
    names = {Path(os.path.normpath(path.parent.resolve() / path.name)) for path in inputs}
    files = {path.relative_to(top).as_posix() for path in names | {path.resolve() for path in inputs}}
    tracked = checkout.git.records("ls-files", "-z")
    # Git cannot see a generated or ignored file change, and patterns that match nothing are a mistake.
    seen = all(any(_is_in(path, file) for path in tracked) for file in files)
    if not (seen and any(map(watched.match_file, tracked))):
        return True
    return any(
        watched.match_file(path)
        or documents.match_file(path)
        or any(_is_in(path, file) for file in files)
        or (top / path).is_dir()  # a submodule or a link, which may hold anything
        for path in changed
    )


def path_patterns(lines: Sequence[str], root: Path, top: Path) -> GitIgnoreSpec:
    """The patterns of a config in `root`, for paths from `top`. One that leads out of it is a ValueError."""
    folder = root.resolve().relative_to(top).as_posix()
    return GitIgnoreSpec.from_lines([_from_top(folder, line) for line in lines])


def _is_in(path: str, file_or_folder: str) -> bool:
    return path == file_or_folder or path.startswith(f"{file_or_folder}/")


def _from_top(folder: str, line: str) -> str:
    """A .gitignore pattern in `folder`, which may begin with ../, as one at the top of the repository."""
    sign, pattern = ("!", line[1:]) if line.startswith("!") else ("", line)
    rest = _UPWARD.sub("", pattern, count=1)
    start = posixpath.normpath(posixpath.join(folder, pattern.removesuffix(rest)))
    if start.split("/")[0] == "..":
        raise ValueError(line)
    if "/" not in pattern.rstrip("/") and rest == pattern:
        rest = f"**/{rest}"
    prefix = "" if start == "." else "/" + re.sub(r"([\[\]*?\\])", r"\\\1", start)
    return f"{sign}{prefix}/{rest.lstrip('/') or '**'}"
