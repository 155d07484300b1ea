"""A run, from the config to the verdict."""

import time
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager, nullcontext

from ragas_action.errors import UserError
from ragas_action.gate import Gate
from ragas_action.pipeline import estimate
from ragas_action.pipeline.assemble import result_of
from ragas_action.pipeline.event_loop import complete
from ragas_action.pipeline.prepare import PreparedRun, RunOptions, open_scorers, prepared
from ragas_action.pipeline.rerun import take_samples
from ragas_action.pipeline.sampling import Sampler
from ragas_action.project import Project
from ragas_action.result.models import Result
from ragas_action.suite.plan import Sampling
from ragas_action.target import Application, open_application


def evaluate(project: Project, env: Mapping[str, str], options: RunOptions) -> Result:
    """Plan the run, take its samples, and give its result.

    Raises a UserError for what is wrong before anything is spent. After that, the verdict is `error`.
    """
    started = time.monotonic()
    with prepared(project, env, options) as run:
        gate, sampler = complete(_measure(run))
        return result_of(run, gate, sampler, seconds=time.monotonic() - started)


async def _measure(run: PreparedRun) -> tuple[Gate, Sampler]:
    """Take the samples that the gate wants: the application's answers, and their scores."""
    async with open_scorers(run) as scorers, _application_of(run) as application:
        sampler = Sampler(run, scorers, application)
        try:
            if estimate.is_near_budget(run):
                needed = await estimate.dry_run(run, await sampler.ask_without_scoring())
                scorers["head"].meter.refuse_if_over(needed)
        except UserError as error:
            sampler.stop(error)
        await sampler.rescore_baseline()
        gate = await take_samples(sampler.plan, sampler)
        await sampler.explain(gate)
    return gate, sampler


def _application_of(run: PreparedRun) -> AbstractAsyncContextManager[Application | None]:
    plan = run.plan
    if not plan.target or plan.sampling is Sampling.REUSED:
        return nullcontext()
    return open_application(
        run.setups[plan.target_origin].project,
        run.ci.env,
        keep_text=run.setup.keep_text,
        recording=run.options.recording,
        baseline=plan.baseline,
        golden_set=run.golden_set,
    )
