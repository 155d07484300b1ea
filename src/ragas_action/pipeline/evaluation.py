"""A run, from the config to the verdict."""

import time
from collections.abc import Mapping

from ragas_action import gate
from ragas_action.errors import UserError
from ragas_action.pipeline import estimate, records, shards
from ragas_action.pipeline.loop import complete
from ragas_action.pipeline.prepare import Job, Request, prepare
from ragas_action.pipeline.rejudging import rejudge
from ragas_action.pipeline.sampling import Sampler
from ragas_action.project import Project
from ragas_action.result.models import Result
from ragas_action.scoring.scorer import Scorer


def evaluate(project: Project, env: Mapping[str, str], request: Request | None = None) -> Result:
    """The result of a run. One that could not evaluate has the verdict `error`; nothing is raised for it."""
    request = request or Request()
    started = time.monotonic()
    try:
        job = prepare(project, env, request)
    except UserError as error:
        return records.failure(project.location, env, error, request.command)
    try:
        head, base = (records.reused(job), job.base) if job.is_untouched else complete(_measure(job))
    except UserError as error:
        head, base = records.begun(job).model_copy(update={"error": records.problem(job, error)}), None
    result = shards.partial(head, base) if job.shard else gate.carry_samples(gate.decide(head, base), base)
    if request.recording and result.verdict != "error" and not job.shard:
        result = complete(_top_up(job, result))
    return records.finished(job, result, time.monotonic() - started)


async def _measure(job: Job) -> tuple[Result, Result | None]:
    """Score the rows, and ask again those that the gate wants to see again."""
    async with Scorer(job.setup, job.base, retry_refused=job.request.recording) as scorer:
        sampler = Sampler(job, scorer)
        if estimate.might_be_passed(job):
            await estimate.refuse_if_passed(job, await sampler.hold_answers())
        head = records.begun(job).model_copy(update={"rows": await sampler.first()})
        base = job.base
        if base and not sampler.problem:
            head, base = await rejudge(head, base, scorer)
        every_move = job.request.recording or job.shard is not None
        while not sampler.problem and (asks := gate.follow_up(head, base, every_move=every_move)):
            head = await sampler.again(head, asks)
    return head.model_copy(update={"error": sampler.problem, "usage": scorer.meter.usage()}), base


async def _top_up(job: Job, result: Result) -> Result:
    async with Scorer(job.setup, result, spent=result.usage) as scorer:
        sampler = Sampler(job, scorer)
        result = await sampler.top_up(result, gate.samples_wanted(result))
    result = result.model_copy(update={"usage": scorer.meter.usage()})
    return records.stopped(result, sampler.problem) if sampler.problem else result
