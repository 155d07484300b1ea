"""Takes samples: one run of the target over some rows, each answer scored as it arrives."""

import asyncio
from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import aclosing
from typing import NamedTuple

from ragas_action import target
from ragas_action.errors import TargetError
from ragas_action.gate import Ask
from ragas_action.pipeline import records
from ragas_action.pipeline.prepare import Job
from ragas_action.result.models import Result
from ragas_action.result.rows import ScoredRow
from ragas_action.result.run import Problem
from ragas_action.rows import Answer, Row
from ragas_action.scoring.scorer import Scorer
from ragas_action.scoring.validate import unanswered_field

_NAMED_ROWS = 5


class Answered(NamedTuple):
    row: Row
    """The golden row with the application's answer in it."""
    reply: target.Reply | None = None


class Sampler:
    def __init__(self, job: Job, scorer: Scorer) -> None:
        self._job = job
        self._scorer = scorer
        self._golden = {row.id: row for row in job.rows}
        self._held: list[Answered] | None = None
        self._failures: list[target.Reply] = []
        self._unanswered: Problem | None = None

    @property
    def problem(self) -> Problem | None:
        """Why the run cannot give a verdict."""
        if self._scorer.meter.error:
            return records.problem(self._job, self._scorer.meter.error)
        return self._target_problem() if self._failures else self._unanswered

    async def hold_answers(self) -> list[Row]:
        """Get the first answers without scoring them yet."""
        self._held = [answered async for answered in self._answers(self._job.rows)]
        return [answered.row for answered in self._held]

    async def first(self) -> list[ScoredRow]:
        names = list(self._job.setup.metrics)
        scored = await self._sample("Scoring", {row.id: dict.fromkeys(names, 0) for row in self._job.rows})
        rows = [scored[row.id] for row in self._job.rows if row.id in scored]
        if self._job.setup.project.config.target and (error := unanswered_field(self._job.setup, rows)):
            self._unanswered = Problem.of(error)
        return rows

    async def again(self, head: Result, asks: Sequence[Ask]) -> Result:
        """One more sample for each cell that the gate asks for, judged afresh."""
        rows = {row.id: row for row in head.rows}
        wanted: dict[str, dict[str, int]] = {}
        for ask in asks:
            wanted.setdefault(ask.row, {})[ask.metric] = len(rows[ask.row].cells[ask.metric].again) + 1
        return _with_samples(head, await self._sample("Asking again", wanted), "again")

    async def top_up(self, result: Result, asks: Sequence[Ask]) -> Result:
        """More samples for a baseline. An answer that has been judged before keeps its score."""
        for taken in range(max((ask.samples for ask in asks), default=0)):
            wanted: dict[str, dict[str, int]] = {}
            for ask in asks:
                if ask.samples > taken:
                    wanted.setdefault(ask.row, {})[ask.metric] = 0
            result = _with_samples(result, await self._sample("Adding samples", wanted), "earlier")
            if self.problem:
                break
        return result

    async def _sample(self, step: str, wanted: Mapping[str, Mapping[str, int]]) -> dict[str, ScoredRow]:
        """`wanted` gives each row's metrics, each with its draw."""
        scored: dict[str, ScoredRow] = {}
        progress = self._job.request.progress

        async def score(answered: Answered) -> None:
            row, reply = answered
            seconds, failure = (reply.seconds, reply.failure) if reply else (None, None)
            outcomes = await self._scorer.score(row, wanted[row.id], has_failed=bool(failure))
            scored[row.id] = records.scored_row(row, outcomes, seconds, failure)
            if progress and not self._scorer.meter.error:
                progress(step, len(scored), len(wanted))

        scoring = []
        async with aclosing(self._answers([self._golden[row_id] for row_id in wanted])) as answers:
            async for answered in answers:
                scoring.append(asyncio.create_task(score(answered)))
                if self._scorer.meter.error:
                    break
        await asyncio.gather(*scoring)
        return scored

    async def _answers(self, rows: Sequence[Row]) -> AsyncGenerator[Answered, None]:
        project, held, self._held = self._job.setup.project, self._held, None
        if held or not project.config.target or not rows:
            for answered in held or map(Answered, rows):
                yield answered
            return
        replies = target.ask(project.config.target, rows, project.location.root, self._job.runner.env)
        async with aclosing(replies):
            async for reply in replies:
                if reply.failure:
                    self._failures.append(reply)
                yield Answered(self._golden[reply.id].answered(self._without_secrets(reply.answer)), reply)

    def _without_secrets(self, answer: Answer | None) -> Answer:
        written = answer.model_dump_json() if answer else "{}"
        clean = self._job.setup.redact.in_answer(written)
        return answer if answer and clean == written else Answer.model_validate_json(clean)

    def _target_problem(self) -> Problem:
        failures = {reply.id: reply for reply in self._failures}
        ids = [row_id for row_id in self._golden if row_id in failures]
        first = failures[ids[0]]
        named = ", ".join(f"'{row_id}'" for row_id in ids[:_NAMED_ROWS])
        more = f" and {len(ids) - _NAMED_ROWS} more" if len(ids) > _NAMED_ROWS else ""
        settings = self._job.setup.project.config.target
        is_file = settings and settings.file
        error = TargetError(
            f"The application gave no answer for row{'s' * (len(ids) > 1)} {named}{more}: {first.failure}.",
            where="target",
            fix="Write the file with an answer for every row."
            if is_file
            else "Run it on that row to see why.",
        )
        return records.problem(self._job, error, first.output)


def _with_samples(result: Result, sampled: Mapping[str, ScoredRow], field: str) -> Result:
    """The result with each sampled score added to its cell's `again` or `earlier`."""

    def extended(row: ScoredRow) -> ScoredRow:
        cells = dict(row.cells)
        for name, value in sampled[row.id].scores.items():
            if value is not None or field == "again":
                cells[name] = cells[name].model_copy(update={field: [*getattr(cells[name], field), value]})
        return row.model_copy(update={"cells": cells})

    return result.model_copy(
        update={"rows": [extended(row) if row.id in sampled else row for row in result.rows]}
    )
