"""The calls, tokens and cost that a run would need, and the refusal of one that would pass its budget."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from ragas_action.judge.usage import Meter
from ragas_action.pipeline.event_loop import complete
from ragas_action.pipeline.prepare import PreparedRun, open_scorers
from ragas_action.result.run import Usage
from ragas_action.rows import Answer, Row
from ragas_action.suite.effective import outdated_metrics
from ragas_action.suite.plan import Sampling
from ragas_action.target import open_application

LIKELY_PASSAGES = 5


async def dry_run(run: PreparedRun, rows: Sequence[Row]) -> Usage:
    """What scoring these answered rows would add to what the baseline and the cache already hold."""
    plan = run.plan
    async with open_scorers(run, rehearse=True) as scorers:
        work = [(scorer, row, plan.scored_by(side)) for side, scorer in scorers.items() for row in rows]
        if plan.baseline and (names := outdated_metrics(plan)):
            own = [name for name in names if plan.metrics[name].origin == "head"]
            work += [(scorers["head"], row, own) for row in plan.baseline.rows]
        await asyncio.gather(*(scorer.score(row, dict.fromkeys(names, 0)) for scorer, row, names in work))
    meter = scorers["head"].meter
    if meter.error:
        raise meter.error
    return meter.usage()


def is_near_budget(run: PreparedRun) -> bool:
    """Whether the budget is near enough to be worth a dry run, for which scoring has to wait."""
    budget = run.setup.project.config.budget
    kinds = [metric.kind for metric in run.setup.metrics.values()]
    passages = sum(len(row.retrieved_contexts or ()) or LIKELY_PASSAGES for row in run.rows)
    at_most = sum(kind.calls * len(run.rows) + kind.calls_per_passage * passages for kind in kinds)
    return run.plan.sampling is not Sampling.REUSED and (
        budget.max_cost is not None or 2 * at_most > budget.max_calls
    )


async def refuse_if_over_budget(run: PreparedRun, rows: Sequence[Row]) -> None:
    check_budget(run, await dry_run(run, rows))


def check_budget(run: PreparedRun, needed: Usage) -> None:
    Meter(run.setup.project.config.budget, run.setup.judge, run.setup.embeddings).refuse_if_over(needed)


_PASSAGE = "A passage of a usual length stands in for what the retriever will find. " * 11


@dataclass(frozen=True)
class Forecast:
    usage: Usage
    assumption: str = ""


def forecast(run: PreparedRun) -> Forecast:
    """The application is not run, since that may cost money too."""
    target = run.setup.project.config.target
    if run.plan.sampling is Sampling.REUSED:
        return Forecast(Usage(cost=0), "The change touches none of `paths`, so the baseline is reused.")
    if target is None:
        return Forecast(complete(dry_run(run, run.rows)))
    if target.kind == "file":
        return Forecast(complete(_from_file(run)))
    before = {row.id: row for row in run.plan.baseline.rows} if run.plan.baseline else {}
    rows = [row.answered(_new_answer(row, before.get(row.id, row))) for row in run.rows]
    passages = sum(len(row.retrieved_contexts or ()) for row in rows) / len(rows)
    assumption = (
        "The application was not run. This supposes that every answer and passage is new, "
        f"with {passages:.3g} passages a row; rows that come out unchanged cost nothing."
    )
    return Forecast(complete(dry_run(run, rows)), assumption)


async def _from_file(run: PreparedRun) -> Usage:
    golden = {row.id: row for row in run.rows}
    async with open_application(run.setup.project, run.ci.env, keep_text=False, recording=False) as file:
        rows = [golden[reply.id].answered(reply.answer or Answer()) async for reply in file.ask(run.rows)]
    return await dry_run(run, rows)


def _new_answer(row: Row, last: Row) -> Answer:
    """Like the last known answer in size, but equal to nothing that has been judged."""
    count = len(getattr(last, "context_digests", None) or ()) or LIKELY_PASSAGES
    passages = last.retrieved_contexts or [_PASSAGE] * count
    return Answer(
        response=f"{row.id}: {last.response or row.reference or _PASSAGE[:216]}",
        retrieved_contexts=[f"{row.id}.{rank}: {passage}" for rank, passage in enumerate(passages)],
    )
