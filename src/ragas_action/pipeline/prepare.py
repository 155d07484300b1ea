"""Everything that can be read and checked before any money is spent."""

from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from ragas_action.baseline import (
    Found,
    check_recordable,
    find_baseline,
    given_baseline,
    is_untouched,
    recording_failed,
)
from ragas_action.ci.context import CiContext
from ragas_action.ci.trust import refuse_untrusted
from ragas_action.dataset import Dataset, dataset_from, load_dataset
from ragas_action.gate.policy import TOO_MANY
from ragas_action.pipeline import shards
from ragas_action.project import Location, Project, load_project
from ragas_action.report import check_template
from ragas_action.result.io import read_result
from ragas_action.result.models import Result
from ragas_action.result.run import Shard
from ragas_action.rows import Row
from ragas_action.scoring.inputs import as_asked
from ragas_action.scoring.scorer import Scorer
from ragas_action.scoring.setup import Setup
from ragas_action.scoring.validate import check_fit
from ragas_action.suite import align, base, marks
from ragas_action.suite.effective import make_plan
from ragas_action.suite.plan import Plan, Purpose, Sampling, Side, Suite
from ragas_action.suite.selection import Selection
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
    finish: bool = False
    """Score every row, even where the verdict is certain sooner."""
    progress: Callable[[str, int, int], None] | None = None
    """Told the step, the rows that are done, and the rows in all."""
    command: str = ""
    """What reproduces the run."""

    def purpose(self, ci: CiContext) -> Purpose:
        """The shards of a push record nothing themselves, but are merged into the next baseline."""
        if self.selection:
            return Purpose.INSPECT
        return Purpose.RECORD if self.recording or (self.shard and ci.is_merged_change) else Purpose.CHECK


@dataclass(frozen=True)
class PreparedRun:
    plan: Plan
    setups: Mapping[Side, Setup]
    """The scorers of the head, and of the base where the plan takes anything from it."""
    ci: CiContext
    options: RunOptions
    found: Found | None
    """The baseline as it is stored."""
    dataset_path: Path | None
    notes: Sequence[str]
    shard: Shard | None = None
    golden_set: Sequence[Row] = ()
    """All the head's rows, also those outside this run's shard or selection."""

    @property
    def setup(self) -> Setup:
        return self.setups["head"]

    @property
    def rows(self) -> list[Row]:
        """The head's rows that this run is to score."""
        return [planned.row for planned in self.plan.rows_from("head").values()]


def open_project(location: Location, env: Mapping[str, str], dataset: Path | None = None) -> Project:
    """The config, unless it may be a fork's in a job that holds secrets: then none of it is even read."""
    refuse_untrusted(location, CiContext.from_env(env))
    return load_project(location, dataset)


@contextmanager
def prepared(project: Project, env: Mapping[str, str], options: RunOptions) -> Iterator[PreparedRun]:
    """The plan of a run, with all that it needs. The base commit's code is kept while the block lasts."""
    ci = CiContext.from_env(env)
    setup = Setup.of(project, env, may_be_public=ci.may_be_public)
    if template := project.config.report.template:
        check_template(project.location.root / template)
    if options.recording:
        check_recordable(project, ci)
    found = _find_baseline(project, ci, options)
    setup = setup.continuing(found.result if found else None)
    with TemporaryDirectory(prefix="ragas-action-base-") as scratch:
        run = _reusing(setup, ci, options, found) or _asking(setup, ci, options, found, Path(scratch))
        yield _narrowed(run)


@asynccontextmanager
async def open_scorers(run: PreparedRun, *, dry_run: bool = False) -> AsyncIterator[dict[Side, Scorer]]:
    """A scorer for each of the run's setups, the head's first. They share one cache and one budget."""
    scorers: dict[Side, Scorer] = {}
    baseline, recording = run.plan.baseline, run.plan.purpose is Purpose.RECORD
    async with AsyncExitStack() as stack:
        for side, setup in run.setups.items():
            scorer = Scorer(setup, baseline, dry_run=dry_run, recording=recording, beside=scorers.get("head"))
            scorers[side] = await stack.enter_async_context(scorer)
        if error := scorers["head"].meter.error:
            raise error
        yield scorers


def _find_baseline(project: Project, ci: CiContext, options: RunOptions) -> Found | None:
    if isinstance(options.baseline, bool):
        return find_baseline(project, ci, recording=options.recording) if options.baseline else None
    if isinstance(options.baseline, Path):
        return given_baseline(read_result(options.baseline), options.baseline.name)
    return given_baseline(options.baseline, "the given result")


