"""Gates results that already exist: two of them, or the shards of one."""

from pathlib import Path

from ragas_action import gate
from ragas_action.baseline import Found
from ragas_action.dataset.scores import read_scores
from ragas_action.errors import DataError
from ragas_action.metrics.catalog import lookup
from ragas_action.pipeline import records, shards
from ragas_action.pipeline.prepare import given_baseline
from ragas_action.pipeline.rejudging import under_current_names
from ragas_action.privacy import withhold_text
from ragas_action.result.io import is_result, read_result
from ragas_action.result.models import Result
from ragas_action.result.run import Usage


def compare(base: object, head: object, command: str = "") -> Result:
    """Each side is a result, a table of scores, or the path of either."""
    found, current = given_baseline(_side(base), _name(base)), _side(head)
    if current.run.shard:
        raise DataError(
            "This result is one shard of a run.", where=_name(head), fix="Run `ragas-action merge` first."
        )
    run = current.run.model_copy(update={"command": command})
    result = _against(current.model_copy(update={"run": run, "usage": Usage()}), found)
    if result.verdict != "error" and not any(metric.paired for metric in result.metrics.values()):
        raise DataError(
            "The two sides have no score in common that can be compared.",
            where=f"{_name(base)} and {_name(head)}",
            fix="Give the same rows, matched by `id` or by question, under the same metric and judge.",
        )
    return result


def merge(parts: shards.Parts, baseline: Path | None = None) -> Result:
    if stopped := shards.stopped_shard(parts):
        return stopped
    head, base = shards.join(parts)
    return (
        _against(head, given_baseline(read_result(baseline), baseline.name))
        if baseline
        else _gated(head, base)
    )


def _against(head: Result, found: Found) -> Result:
    base = under_current_names(found.result, head.metrics)
    return _gated(
        head.model_copy(update={"baseline": found.info, "history": records.history_after(base)}), base
    )


def _gated(head: Result, base: Result | None) -> Result:
    result = gate.carry_samples(gate.decide(head, base), base)
    return withhold_text(result) if head.run.text == "withheld" else result


def _side(given: object) -> Result:
    if isinstance(given, Result):
        return given
    if isinstance(given, str | Path):
        return _defined(read_result(Path(given))) if is_result(Path(given)) else read_scores(Path(given))
    return read_scores(given)


def _defined(result: Result) -> Result:
    """A result that holds only the stable part does not say which way is better, but its names do."""
    metrics = dict(result.metrics)
    for name, metric in metrics.items():
        if not metric.type and (kind := lookup(name)):
            known = {"type": kind.name, "lower_is_better": kind.lower_is_better, "scale": kind.scale}
            metrics[name] = metric.model_copy(update=known)
    return result.model_copy(update={"metrics": metrics})


def _name(given: object) -> str:
    return Path(given).name if isinstance(given, str | Path) else "the given scores"
