"""Everything that can be read and checked before any money is spent."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from ragas_action import gate
from ragas_action.baseline import Found, check_recordable, find_baseline, given_baseline, is_untouched
from ragas_action.ci.context import CiContext
from ragas_action.ci.trust import refuse_untrusted
from ragas_action.dataset import dataset_from, load_dataset
from ragas_action.errors import UserError
from ragas_action.pipeline import align, shards
from ragas_action.pipeline.base_rules import with_base_rules
from ragas_action.pipeline.selection import Selection
from ragas_action.project import Location, Project, load_project
from ragas_action.report import check_template
from ragas_action.result.io import read_result
from ragas_action.result.models import Result
from ragas_action.result.rows import ScoredRow
from ragas_action.result.run import Shard
from ragas_action.rows import Row
from ragas_action.scoring.setup import Setup
from ragas_action.scoring.validate import check_fit
from ragas_action.target import check_target, own_files


@dataclass(frozen=True)
class RunOptions:
    """What a caller may ask of a run beyond its config."""

    baseline: Result | Path | bool = True
    """A result, its file, True to look in the config's store, or False to compare with nothing."""
    data: object = None
    """Rows that are already in memory, in place of the config's dataset."""
    shard: tuple[int, int] | None = None
    selection: Selection | None = None
    recording: bool = False
    """The change is merged, and its result will be the next baseline."""
    progress: Callable[[str, int, int], None] | None = None
    """Told the step, the rows that are done, and the rows in all."""
    command: str = ""
    """What reproduces the run."""


@dataclass(frozen=True)
class PreparedRun:
    setup: Setup
    ci: CiContext
    options: RunOptions
    found: Found | None
    """The baseline as it is stored."""
    baseline: Result | None
    """Its part for `rows`, under their ids and this run's metric names."""
    golden: Sequence[Row] = field(repr=False)
    rows: Sequence[Row] = field(repr=False)
    """The part of `golden` to score."""
    removed: Sequence[Row] = field(default=(), repr=False)
    """The baseline's rows that the change deletes, to be asked this once."""
    former: Sequence[Row] = field(default=(), repr=False)
    """All the baseline's rows, among which a removed turn has its earlier ones."""
    shard: Shard | None = None
    reused: bool = False
    """The change touches none of `paths`, so `rows` are the baseline's and nothing is run."""
    dataset_path: Path | None = None
    notes: Sequence[str] = ()
    own: Setup | None = None
    """The change's own setup, where `setup` also has what it drops."""

    @property
    def can_rerun(self) -> bool:
        target = self.setup.project.config.target
        return target is not None and target.kind != "file" and not self.reused

    def scores(self, rows: Sequence[ScoredRow], removed: Sequence[ScoredRow]) -> gate.Scores:
        own, config = self.own or self.setup, self.setup.project.config
        target, own_target = config.target, own.project.config.target
        dropped = {
            name: metric.replace(dropped=True)
            for name, metric in self.setup.definitions.items()
            if name not in own.metrics
        }
        return gate.Scores(
            metrics=own.definitions | dropped,
            rows=rows,
            removed_rows=removed,
            rules=config.gate,
            resources=config.resources,
            target=target.kind if target else None,
            own_target=own_target.kind if own_target else None,
            from_config=True,
            can_rerun=self.can_rerun,
            can_rejudge=self.baseline is not None and not self.reused,
            reused=self.reused,
            merged=self.options.recording,
            part=self.options.selection is not None,
            shards=self.shard.count if self.shard else 1,
        )


def open_project(location: Location, env: Mapping[str, str], dataset: Path | None = None) -> Project:
    """The config, unless it may be a fork's in a job that holds secrets: then none of it is even read."""
    refuse_untrusted(location, CiContext.from_env(env))
    return load_project(location, dataset)


def prepare(project: Project, env: Mapping[str, str], options: RunOptions) -> PreparedRun:
    ci = CiContext.from_env(env)
    setup = Setup.of(project, env, may_be_public=ci.may_be_public)
    if template := project.config.report.template:
        check_template(project.location.root / template)
    if options.recording:
        check_recordable(project, ci)
    with warm_up(setup, options):
        found = _find(project, ci, options)
    return _plan(setup, ci, options, found)


def warm_up(setup: Setup, options: RunOptions) -> AbstractContextManager[None]:
    """Around a wait, in which ragas is imported. Not with replay, where most runs never need it."""
    target = setup.project.config.target
    return nullcontext() if target and target.replay and not options.recording else setup.warm_up()


