"""A baseline as a store hands it over."""

from dataclasses import dataclass, field

from ragas_action.errors import BaselineError, DataError
from ragas_action.result.io import parse_result
from ragas_action.result.models import Result
from ragas_action.result.run import BaselineInfo


@dataclass(frozen=True)
class Found:
    result: Result
    info: BaselineInfo
    notes: list[str] = field(default_factory=list)
    """What the reader should know about the choice of this baseline."""


def parse_baseline(data: bytes, source: str, fix: str) -> Result:
    try:
        result = parse_result(data, source)
    except DataError as error:
        raise BaselineError(error.what, where=source, fix=f"{error.fix} {fix}") from None
    if flaw := why_unfit(result):
        raise BaselineError(flaw, where=source, fix=fix)
    return result


def why_unfit(result: Result) -> str | None:
    if result.verdict == "error":
        return "A run that could not evaluate cannot be a baseline."
    return "One shard of a run cannot be a baseline." if result.run.shard else None
