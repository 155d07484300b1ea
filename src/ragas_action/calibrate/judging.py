"""Scores the labelled rows by a run of each config, with no application and no baseline."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ragas_action.calibrate.sample import LabelledRows, RowScores
from ragas_action.config.metrics import MetricSettings
from ragas_action.errors import ConfigError, DataError, UserError, suggest
from ragas_action.metrics.catalog import NAMES, lookup
from ragas_action.metrics.resolve import with_suites_spelled_out
from ragas_action.pipeline import RunOptions, evaluate, open_project
from ragas_action.project import Project, locate, project_from
from ragas_action.score_tables.definitions import spelling
from ragas_action.scoring.setup import Setup
from ragas_action.scoring.validate import check_fit
from ragas_action.text import count, money

Progress = Callable[[str, int, int], None]


def judge_sample(
    sample: LabelledRows,
    configs: Sequence[Path],
    wanted: Sequence[str],
    env: Mapping[str, str],
    progress: Progress,
) -> dict[str, RowScores]:
    """The file's own scores, and all those of each of `configs`. With none, ragas.yml adds what is missing.

    What was left out and what was spent is added to the sample's notes.
    """
    scores = dict(sample.stored)
    stored, asked = set(map(spelling, scores)), set(map(spelling, wanted))
    missing = [name for name in wanted if spelling(name) not in stored]
    if wanted and not missing and not configs:
        return scores
    projects = [open_project(locate(path), env, Path(sample.source)) for path in configs]
    projects = projects or _default_project(sample, missing, env)
    _check_wanted(missing, [*scores, *(name for each in projects for name in _metrics_of(each))])
    runs = []
    for project in projects:  # Every key is checked before the first call is paid for.
        names = [name for name in _metrics_of(project) if not asked or spelling(name) in asked]
        names = [name for name in names if configs or spelling(name) not in stored]
        runs.append(_scoring_only(project, [name for name in names if _fits(project, name, sample, env)]))
    for place, project in enumerate(runs):
        for name, values in _run(project, sample, env, progress).items():
            is_ambiguous = len(configs) > 1 or name in scores
            scores[f"{name} ({configs[place]})" if is_ambiguous else name] = values
    if not scores:
        raise DataError(
            " ".join(["There are no scores to compare with the labels.", *sample.notes]),
            where=sample.source,
            fix="Name a column of scores, or a metric to compute, like --metric local_faithfulness.",
        )
    return scores


def _metrics_of(project: Project) -> dict[str, MetricSettings]:
    return with_suites_spelled_out(project.config)


def _default_project(sample: LabelledRows, names: Sequence[str], env: Mapping[str, str]) -> list[Project]:
    """ragas.yml with the built-in metrics among `names` added, or those alone if there is no such file."""
    location, built_in = locate("ragas.yml"), list(filter(lookup, names))
    if not location.path.exists():
        return [project_from({"dataset": sample.source, "metrics": built_in}, location)] if built_in else []
    project = open_project(location, env, Path(sample.source))
    own = set(map(spelling, _metrics_of(project)))
    more = {name: MetricSettings() for name in built_in if spelling(name) not in own}
    return [Project(location, project.config.model_copy(update={"metrics": project.config.metrics | more}))]


def _check_wanted(wanted: Sequence[str], available: list[str]) -> None:
    for name in wanted:
        if spelling(name) not in map(spelling, available):
            what = f"'{name}' is neither a column of the file nor a metric of the config."
            fix = "Add it to the config." if lookup(name) else suggest(name, [*available, *NAMES])
            raise ConfigError(what, where="--metric", fix=fix)


def _scoring_only(project: Project, names: Sequence[str]) -> Project:
    """The project with only these metrics, and without its application and its comment's template."""
    metrics = {name: settings for name, settings in _metrics_of(project).items() if name in names}
    report = project.config.report.model_copy(update={"template": None})
    changes = {"metrics": metrics, "target": None, "report": report}
    return replace(project, config=project.config.model_copy(update=changes))


def _fits(project: Project, name: str, sample: LabelledRows, env: Mapping[str, str]) -> bool:
    """Whether the rows hold what the metric reads. If they do, a missing key is raised."""
    setup = Setup.of(_scoring_only(project, [name]), env, may_be_public=True)
    try:
        check_fit(sample, setup, has_baseline=False)
    except DataError as error:
        sample.notes.append(f"{name} was left out. {error.what}")
        return False
    if endpoint := setup.keyless(setup.metrics[name]):
        raise endpoint.missing_key()
    return True


def _run(
    project: Project, sample: LabelledRows, env: Mapping[str, str], progress: Progress
) -> dict[str, RowScores]:
    if not project.config.metrics:
        return {}
    result = evaluate(project, env, RunOptions(baseline=False, data=sample, progress=progress))
    problem = result.error
    if problem and not result.findings.reasons:  # It was stopped. What the gate finds is of no concern.
        raise UserError(problem.what, where=problem.where, fix=problem.fix, output=problem.output)
    scores, scored = {}, {row.id: row.scores for row in result.rows}
    for name in project.config.metrics:
        values = [scored[row.id][name] for row in sample.rows]
        scores[name] = RowScores(values, result.metrics[name].lower_is_better)
        causes = Counter(row.cells[name].cause for row in result.rows if row.scores[name] is None)
        for cause, rows in causes.items():
            sample.notes.append(f"{name} has no score for {count(rows, 'row')}. {cause}")
    if result.usage.calls:
        cost = f", for {money(result.usage.cost)}" if result.usage.cost else ""
        sample.notes.append(f"{project.location.name} made {count(result.usage.calls, 'judge call')}{cost}.")
    return scores