def under_base_rules(run: PreparedRun) -> PreparedRun | None:
    """The same run with what the change drops from its test, if there is any and it can still be set up."""
    if not run.baseline or run.options.recording or run.options.selection or run.reused:
        return None
    with suppress(UserError):
        if project := with_base_rules(run.setup, run.baseline, run.ci):
            setup = Setup.of(project, run.ci.env, may_be_public=run.ci.may_be_public)
            return replace(_plan(setup, run.ci, run.options, run.found), own=run.setup)
    return None


def _find(project: Project, ci: CiContext, options: RunOptions) -> Found | None:
    if isinstance(options.baseline, bool):
        return find_baseline(project, ci, recording=options.recording) if options.baseline else None
    if isinstance(options.baseline, Path):
        return given_baseline(read_result(options.baseline), options.baseline.name)
    return given_baseline(options.baseline, "the given result")


def _plan(setup: Setup, ci: CiContext, options: RunOptions, found: Found | None) -> PreparedRun:
    config, root = setup.project.config, setup.project.location.root
    baseline, notes = None, []
    if found:
        setup, notes = setup.continuing(found.result), found.notes
        baseline = align.with_current_metric_names(found.result, setup.definitions)
        if options.data is None and not options.selection and _can_reuse(setup, ci, found, baseline):
            run = PreparedRun(
                setup.for_rows(baseline.rows), ci, options, found, baseline, baseline.rows, baseline.rows
            )
            return _narrowed(replace(run, reused=True, dataset_path=root / config.dataset.path, notes=notes))

    has_target = config.target is not None
    if options.data is None:
        dataset = load_dataset(config.dataset, root, has_target=has_target)
    else:
        dataset = dataset_from(options.data, config.dataset, has_target=has_target)
    dataset = replace(dataset, rows=setup.as_asked(dataset.rows))
    check_fit(dataset, setup.for_rows(dataset.rows), has_baseline=found is not None)
    if config.target:
        check_target(config.target, root, ci.env)

    removed: list[Row] = []
    if baseline:
        can_ask = config.target is not None and not options.recording and not options.selection
        strict = config.target is not None and config.target.kind != "file"
        baseline = align.with_current_row_ids(baseline, dataset.rows, strict=strict)
        kept = {row.id for row in dataset.rows}
        removed = [row for row in baseline.rows if can_ask and row.id not in kept and row.user_input]
    setup = setup.for_rows([*dataset.rows, *removed])
    former = baseline.rows if baseline else ()
    run = PreparedRun(setup, ci, options, found, baseline, dataset.rows, dataset.rows, removed, former)
    return _narrowed(replace(run, dataset_path=dataset.path, notes=[*notes, *dataset.notes]))


def _narrowed(run: PreparedRun) -> PreparedRun:
    """The run with only its selection or its shard of the rows, and of the baseline."""
    run.setup.definitions  # noqa: B018  (a Python metric that does not import is found here)
    rows, removed, shard = run.rows, run.removed, None
    if run.options.selection:
        rows = run.options.selection.of(rows)
    elif run.options.shard:
        shard, rows = shards.take(run.options.shard, rows)
    else:
        return run
    ids, all_ids = {row.id for row in rows}, {row.id for row in run.golden}
    has_removed = shard is not None and shard.index == 1
    baseline = run.baseline and run.baseline.replace(
        rows=[row for row in run.baseline.rows if row.id in ids or (has_removed and row.id not in all_ids)]
    )
    return replace(run, rows=rows, removed=removed if has_removed else (), shard=shard, baseline=baseline)


def _can_reuse(setup: Setup, ci: CiContext, found: Found, baseline: Result) -> bool:
    project = setup.project
    config, root = project.config, project.location.root
    if not config.paths:
        return False
    same_scorers = all(
        name in baseline.metrics and baseline.metrics[name].scorer == definition.scorer
        for name, definition in setup.for_rows(baseline.rows).definitions.items()
    )
    dataset = root / config.dataset.path
    same_dataset = not dataset.exists() or project.location.relative(dataset) == baseline.run.dataset
    # After an outage the baseline says nothing of the application. Nor does a score whose inputs are unknown.
    cells = (cell for row in baseline.rows for cell in row.cells.values())
    is_doubtful = any(cell.collapsed or (cell.state == "scored" and not cell.fingerprint) for cell in cells)
    if is_doubtful or not (same_scorers and same_dataset):
        return False
    return is_untouched(project, ci, found, [dataset, *(own_files(project) if config.target else [])])
