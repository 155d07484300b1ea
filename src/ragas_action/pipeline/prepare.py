"""Everything that can be read and checked before any money is spent."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ragas_action.baseline import Found, check_recordable, find_baseline, is_untouched
from ragas_action.ci.context import Runner
from ragas_action.ci.trust import refuse_untrusted
from ragas_action.dataset import dataset_from, load_dataset
from ragas_action.errors import BaselineError
from ragas_action.pipeline import shards
from ragas_action.pipeline.rejudging import under_current_names
from ragas_action.project import Location, Project, load_project
from ragas_action.report import check_template
from ragas_action.result.io import read_result
from ragas_action.result.models import Result
from ragas_action.result.run import BaselineInfo, Shard
from ragas_action.rows import Row
from ragas_action.scoring.setup import Setup
from ragas_action.scoring.validate import check_fit
from ragas_action.target import check_target


@dataclass(frozen=True)
class Request:
    baseline: Result | Path | bool = True
    """A result, its file, True to look in the config's store, or False to compare with nothing."""
    data: object = None
    """Rows that are already in memory, in place of the config's dataset."""
    shard: tuple[int, int] | None = None
    recording: bool = False
    """The result will be the next baseline, so its samples are topped up."""
    progress: Callable[[str, int, int], None] | None = None
    """Told the step, the rows that are done, and the rows in all."""
    command: str = ""
    """What reproduces the run."""


@dataclass(frozen=True)
class Job:
    setup: Setup
    runner: Runner
    request: Request
    rows: list[Row] = field(repr=False)
    """The golden rows of this shard, or all of them."""
    shard: Shard | None
    base: Result | None
    base_info: BaselineInfo | None
    is_untouched: bool
    """The change touches none of `paths`, so `rows` are the baseline's and nothing is run."""
    dataset_path: Path | None
    notes: list[str]


def open_project(location: Location, env: Mapping[str, str], dataset: Path | None = None) -> Project:
    """The config, unless it may be a fork's in a job that holds secrets: then none of it is even read."""
    refuse_untrusted(location, Runner.from_env(env))
    return load_project(location, dataset)


def prepare(project: Project, env: Mapping[str, str], request: Request) -> Job:
    config, root = project.config, project.location.root
    runner = Runner.from_env(env)
    setup = Setup.of(project, env, may_be_public=runner.may_be_public)
    if config.report.template:
        check_template(root / config.report.template)

    if request.recording:
        check_recordable(project, runner)
    found = _baseline(project, runner, request)
    base = under_current_names(found.result, setup.definitions) if found else None
    notes = list(found.notes) if found else []
    dataset_path: Path | None = root / config.dataset.path
    untouched = bool(found and base and request.data is None and _can_reuse(setup, runner, found, base))
    if base and untouched:
        rows: list[Row] = list(base.rows)
    else:
        has_target = config.target is not None
        if request.data is None:
            dataset = load_dataset(config.dataset, root, has_target=has_target)
        else:
            dataset = dataset_from(request.data, config.dataset, has_target=has_target)
        check_fit(dataset, setup, has_baseline=base is not None)
        if config.target:
            check_target(config.target, root, env)
        rows, dataset_path, notes = dataset.rows, dataset.path, notes + dataset.notes

    shard = None
    if request.shard:
        shard, rows, base = shards.take(request.shard, rows, base)
    return Job(
        setup,
        runner,
        request,
        rows,
        shard,
        base,
        found.info if found else None,
        untouched,
        dataset_path,
        notes,
    )


def _baseline(project: Project, runner: Runner, request: Request) -> Found | None:
    if isinstance(request.baseline, bool):
        return find_baseline(project, runner) if request.baseline else None
    if isinstance(request.baseline, Path):
        return given_baseline(read_result(request.baseline), request.baseline.name)
    return given_baseline(request.baseline, "the given result")


def given_baseline(result: Result, source: str) -> Found:
    if result.run.shard or result.verdict == "error":
        what = (
            "It is one shard of a run."
            if result.run.shard
            else "It comes from a run that could not evaluate."
        )
        raise BaselineError(
            f"This result cannot be a baseline. {what}", where=source, fix="Give a whole, scored run."
        )
    return Found(result, BaselineInfo(source=source, commit=result.run.commit))


def _can_reuse(setup: Setup, runner: Runner, found: Found, base: Result) -> bool:
    config, root = setup.project.config, setup.project.location.root
    if not config.paths:
        return False
    same_scorers = all(
        name in base.metrics and base.metrics[name].scorer == definition.scorer
        for name, definition in setup.definitions.items()
    )
    dataset = root / config.dataset.path
    same_dataset = not dataset.exists() or setup.project.location.relative(dataset) == base.run.dataset
    answers = [root / config.target.file] if config.target and config.target.file else []
    return same_scorers and same_dataset and is_untouched(setup.project, runner, found, [dataset, *answers])
