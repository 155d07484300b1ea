"""Makes a result the next baseline."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress

from ragas_action.baseline.branch import BRANCH, DataFolder, Entry, Files
from ragas_action.baseline.stored import DamagedBaselineError, check_usable, from_branch
from ragas_action.ci.context import CiContext
from ragas_action.errors import BaselineError
from ragas_action.git.checkout import Checkout
from ragas_action.git.command import Commit, object_id
from ragas_action.git.remote import open_repository
from ragas_action.privacy import apply_text_policy, withhold_text
from ragas_action.project import Location, Project
from ragas_action.result.io import dump_result, write_result
from ragas_action.result.models import Result
from ragas_action.result.run import RunInfo
from ragas_action.text import listing

MAX_FILE = 95 << 20
"""GitHub refuses a file over 100 MiB."""
Pictures = Mapping[str, Callable[[Result], str]]
"""For each file that the data branch shows beside the latest baseline, such as a badge, what draws it."""
_THIS_MACHINE = re.compile(r"localhost|::1|127(\.\d+){3}")
_USE_A_FILE = "or keep the baseline in a file: `baseline: {store: file, path: evals/baseline.json}`."
_COMPARE_LOCALLY = "To compare with a run of your own, keep its result.json and give it to `run --baseline`."
_LEFT_OUT = (
    " The repository may be public, so answers, passages and the judge's reasons were left out; "
    "`report: {text: show}` keeps them."
)


def record_baseline(project: Project, result: Result, ci: CiContext, pictures: Pictures) -> str:
    """Store the result, and say where it went."""
    check_usable(result)
    location, setting = project.location, project.config.report.text
    history = [point for point in result.history if not point.commit or point.commit != result.run.commit]
    stored = apply_text_policy(result.replace(history=history), setting, public=_may_be_public(location, ci))
    remark = _LEFT_OUT if setting == "auto" and stored.run.text != result.run.text else ""
    if file := project.config.baseline.path:
        return _to_file(location, file, stored) + remark
    return _to_branch(location, stored, ci, pictures) + remark


def check_recordable(project: Project, ci: CiContext) -> None:
    """Raise now what `record_baseline` would raise of any result, so that no run is paid for in vain."""
    if not project.config.baseline.path:
        with _open_for_recording(project.location, ci, RunInfo()):
            pass


def _may_be_public(location: Location, ci: CiContext) -> bool:
    """Whether strangers may read the baseline. Outside CI, they may if origin is on another machine."""
    if ci.system:
        return ci.may_be_public
    host = location.repository and Checkout(location.repository, ci.env).origin_host
    return bool(host and not _THIS_MACHINE.fullmatch(host))


def _to_file(location: Location, file: str, result: Result) -> str:
    path = location.root / file
    try:
        write_result(result, path)
    except OSError as error:
        what = f"The baseline cannot be written: {error.strerror}."
        raise BaselineError(what, where=file, fix="Check `baseline.path`.") from None
    return f"Wrote the baseline to {location.relative(path)}; commit it."


def _to_branch(location: Location, result: Result, ci: CiContext, pictures: Pictures) -> str:
    with _open_for_recording(location, ci, result.run) as (folder, commit):
        recorded_by = "ci" if ci.system else "local"
        result = result.with_run(commit=commit.id, name=location.name, recorded_by=recorded_by)
        data, remark = _within_limit(result)
        drawn: Files | None = None
        if ci.branch is None or ci.on_default_branch:
            drawn = {file: draw(result).encode() for file, draw in pictures.items()}
        folder.add(Entry(commit.time, commit.id), data, drawn)
    return f"Recorded the baseline of {location.name} for {commit.id[:7]} on the branch {BRANCH}.{remark}"


@contextmanager
def _open_for_recording(
    location: Location, ci: CiContext, run: RunInfo
) -> Iterator[tuple[DataFolder, Commit]]:
    """The folder to add to, and the commit that `run` scored. Raises if the run may not be recorded."""
    if ci.proposal:
        what = "A pull request or a merge group cannot record a baseline."
        raise BaselineError(what, fix="Record it on the push that follows the merge.")
    checkout = location.repository and Checkout(location.repository, ci.env)
    if not (checkout and checkout.origin and checkout.head):
        what = "The data branch needs a git repository with a commit, and a remote named origin."
        raise BaselineError(what, where=str(location.root), fix=f"Add them, {_USE_A_FILE}")
    scored = object_id(run.commit) or checkout.head.id
    if not (commit := checkout.git.commit(scored)):
        raise BaselineError(
            f"The result is of the commit {scored[:7]}, which this clone lacks.",
            fix="Check that commit out, or run `ragas-action baseline` with no result to score this one.",
        )
    if not ci.system and (edited := run.uncommitted or checkout.uncommitted(untracked=False)):
        raise BaselineError(
            f"A baseline is the scores of a commit, and there are uncommitted changes: {listing(edited)}.",
            fix=f"Commit or stash them first. {_COMPARE_LOCALLY}",
        )
    with open_repository(checkout.top, ci.env) as repository:
        folder = DataFolder(repository, location.name)
        if not ci.system:
            _refuse_to_replace_the_teams(folder, commit.id)
        yield folder, commit


def _refuse_to_replace_the_teams(folder: DataFolder, commit: str) -> None:
    """Raise if CI recorded the newest baseline, or may have recorded the commit's own."""
    newest = [entry.commit for entry in folder.newest_first()[:1]]
    for stored in folder.entries.keys() & {commit, *newest}:
        with suppress(DamagedBaselineError):
            recorded_by = from_branch(folder, stored).result.run.recorded_by
            if recorded_by == "ci" or (recorded_by is None and stored == commit):
                raise BaselineError(
                    f"A run outside CI does not replace the team's baseline, of {stored[:7]}.",
                    where=f"{folder.path} on branch {BRANCH}",
                    fix=f"Push to the default branch, or run its job again. {_COMPARE_LOCALLY}",
                )


def _within_limit(result: Result) -> tuple[bytes, str]:
    if len(data := dump_result(result)) <= MAX_FILE:
        return data, ""
    limit = f"{MAX_FILE >> 20} MiB"
    if len(data := dump_result(withhold_text(result))) <= MAX_FILE:
        return data, f" Answers, passages and the judge's reasons were left out, to stay under {limit}."
    raise BaselineError(f"The baseline is past the limit of {limit}.", fix="Split the dataset over configs.")
