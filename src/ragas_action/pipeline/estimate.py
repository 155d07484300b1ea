"""The calls, tokens and cost that a run would need, and the refusal of one that would pass its budget."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ragas_action.gate.policy import SAMPLES_KEPT, SAMPLES_WANTED
from ragas_action.judge.usage import Meter
from ragas_action.pipeline.event_loop import complete
from ragas_action.pipeline.prepare import PreparedRun, open_scorers
from ragas_action.result.run import Usage
from ragas_action.rows import Answer, Row
from ragas_action.suite.effective import outdated_metrics
from ragas_action.suite.plan import Sampling
from ragas_action.target import open_application

LIKELY_PASSAGES = 5
_PASSAGE = "A passage of a usual length stands in for what the retriever will find. " * 11
_ANSWER = _PASSAGE[:216]
"""Three sentences."""
_RERUNS = 0.25
"""The share of the answers that a pull request asks for again. The benchmarks measure up to this much."""
_SAMPLE = 50
"""Rows. So many are enough to learn what a second answer to a row costs."""


async def dry_run(run: PreparedRun, rows: Sequence[Row]) -> Usage:
    """What scoring these answered rows would add to what the baseline and the cache already hold."""
    plan = run.plan
    async with open_scorers(run, dry_run=True) as scorers:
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
    could_pass = budget.max_cost is not None or 2 * at_most > budget.max_calls
    return could_pass and run.plan.sampling is not Sampling.REUSED


def check_budget(run: PreparedRun, needed: Usage) -> None:
    """Raise a BudgetError if the run's budget does not cover what is needed."""
    Meter(run.setup.project.config.budget, run.setup.judge, run.setup.embeddings).refuse_if_over(needed)


class Bill(NamedTuple):
    """What one whole run is expected to need, its further samples included."""

    judge_calls: int
    application_calls: int
    cost: float | None
    """Of the judge, in US dollars."""


@dataclass(frozen=True)
class Forecast:
    usage: Usage
    """Of scoring each row once."""
    assumption: str = ""
    pull_request: Bill | None = None
    first_baseline: Bill | None = None


def forecast(run: PreparedRun) -> Forecast:
    """What the next run would need. The application is not run, since that may cost money too."""
    plan = run.plan
    if plan.sampling is Sampling.REUSED:
        return Forecast(Usage(cost=0), "The change touches none of `paths`, so the baseline is reused.")
    if run.setup.project.config.target is None:
        return Forecast(complete(dry_run(run, run.rows)))
    if plan.target == "file":
        return Forecast(complete(_from_file(run)))
    planned = plan.rows_from("head").values()
    rows = [each.row.answered(_new_answer(each.row, each.compared_with or each.row)) for each in planned]
    passages = sum(len(row.retrieved_contexts or ()) for row in rows) / len(rows)
    assumption = (
        "The application was not run. This supposes that every answer and passage is new, "
        f"with {passages:.3g} passages a row; rows that come out unchanged cost nothing."
    )
    once = complete(dry_run(run, rows))
    if plan.sampling is not Sampling.LIVE:
        return Forecast(once, assumption)
    calls, dollars = _cost_of_another_answer(run, rows)

    def bill(answers_of_all: float, answers_of_strict: int) -> Bill:
        """The bill with so many further answers to each row, and so many more to each that blocks alone."""
        # Further answers to a row with a check need the application, but no judge.
        judged = answers_of_all * len(rows) + answers_of_strict * sum(row.critical for row in planned)
        asked = answers_of_all * len(rows) + answers_of_strict * sum(row.is_strict for row in planned)
        cost = None if once.cost is None else once.cost + judged * dollars
        return Bill(round(once.calls + judged * calls), round(len(rows) + asked), cost)

    first_baseline = bill(SAMPLES_WANTED - 1, SAMPLES_KEPT - SAMPLES_WANTED)
    return Forecast(once, assumption, bill(_RERUNS, 1), first_baseline)


def _cost_of_another_answer(run: PreparedRun, rows: Sequence[Row]) -> tuple[float, float]:
    """The judge's calls and dollars for one more answer to a row, worded anew from the same passages."""
    some = rows[:: max(1, len(rows) // _SAMPLE)]
    reworded = [row.replace(response=f"Again, {row.response}") for row in some]
    once, twice = complete(dry_run(run, some)), complete(dry_run(run, [*some, *reworded]))
    return (twice.calls - once.calls) / len(some), ((twice.cost or 0) - (once.cost or 0)) / len(some)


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
        response=f"{row.id}: {last.response or row.reference or _ANSWER}",
        retrieved_contexts=[f"{row.id}.{rank}: {passage}" for rank, passage in enumerate(passages)],
    )
