"""Makes a result the next baseline."""

from collections.abc import Callable, Mapping
from contextlib import suppress

from ragas_action.baseline.ancestry import BranchLookup
from ragas_action.baseline.branch import add_to_branch
from ragas_action.baseline.layout import BRANCH, Entry, folder_of
from ragas_action.baseline.stored import DamagedBaselineError, check_usable
from ragas_action.ci.context import CiContext
from ragas_action.errors import BaselineError
from ragas_action.git.checkout import Checkout, Commit, read_commit
from ragas_action.git.command import object_id
from ragas_action.git.origin import Origin
from ragas_action.git.remote import Repository, open_repository
from ragas_action.privacy import apply_text_policy, withhold_text
from ragas_action.project import Location, Project
from ragas_action.result.io import dump_result, write_result
from ragas_action.result.models import Result
from ragas_action.text import listing

MAX_FILE = 95 << 20
"""GitHub refuses a file over 100 MiB."""
Pictures = Mapping[str, Callable[[Result], str]]
"""For each file that the data branch shows beside the latest baseline, such as a badge, what draws it."""
_USE_A_FILE = "or keep the baseline in a file: `baseline: {store: file, path: evals/baseline.json}`."
_COMPARE_LOCALLY = "To compare with a run of your own, keep its result.json and give it to `run --baseline`."


def record_baseline(project: Project, result: Result, ci: CiContext, pictures: Pictures) -> str:
    """Store the result, and say where it went."""
    check_usable(result)
    location = project.location
    history = [point for point in result.history if not point.commit or point.commit != result.run.commit]
    result, remark = _without_private_text(project, result.model_copy(update={"history": history}), ci)
    if file := project.config.baseline.path:
        return _to_file(location, file, result) + remark
    return _to_branch(location, result, ci, pictures) + remark


def check_recordable(project: Project, ci: CiContext) -> None:
    """Raise now what `record_baseline` would raise of any result, so that no run is paid for in vain."""
    if not project.config.baseline.path:
        checkout, head = _checkout(project.location, ci)
        with open_repository(checkout.top, ci.env) as repository:
            _check_outside_ci(repository, ci, project.location.name, head, [])


def _without_private_text(project: Project, result: Result, ci: CiContext) -> tuple[Result, str]:
    setting = project.config.report.text
    stored = apply_text_policy(result, setting, public=_may_be_public(project.location, ci))
    if setting == "auto" and stored.run.text != result.run.text:
        return stored, (
            " The repository may be public, so answers, passages and the judge's reasons were left out; "
            "`report: {text: show}` keeps them."
        )
    return stored, ""


def _may_be_public(location: Location, ci: CiContext) -> bool:
    """Whether strangers may read the baseline. Outside CI, they may if origin is on another machine."""
    if ci.system:
        return ci.may_be_public
    origin = location.repository and Origin.of(Checkout(location.repository, ci.env))
    return bool(origin and not origin.is_on_this_machine)


def _to_file(location: Location, file: str, result: Result) -> str:
    path = location.root / file
    try:
        write_result(result, path)
    except OSError as error:
        what = f"The baseline cannot be written: {error.strerror}."
        raise BaselineError(what, where=file, fix="Check `baseline.path`.") from None
    return f"Wrote the baseline to {location.relative(path)}; commit it."


def _checkout(location: Location, ci: CiContext) -> tuple[Checkout, Commit]:
    if ci.proposal:
        what = "A pull request or a merge group cannot record a baseline."
        raise BaselineError(what, fix="Record it on the push that follows the merge.")
    checkout = location.repository and Checkout(location.repository, ci.env)
    if not checkout or not Origin.of(checkout):
        what = "The data branch needs a git repository with a remote named origin."
        raise BaselineError(what, where=str(location.root), fix=f"Add the remote, {_USE_A_FILE}")
    if not checkout.head:
        raise BaselineError("The repository has no commit yet.", fix=f"Make one, {_USE_A_FILE}")
    return checkout, checkout.head


def _check_outside_ci(
    repository: Repository, ci: CiContext, name: str, commit: Commit, edited: list[str]
) -> None:
    """Outside CI, refuse to record uncommitted changes, or to replace a baseline that CI recorded."""
    if ci.system:
        return
    if edited := edited or repository.checkout.uncommitted(untracked=False):
        raise BaselineError(
            f"A baseline is the scores of a commit, and there are uncommitted changes: {listing(edited)}.",
            fix=f"Commit or stash them first. {_COMPARE_LOCALLY}",
        )
    lookup = BranchLookup(repository, ci)
    stored = lookup.listing(name)
    for entry in filter(None, {stored.entries.get(commit.id), stored.newest if stored.entries else None}):
        with suppress(DamagedBaselineError):
            recorded_by = lookup.read(name, entry).result.run.recorded_by
            # A baseline that does not say who recorded it may be CI's, so it is at least not overwritten.
            if recorded_by == "ci" or (recorded_by is None and entry.commit == commit.id):
                raise BaselineError(
                    f"A run outside CI does not replace the team's baseline, of {entry.commit[:7]}.",
                    where=f"{folder_of(name)} on branch {BRANCH}",
                    fix=f"Push to the default branch, or run its job again. {_COMPARE_LOCALLY}",
                )


def _to_branch(location: Location, result: Result, ci: CiContext, pictures: Pictures) -> str:
    checkout, head = _checkout(location, ci)
    commit = _scored_commit(result, checkout) or head
    result = result.with_run(commit=commit.id, name=location.name, recorded_by="ci" if ci.system else "local")
    with open_repository(checkout.top, ci.env) as repository:
        _check_outside_ci(repository, ci, location.name, commit, result.run.uncommitted)
        data, remark = _within_limit(result)
        is_latest = ci.branch is None or ci.on_default_branch
        drawn = {file: draw(result).encode() for file, draw in pictures.items()} if is_latest else None
        add_to_branch(repository, location.name, Entry(commit.time, commit.id), data, drawn)
    return f"Recorded the baseline of {location.name} for {commit.id[:7]} on the branch {BRANCH}.{remark}"


def _scored_commit(result: Result, checkout: Checkout) -> Commit | None:
    """The commit that the result says it scored, which need not be the one checked out now."""
    if not (scored := object_id(result.run.commit)):
        return None
    if commit := read_commit(checkout.git, scored):
        return commit
    raise BaselineError(
        f"The result is of the commit {scored[:7]}, which this clone lacks.",
        fix="Check that commit out, or run `ragas-action baseline` with no result to score this one.",
    )


def _within_limit(result: Result) -> tuple[bytes, str]:
    if len(data := dump_result(result)) <= MAX_FILE:
        return data, ""
    limit = f"{MAX_FILE >> 20} MiB"
    if len(data := dump_result(withhold_text(result))) <= MAX_FILE:
        return data, f" Answers, passages and the judge's reasons were left out, to stay under {limit}."
    raise BaselineError(f"The baseline is past the limit of {limit}.", fix="Split the dataset over configs.")
