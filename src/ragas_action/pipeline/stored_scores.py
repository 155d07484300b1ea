"""Gates scores that already exist: two results or tables, or the shards of one run."""

from dataclasses import replace
from pathlib import Path

from ragas_action.baseline import given_baseline
from ragas_action.ci.context import CiContext
from ragas_action.errors import DataError
from ragas_action.gate import Gate
from ragas_action.metrics.catalog import lookup
from ragas_action.pipeline import shards
from ragas_action.pipeline.assemble import Circumstances, assemble
from ragas_action.privacy import TextSetting, apply_text_policy
from ragas_action.result.io import is_result, read_result
from ragas_action.result.models import Result
from ragas_action.result.run import BaselineInfo, Usage
from ragas_action.score_tables import ScoreOptions, read_scores
from ragas_action.suite.effective import stored_plan
from ragas_action.suite.plan import Plan, Purpose, Samples, Sampling


def compare(
    base: object, head: object, ci: CiContext, *, options: ScoreOptions | None = None, command: str = ""
) -> Result:
    """The verdict on `head` against `base`. Each is a result, a table of scores, or the path of either."""
    before, current = _sides(base, head, options or ScoreOptions())
    if current.run.shard:
        what, fix = "This result is one shard of a run.", "Run `ragas-action merge` first."
        raise DataError(what, where=_name(head), fix=fix)
    found = given_baseline(before, _name(base))
    # A table is no file of the repository, as far as anyone can tell, so its references may be private.
    committed = current.run.dataset_committed and current.run.config is not None
    run = current.run.replace(command=command, dataset_committed=committed)
    result = _gated(current.replace(run=run, usage=Usage()), before, found.info)
    if result.verdict != "error" and not any(metric.paired for metric in result.metrics.values()):
        raise DataError(
            "The two sides have no score in common that can be compared.",
            where=f"{_name(base)} and {_name(head)}",
            fix="Give the same rows, matched by `id` or by question, under the same metric and judge.",
        )
    return apply_text_policy(result, "auto", public=ci.may_be_public)


def merge(parts: shards.Named, ci: CiContext, text: TextSetting, baseline: Path | None = None) -> Result:
    """The verdict on the shards of one run, against the baseline that they saw unless one is given."""
    head, before = shards.join(parts)
    if baseline and not head.error:
        found = given_baseline(read_result(baseline), baseline.name)
        head = _gated(head, found.result, found.info)
    elif not head.error:
        head = _gated(head, before, head.baseline, Purpose.RECORD if ci.is_merged_change else Purpose.CHECK)
    return apply_text_policy(head, text, public=ci.may_be_public)


def _gated(
    head: Result, baseline: Result | None, info: BaselineInfo | None, own_purpose: Purpose | None = None
) -> Result:
    """The verdict on finished scores. They have an `own_purpose` if sampled against this very baseline."""
    plan = stored_plan(head, baseline, own_purpose or Purpose.CHECK)
    samples = {row.id: row for row in [*head.rows, *head.removed_rows] if row.id in plan.rows}
    if head.run.can_rerun and plan.rules.ask_again and (own_purpose or _has_its_reruns(plan, samples)):
        plan = replace(plan, sampling=Sampling.STORED_LIVE)
    stopped = None if head.findings.reasons else head.error
    given = Circumstances(head.run, info, head.usage, head.notes, head.replay, stopped)
    return assemble(Gate(plan, samples), given)


def _has_its_reruns(plan: Plan, samples: Samples) -> bool:
    """Whether the re-runs that were made against another baseline are all that this comparison needs."""
    asks = Gate(replace(plan, sampling=Sampling.LIVE), samples, unavailable=plan.rows).next_samples()
    return not any(ask.kind in ("rerun", "time") for ask in asks)


def _sides(base: object, head: object, options: ScoreOptions) -> tuple[Result, Result]:
    """Both sides as results. A table's columns take their names and directions from the other side."""
    base, head = (Path(given) if isinstance(given, str) else given for given in (base, head))
    before, current = _as_result(base), _as_result(head)
    before = before or read_scores(base, options, current.metrics if current else {})
    return before, current or read_scores(head, options, before.metrics)


def _as_result(given: object) -> Result | None:
    """The result that is given or named, or None for a table."""
    result = read_result(given) if isinstance(given, Path) and is_result(given) else given
    if not isinstance(result, Result):
        return None
    metrics = dict(result.metrics)
    for name, metric in result.metrics.items():
        # A result that holds only the stable part does not say which way is better, but its names do.
        if not metric.type and (kind := lookup(name)):
            metrics[name] = metric.replace(
                type=kind.name, lower_is_better=kind.lower_is_better, scale=kind.scale
            )
    return result.replace(metrics=metrics)


def _name(given: object) -> str:
    return Path(given).name if isinstance(given, str | Path) else "the given scores"
