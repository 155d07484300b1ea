"""A baseline as a store hands it over, and which results can be one."""

from dataclasses import dataclass, field

from ragas_action.errors import BaselineError, DataError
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


def parse_baseline(data: bytes, source: str, fix: str) -> Result:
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
