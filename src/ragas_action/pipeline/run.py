"""A run, from the config to the verdict."""

import time
from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack

from ragas_action.errors import BudgetError, UserError
from ragas_action.pipeline import estimate
from ragas_action.pipeline.assemble import Measurement, result_of
from ragas_action.pipeline.boundary import Reports, conclude
from ragas_action.pipeline.event_loop import complete
from ragas_action.pipeline.prepare import PreparedRun, RunOptions, open_scorers, prepared
from ragas_action.pipeline.rerun import take_samples, take_spare_samples
from ragas_action.pipeline.sampling import Sampler
from ragas_action.project import Project
from ragas_action.result.models import Result
from ragas_action.suite.plan import Purpose, Sampling
from ragas_action.target import open_application
from ragas_action.text import listing

_FEWER_SAMPLES = (
    "This baseline has fewer samples than it should, so a single broken row may go unseen until later "
    "pushes add them."
)
_SECRET_HIDDEN = (
    "The judge saw *** in place of the value of a secret variable in the answer to {}, which may affect its "
    "score. Checks saw the answer as it was."
)


def run_and_report(
    load: Callable[[], Project], env: Mapping[str, str], options: RunOptions, reports: Reports
) -> Result:
    """A result and its reports whatever happens, so that an earlier run's never stand for this one."""
    return conclude(lambda: evaluate(reports.claim(load()), env, options), reports, env, options.command)


def evaluate(project: Project, env: Mapping[str, str], options: RunOptions) -> Result:
    """Raises a UserError for what is wrong before anything is spent. After that, the verdict is `error`."""
    started = time.monotonic()
    with prepared(project, env, options) as run:
        return result_of(run, complete(_measure(run)), started)


async def _measure(run: PreparedRun) -> Measurement:
    """Take the samples that the gate wants: the application's answers, and their scores."""
    plan, recording = run.plan, run.options.recording
    async with AsyncExitStack() as stack:
        scorers = await stack.enter_async_context(open_scorers(run))
        application = None
        if plan.target and plan.sampling is not Sampling.REUSED:
            project = run.setups[plan.target_origin].project
            opening = open_application(
                project,
                run.ci.env,
                keep_text=run.setup.keep_text,
                recording=recording,
                baseline=plan.baseline,
                golden_set=run.golden_set,
            )
            application = await stack.enter_async_context(opening)
        sampler = Sampler(run, scorers, application)
        try:
            if estimate.is_near_budget(run):
                await estimate.refuse_if_over_budget(run, await sampler.ask_without_scoring())
        except UserError as error:
            sampler.stop(error)
        if not sampler.has_stopped:
            await sampler.rescore_baseline()
        gate = await take_spare_samples(await take_samples(sampler.plan, sampler), sampler)
        problem = sampler.problem
        await sampler.explain(gate)
    notes = []
    if (
        plan.purpose is Purpose.RECORD
        and sampler.has_first_samples
        and problem
        and problem.stage == BudgetError.stage
    ):
        notes.append(f"{problem.what} {_FEWER_SAMPLES}")
        problem = None
    if sampler.hid_a_secret:
        notes.append(_SECRET_HIDDEN.format(listing(sorted(sampler.hid_a_secret))))
    return Measurement(gate, problem, scorers["head"].meter.usage(), application, notes)
