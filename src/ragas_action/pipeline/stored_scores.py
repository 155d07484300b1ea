"""Gates scores that already exist: two results or tables, or the shards of one run."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ragas_action import gate
from ragas_action.baseline import given_baseline
from ragas_action.ci.context import CiContext
from ragas_action.config.gate import ResourceSettings
from ragas_action.errors import DataError
from ragas_action.metrics.catalog import lookup
from ragas_action.pipeline import align, shards
from ragas_action.pipeline.assemble import Circumstances, assemble
from ragas_action.pipeline.rerun import keep_samples
from ragas_action.privacy import TextSetting, apply_text_policy
from ragas_action.result.io import is_result, read_result
from ragas_action.result.metrics import MetricResult
from ragas_action.result.models import Result
from ragas_action.result.run import BaselineInfo, Usage
from ragas_action.score_tables import ScoreOptions, read_scores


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
    result = _gated(current.replace(run=run, usage=Usage()), _aligned(before, current), found.info)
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
        head = _gated(head, _aligned(found.result, head), found.info)
    elif not head.error:
        head = _gated(head, before, head.baseline, resampled=True)
    return apply_text_policy(head, text, public=ci.may_be_public)


def _aligned(baseline: Result, head: Result) -> Result:
    renamed = align.with_current_metric_names(baseline, head.metrics)
    return align.with_current_row_ids(
        renamed, head.rows, strict=bool(head.removed_rows) or not head.run.config
    )


def _gated(
    head: Result, baseline: Result | None, info: BaselineInfo | None, *, resampled: bool = False
) -> Result:
    """`resampled`: its re-runs were made against this baseline."""
    old_ids = {row.id for row in baseline.rows} if baseline else set()
    if baseline and head.run.part:
        ids = {row.id for row in head.rows}
        baseline = baseline.replace(rows=[row for row in baseline.rows if row.id in ids])
    scores = gate.Scores(
        metrics=head.metrics,
        rows=[row.replace(cells=dict(row.cells)) for row in head.rows],
        removed_rows=[row for row in head.removed_rows if row.id in old_ids],
        rules=head.gate,
        resources=ResourceSettings(**{name: each.limits for name, each in head.resources.items()}),
        target=head.run.target,
        own_target=head.run.target,
        from_config=head.run.config is not None,
        reused=head.run.reused,
        part=head.run.part,
    )
    # Re-runs that were made against another baseline may not be the ones that this comparison needs.
    if head.run.can_rerun and (resampled or not gate.next_samples(replace(scores, can_rerun=True), baseline)):
        scores = replace(scores, was_rerun=True)
    keep_samples(scores, baseline)
    stopped = head.error if not head.findings.reasons else None
    return assemble(
        scores, baseline, Circumstances(head.run, info, head.usage, head.notes, head.replay, stopped)
    )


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
