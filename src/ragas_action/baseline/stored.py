"""A baseline as a store hands it over, and which results can be one."""

from dataclasses import dataclass, field

from ragas_action.baseline.branch import BRANCH, DataFolder
from ragas_action.errors import BaselineError, DataError
from ragas_action.git.command import object_id
from ragas_action.result.io import parse_result
from ragas_action.result.models import Result
from ragas_action.result.run import BaselineInfo


class DamagedBaselineError(BaselineError):
    """A store holds a baseline that cannot be used."""


@dataclass(frozen=True)
class Found:
    result: Result
    info: BaselineInfo
    notes: list[str] = field(default_factory=list)
    """What the reader should know about the choice of this baseline."""


def given_baseline(result: Result, source: str) -> Found:
    """A result that the user names as the baseline."""
    check_usable(result, source)
    return Found(result, BaselineInfo(source=source, commit=result.run.commit))


def from_file(data: bytes, source: str) -> Found:
    if data.startswith(b"version https://git-lfs"):
        what = "The baseline is kept in Git LFS, which is not read."
        raise BaselineError(what, where=source, fix="Commit it as a plain file.")
    result = _parse(data, source, "Make it again with `ragas-action baseline`, and commit it.")
    return Found(result, BaselineInfo(source=source, commit=object_id(result.run.commit)))


def from_branch(folder: DataFolder, commit: str, behind: int = 0) -> Found:
    entry = folder.entries[commit]
    fix = "The next push to the default branch replaces it; then bring this change up to date."
    result = _parse(folder.read(entry), f"{folder.path}/{entry.file} on branch {BRANCH}", fix)
    return Found(result, BaselineInfo(source=f"branch {BRANCH}", commit=commit, behind=behind))


def _parse(data: bytes, source: str, fix: str) -> Result:
    try:
        result = parse_result(data, source)
        check_usable(result, source)
    except (DataError, BaselineError) as error:
        raise DamagedBaselineError(error.what, where=source, fix=fix) from None
    return result


def check_usable(result: Result, source: str = "") -> None:
    """Raise unless the result is of a whole, scored run, which alone can be a baseline."""
    if result.verdict == "error":
        what, fix = "A run that could not evaluate", "Fix its error, and run it again."
    elif result.run.shard:
        what, fix = "One shard of a run", "Join the shards with `ragas-action merge`."
    elif result.run.not_run:
        what, fix = "A run that stopped early", "Score every row, with `ragas-action run --all`."
    elif result.run.part:
        what, fix = "A run of only some rows", "Run the whole golden set."
    else:
        return
    raise BaselineError(f"{what} cannot be a baseline.", where=source, fix=fix)
