"""Gates scores that already exist: two results or tables, or the shards of one run."""

from collections.abc import Mapping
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
from ragas_action.result.metrics import MetricResult
from ragas_action.result.models import Result
from ragas_action.result.run import BaselineInfo, Usage
from ragas_action.score_tables import ScoreOptions, read_scores
from ragas_action.suite import align
from ragas_action.suite.effective import make_plan, stored_suites
from ragas_action.suite.marks import marked
from ragas_action.suite.plan import Plan, Purpose, Samples, Sampling


def compare(
    base: object, head: object, ci: CiContext, *, options: ScoreOptions | None = None, command: str = ""
) -> Result:
    """Each side is a result, a table of scores, or the path of either."""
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


def merge(parts: shards.Parts, ci: CiContext, text: TextSetting, baseline: Path | None = None) -> Result:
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
    """The verdict on finished scores.

    `own_purpose` is given where they were sampled against this very baseline.
    """
    suite, restored = stored_suites(head)
    baseline = baseline and align.with_head_names(baseline, head.metrics)
    purpose = Purpose.INSPECT if head.run.part else own_purpose or Purpose.CHECK
    plan = make_plan(suite, baseline, purpose, Sampling.STORED_ONCE, restored)
    plan = marked(plan, head.documents, head.trailers)
    if head.run.part and plan.baseline:
        old_rows = [row for row in plan.baseline.rows if row.id in plan.rows]
        plan = replace(plan, baseline=plan.baseline.replace(rows=old_rows))
    plan = replace(plan, baseline_failed=head.run.baseline_failed and not baseline)
    samples = {row.id: row for row in [*head.rows, *head.removed_rows] if row.id in plan.rows}
    if head.run.reused:
        plan = replace(plan, sampling=Sampling.REUSED)
    elif head.run.can_rerun and plan.rules.ask_again and (own_purpose or _has_its_reruns(plan, samples)):
        plan = replace(plan, sampling=Sampling.STORED_LIVE)
    stopped = head.error if not head.findings.reasons else None
    return assemble(
        Gate(plan, samples), Circumstances(head.run, info, head.usage, head.notes, head.replay, stopped)
    )


def _has_its_reruns(plan: Plan, samples: Samples) -> bool:
    """Whether the re-runs that were made against another baseline are all that this comparison needs."""
    asks = Gate(replace(plan, sampling=Sampling.LIVE), samples, unavailable=plan.rows).next_samples()
    return not any(ask.kind in ("rerun", "time") for ask in asks)


def _sides(base: object, head: object, options: ScoreOptions) -> tuple[Result, Result]:
    """A table's columns take their names and directions from the other side, so a result is read first."""
    before, current = _result(base), _result(head)
    before = before or read_scores(_source(base), options, current.metrics if current else {})
    return before, current or read_scores(_source(head), options, before.metrics)


def _source(given: object) -> object:
    return Path(given) if isinstance(given, str) else given


def _result(given: object) -> Result | None:
    if isinstance(given, str | Path) and is_result(Path(given)):
        given = read_result(Path(given))
    return given.replace(metrics=_defined(given.metrics)) if isinstance(given, Result) else None


def _defined(metrics: Mapping[str, MetricResult]) -> dict[str, MetricResult]:
    """A result that holds only the stable part does not say which way is better, but its names do."""
    return {
        name: metric.replace(type=kind.name, lower_is_better=kind.lower_is_better, scale=kind.scale)
        if not metric.type and (kind := lookup(name))
        else metric
        for name, metric in metrics.items()
    }


def _name(given: object) -> str:
    return Path(given).name if isinstance(given, str | Path) else "the given scores"
