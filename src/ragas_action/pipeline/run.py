"""A run, from the config to the verdict."""

import time
from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack

from ragas_action.errors import UserError
from ragas_action.pipeline import estimate
from ragas_action.pipeline.assemble import Measurement, result_of
from ragas_action.pipeline.boundary import Reports, conclude
from ragas_action.pipeline.event_loop import complete
from ragas_action.pipeline.prepare import PreparedRun, RunOptions, prepare, under_base_rules
from ragas_action.pipeline.rerun import settle
from ragas_action.pipeline.sampling import Sampler
from ragas_action.project import Project
from ragas_action.result.models import Result
from ragas_action.scoring.scorer import Scorer
from ragas_action.target import open_application


def run_and_report(
    load: Callable[[], Project], env: Mapping[str, str], options: RunOptions, reports: Reports
) -> Result:
    """A result and its reports whatever happens, so that an earlier run's never stand for this one."""
    return conclude(lambda: evaluate(reports.claim(load()), env, options), reports, env, options.command)


def evaluate(project: Project, env: Mapping[str, str], options: RunOptions) -> Result:
    """Raises a UserError for what is wrong before anything is spent. After that, the verdict is `error`."""
    started = time.monotonic()
    run = prepare(project, env, options)
    # A change that drops a metric or the target is still tested with them. If they no longer work, the
    # gate finds that too little was compared, which a maintainer can accept.
    if held := under_base_rules(run):
        measured = complete(_measure(held))
        if not measured.problem:
            return result_of(held, measured, started)
    return result_of(run, complete(_measure(run)), started)


async def _measure(run: PreparedRun) -> Measurement:
    """Ask the application, score its answers, and take the further samples that the gate wants."""
    setup, recording = run.setup, run.options.recording
    async with AsyncExitStack() as stack:
        scorer = await stack.enter_async_context(Scorer(setup, run.baseline, retry_refused=recording))
        application = None
        if setup.project.config.target and not run.reused:
            opening = open_application(
                setup.project, run.ci.env, keep_text=setup.keep_text, recording=recording
            )
            application = await stack.enter_async_context(opening)
        sampler = Sampler(run, scorer, application)

        scores, baseline = run.scores([], []), run.baseline
        try:
            if estimate.is_near_budget(run):
                await estimate.refuse_if_over_budget(run, await sampler.ask_without_scoring())
            scores = run.scores(*await sampler.first_samples())
            baseline = await sampler.baseline_under_current_scorers()
            await settle(scores, baseline, sampler)
        except UserError as error:
            sampler.stop(error)
    return Measurement(scores, baseline, sampler.problem, scorer.meter.usage(), application)