def _reusing(setup: Setup, ci: CiContext, options: RunOptions, found: Found | None) -> PreparedRun | None:
    """A run that takes the baseline's rows for its own, if the change touches none of `paths`."""
    project = setup.project
    if not (found and project.config.paths) or options.data is not None or options.selection:
        return None
    setup = setup.for_rows(found.result.rows)
    baseline = align.with_head_names(found.result, setup.definitions)
    scorers = {name: metric.scorer for name, metric in baseline.metrics.items()}
    if any(scorers.get(name) != metric.scorer for name, metric in setup.definitions.items()):
        return None
    # The baseline says nothing of the application where scores have just collapsed, or where many still are.
    cells = [cell for row in baseline.rows for cell in row.cells.values()]
    collapsed = [cell for cell in cells if cell.collapsed]
    if any(cell.again for cell in collapsed) or len(collapsed) > TOO_MANY * len(cells):
        return None
    if any(cell.state == "scored" and not cell.fingerprint for cell in cells):  # its inputs are unknown
        return None
    dataset = project.location.root / project.config.dataset.path
    if dataset.exists() and project.location.relative(dataset) != baseline.run.dataset:
        return None
    if not is_untouched(project, ci, found, [dataset, *own_files(project)]):
        return None
    plan = make_plan(_suite(setup, baseline.rows), baseline, options.purpose(ci), Sampling.REUSED)
    return PreparedRun(plan, {"head": setup}, ci, options, found, dataset, found.notes)


def _asking(
    setup: Setup, ci: CiContext, options: RunOptions, found: Found | None, scratch: Path
) -> PreparedRun:
    """A run that scores the golden set."""
    dataset = _load(setup, ci, options, has_baseline=found is not None)
    setup = setup.for_rows(dataset.rows)
    head = _suite(setup, dataset.rows)
    setups: dict[Side, Setup] = {"head": setup}
    baseline = align.with_head_names(found.result, setup.definitions) if found else None
    purpose = options.purpose(ci)
    restored = None
    if baseline and purpose is Purpose.CHECK:
        baseline = base.with_base_rows(baseline, setup, ci, dataset.path)
        setups["head"] = base.with_base_tags(setup, baseline)
        if found_base := base.restore(setup, baseline, ci, scratch):
            restored, setups["base"] = found_base.suite, found_base.setup
    target = (restored and restored.target) or head.target
    sampling = Sampling.ONCE if target in (None, "file") else Sampling.LIVE
    plan = make_plan(head, baseline, purpose, sampling, restored)
    notes = [*(found.notes if found else ()), *dataset.notes]
    if purpose is Purpose.CHECK and options.baseline is not False:
        is_free = all(metric.kind.backend == "functions" for metric in setup.metrics.values())
        stopping_saves = sampling is Sampling.LIVE or not is_free
        plan = replace(
            plan,
            may_stop_early=stopping_saves and found is not None and not (options.finish or options.shard),
            baseline_failed=not found and recording_failed(setup.project, ci),
        )
        plan, unread = marks.reviewed(plan, setup.project, ci, found.info.commit if found else None)
        notes += unread
    return PreparedRun(plan, setups, ci, options, found, dataset.path, notes, golden_set=dataset.rows)


def _load(setup: Setup, ci: CiContext, options: RunOptions, *, has_baseline: bool) -> Dataset:
    """The golden set, checked against the metrics and the target."""
    config, root = setup.project.config, setup.project.location.root
    has_target = config.target is not None
    if options.data is None:
        dataset = load_dataset(config.dataset, root, has_target=has_target)
    else:
        dataset = dataset_from(options.data, config.dataset, has_target=has_target)
    dataset = replace(dataset, rows=as_asked(dataset.rows, setup))
    check_fit(dataset, setup.for_rows(dataset.rows), has_baseline=has_baseline)
    if config.target:
        check_target(config.target, root, ci.env)
    return dataset


def _suite(setup: Setup, rows: Sequence[Row]) -> Suite:
    config = setup.project.config
    target = config.target.kind if config.target else None
    return Suite(rows, setup.definitions, config.gate, config.resources, target)


def _narrowed(run: PreparedRun) -> PreparedRun:
    """The run with only its selection or its shard of the rows. The first shard takes the removed rows."""
    rows = run.rows
    if selection := run.options.selection:
        return replace(run, plan=run.plan.only({row.id for row in selection.of(rows)}, with_removed=False))
    if run.options.shard:
        shard = shards.take(*run.options.shard, rows)
        plan = run.plan.only({rows[place].id for place in shard.places}, with_removed=shard.index == 1)
        return replace(run, plan=replace(plan, shards=shard.count), shard=shard)
    return run
