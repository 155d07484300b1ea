"""Scores a sample's rows with the metrics and the judge of a config."""

import asyncio
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ragas_action.calibrate.sample import LabelledRows, RowScores
from ragas_action.ci.context import CiContext
from ragas_action.config.metrics import MetricSettings
from ragas_action.errors import ConfigError, DataError, suggest
from ragas_action.metrics.catalog import NAMES, lookup
from ragas_action.metrics.kind import CONVERSATION
from ragas_action.metrics.resolve import Metric, plan_metrics
from ragas_action.pipeline import open_project
from ragas_action.project import Project, locate, project_from
from ragas_action.score_tables.definitions import spelling
from ragas_action.scoring.backend import Outcome
from ragas_action.scoring.scorer import Scorer
from ragas_action.scoring.setup import Setup
from ragas_action.text import count, listing, money

Progress = Callable[[str, int, int], None]


@dataclass
class Judged:
    scores: dict[str, RowScores]
    notes: list[str] = field(default_factory=list)


def judge_sample(
    sample: LabelledRows,
    configs: Sequence[Path],
    wanted: Sequence[str],
    env: Mapping[str, str],
    progress: Progress,
) -> Judged:
    """The sample's scores. Each of `configs` adds all its metrics, or else ragas.yml adds missing ones."""
    judged = Judged(dict(sample.stored))
    stored = {spelling(name) for name in sample.stored}
    missing = [name for name in wanted if spelling(name) not in stored]
    if wanted and not missing and not configs:
        return judged
    projects = [open_project(locate(path), env, Path(sample.source)) for path in configs]
    projects = projects or _default_project(sample, missing, env)
    _check_wanted(wanted, {*sample.stored, *(m.name for each in projects for m in plan_metrics(each.config))})
    plans = []
    for project in projects:  # Every key is checked before the first call is paid for.
        setup = Setup.of(project, env, may_be_public=CiContext.from_env(env).may_be_public)
        metrics = [
            metric
            for name, metric in setup.metrics.items()
            if (not wanted or spelling(name) in map(spelling, wanted))
            and (configs or spelling(name) not in stored)
            and _fits(metric, sample, judged.notes)
        ]
        if endpoint := next(filter(None, map(setup.keyless, metrics)), None):
            raise endpoint.missing_key()
        plans.append((setup, metrics))
    for place, (setup, metrics) in enumerate(plans):
        scores = asyncio.run(_score(setup, metrics, sample, judged.notes, progress)) if metrics else {}
        for name, values in scores.items():
            is_ambiguous = len(configs) > 1 or name in judged.scores
            judged.scores[f"{name} ({configs[place]})" if is_ambiguous else name] = values
    if not judged.scores:
        raise DataError(
            " ".join(["There are no scores to compare with the labels.", *judged.notes]),
            where=sample.source,
            fix="Name a column of scores, or a metric to compute, like --metric local_faithfulness.",
        )
    return judged


def _default_project(sample: LabelledRows, names: Sequence[str], env: Mapping[str, str]) -> list[Project]:
    """ragas.yml with the built-in metrics among `names` added, or those alone if there is no such file."""
    location, built_in = locate("ragas.yml"), list(filter(lookup, names))
    if not location.path.exists():
        return [project_from({"dataset": sample.source, "metrics": built_in}, location)] if built_in else []
    project = open_project(location, env, Path(sample.source))
    planned = {spelling(metric.name) for metric in plan_metrics(project.config)}
    more = {name: MetricSettings() for name in built_in if spelling(name) not in planned}
    config = project.config.model_copy(update={"metrics": project.config.metrics | more})
    return [replace(project, config=config)]


def _check_wanted(wanted: Sequence[str], available: set[str]) -> None:
    for name in wanted:
        if spelling(name) not in map(spelling, available):
            what = f"'{name}' is neither a column of the file nor a metric of the config."
            fix = "Add it to the config." if lookup(name) else suggest(name, [*available, *NAMES])
            raise ConfigError(what, where="--metric", fix=fix)


def _fits(metric: Metric, sample: LabelledRows, notes: list[str]) -> bool:
    needs = [need for need in metric.kind.needs if need != CONVERSATION]
    if lacking := [need for need in needs if not any(getattr(row, need) for row in sample.rows)]:
        notes.append(f"{metric.name} was left out, since no row has {listing(lacking)}.")
    return not lacking


async def _score(
    setup: Setup, metrics: list[Metric], sample: LabelledRows, notes: list[str], progress: Progress
) -> dict[str, RowScores]:
    draws = {metric.name: 0 for metric in metrics}
    async with Scorer(setup, None) as scorer:
        tasks = [asyncio.create_task(scorer.score(row, draws)) for row in sample.rows]
        outcomes: list[dict[str, Outcome]] = []
        for task in tasks:
            outcomes.append(await task)
            progress("Scoring", len(outcomes), len(tasks))
    if scorer.meter.error:
        raise scorer.meter.error
    for name in draws:
        causes = Counter(row[name].cell.cause for row in outcomes if row[name].value is None)
        notes += [f"{name} has no score for {count(rows, 'row')}. {cause}" for cause, rows in causes.items()]
    if (usage := scorer.meter.usage()).calls:
        cost = f", for {money(usage.cost)}" if usage.cost else ""
        notes.append(f"{setup.project.location.name} made {count(usage.calls, 'judge call')}{cost}.")
    return {
        metric.name: RowScores([row[metric.name].value for row in outcomes], metric.lower_is_better)
        for metric in metrics
    }
