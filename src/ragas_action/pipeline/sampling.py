"""Takes samples: the application's answers to some rows, each scored as it arrives."""

import asyncio
from collections import Counter, defaultdict, deque
from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import AsyncExitStack, aclosing
from typing import NamedTuple

from ragas_action import target
from ragas_action.digest import digest
from ragas_action.errors import MissingKeyError, TargetError, UserError
from ragas_action.pipeline.align import REMOVED
from ragas_action.pipeline.prepare import PreparedRun
from ragas_action.pipeline.rerun import Sample, Wanted
from ragas_action.result.metrics import MetricDefinition, MetricResult, Scale
from ragas_action.result.models import Result
from ragas_action.result.rows import ScoredRow
from ragas_action.result.run import Problem
from ragas_action.rows import Answer, Row
from ragas_action.scoring.backend import Outcome
from ragas_action.scoring.scorer import Scorer
from ragas_action.scoring.validate import unanswered_field
from ragas_action.text import listing

_FOR_FORKS = (
    "GitHub gives no secrets to forks, and the changed rows need the judge. A maintainer can push the change "
    "to a branch of this repository, or accept it with the accept label."
)
_FOR_DEPENDABOT = (
    "Dependabot's runs get only Dependabot secrets: add the key under Settings > Secrets and variables > "
    "Dependabot."
)


class _Answered(NamedTuple):
    place: int
    """In the list of what was wanted."""
    row: Row
    """The golden row with the application's answer in it."""
    reply: target.Reply | None = None


class Sampler:
    """The real `SampleSource`."""

    def __init__(self, run: PreparedRun, scorer: Scorer, application: target.Application | None) -> None:
        self._run, self._scorer, self._application = run, scorer, application
        self._golden = {row.id: row for row in [*run.golden, *run.removed]}
        self._removed = {row.id for row in run.removed}
        self._baseline = {row.id: row for row in run.baseline.rows} if run.baseline else {}
        self._held: list[_Answered] | None = None
        self._failures: dict[str, target.Reply] = {}
        self._error: UserError | None = None

    @property
    def has_stopped(self) -> bool:
        return bool(self._scorer.meter.error or self._failures or self._error)

    @property
    def problem(self) -> Problem | None:
        """Why the run cannot give a verdict."""
        redact = self._run.setup.redact
        if not self._scorer.meter.error and self._failures:
            failed = [self._failures[row_id] for row_id in self._golden if row_id in self._failures]
            return Problem.of(self._no_answer(failed), redact, failed[0].output)
        error = self._scorer.meter.error or self._error
        if isinstance(error, MissingKeyError) and self._run.ci.lacks_secrets:
            fix = _FOR_FORKS if self._run.ci.from_fork else _FOR_DEPENDABOT
            error = MissingKeyError(error.what, where=error.where, fix=fix)
        return Problem.of(error, redact) if error else None

    def stop(self, error: UserError) -> None:
        self._error = self._error or error

    async def ask_without_scoring(self) -> list[Row]:
        """The first answers, which `first_samples` then scores."""
        self._held = [answered async for answered in self._answers(self._first_wanted(), rerun=False)]
        return [answered.row for answered in self._held]

    async def first_samples(self) -> tuple[list[ScoredRow], list[ScoredRow]]:
        """The golden rows and the removed ones, answered and scored."""
        if self._run.reused:
            return [
                _as_stored(self._baseline[row.id], self._run.setup.definitions) for row in self._run.rows
            ], []
        scored = await self._sample("Scoring", self._first_wanted(), rerun=False)
        rows = [_scored_row(*scored[place]) for place in sorted(scored)]
        own = [row for row in rows if row.id not in self._removed]
        if (
            self._application
            and not self._run.options.selection
            and (error := unanswered_field(self._run.setup, own))
        ):
            self.stop(error)
        # A file need not answer the rows that are gone.
        return own, [
            row for row in rows if row.id in self._removed and (self._run.can_rerun or not row.failure)
        ]

    async def baseline_under_current_scorers(self) -> Result | None:
        """The baseline, with its answers scored again where a metric was redefined or given another judge."""
        baseline, definitions = self._run.baseline, self._run.setup.definitions
        if not baseline or self.has_stopped or not (names := baseline.outdated(definitions)):
            return baseline
        needed = {row.id for row in self._run.rows} | self._removed

        async def anew(row: ScoredRow) -> ScoredRow:
            outcomes = await self._scorer.score(row, dict.fromkeys(names, 0)) if row.id in needed else {}
            scores = row.scores | {name: outcome.value for name, outcome in outcomes.items()}
            return row.replace(
                scores=scores, cells=row.cells | {name: each.cell for name, each in outcomes.items()}
            )

        def redefined(name: str, old: MetricResult) -> MetricResult:
            return old.replace(scorer=definitions[name].scorer, revision=definitions[name].revision)

        metrics = {
            name: redefined(name, old) if name in names else old for name, old in baseline.metrics.items()
        }
        return baseline.replace(rows=await asyncio.gather(*map(anew, baseline.rows)), metrics=metrics)

    async def rerun(self, step: str, wanted: Sequence[Wanted]) -> list[Sample]:
        scored = await self._sample(step, wanted, rerun=True)
        if self.has_stopped:
            return []
        return [self._as_sample(*scored[place]) for place in range(len(wanted))]

    async def rejudge(self, wanted: Sequence[Wanted]) -> list[Sample]:
        async def judged(row_id: str, draws: Mapping[str, int]) -> Sample:
            row = self._golden[row_id].answered(self._baseline[row_id])
            return self._as_sample(_Answered(0, row), await self._scorer.score(row, draws))

        return await asyncio.gather(*(judged(*each) for each in wanted))

    def _first_wanted(self) -> list[Wanted]:
        names = dict.fromkeys(self._run.setup.metrics, 0)
        wanted = [Wanted(row.id, names) for row in self._run.rows]
        for row in self._run.removed:
            wanted.append(
                Wanted(row.id, {name: 0 for name in names if name in self._baseline[row.id].scores})
            )
        return wanted

    def _as_sample(self, answered: _Answered, outcomes: Mapping[str, Outcome]) -> Sample:
        """A refusal has no score, and counts as the worst."""
        definitions = self._run.setup.definitions
        scores = {
            name: Scale.of(definitions[name]).worst if cell.state == "no_claims" else value
            for name, (value, cell) in outcomes.items()
        }
        return Sample(scores, answered.reply.seconds if answered.reply else None)

    async def _sample(
        self, step: str, wanted: Sequence[Wanted], *, rerun: bool
    ) -> dict[int, tuple[_Answered, dict[str, Outcome]]]:
        scored = {}
        progress = self._run.options.progress

        async def score(answered: _Answered) -> None:
            place, row, reply = answered
            has_failed = bool(reply and reply.failure)
            scored[place] = (
                answered,
                await self._scorer.score(row, wanted[place].draws, has_failed=has_failed),
            )
            if progress and not self._scorer.meter.error:
                progress(step, len(scored), len(wanted))

        scoring = []
        async with aclosing(self._answers(wanted, rerun=rerun)) as answers:
            async for answered in answers:
                scoring.append(asyncio.create_task(score(answered)))
                if self._scorer.meter.error:
                    break
        await asyncio.gather(*scoring)
        return scored

    async def _answers(self, wanted: Sequence[Wanted], *, rerun: bool) -> AsyncGenerator[_Answered, None]:
        held, self._held = self._held, None
        if held is not None or not self._application:
            for answered in held or (_Answered(at, self._golden[row]) for at, (row, _) in enumerate(wanted)):
                yield answered
            return
        for batch, places in self._batches(wanted):
            async with (
                aclosing(self._application.ask(batch, rerun=rerun)) as replies,
                AsyncExitStack() as stack,
            ):
                if not rerun and self._run.can_rerun:
                    stack.enter_context(self._run.setup.warm_up())
                async for reply in replies:
                    if not places[reply.id]:
                        continue  # an earlier turn, asked only for the history that it gives
                    row = self._golden[wanted[place := places[reply.id].popleft()].row]
                    # A removed row that now crashes the application broke, and is no reason to stop.
                    if reply.failure and row.id not in self._removed:
                        self._failures.setdefault(row.id, reply)
                    yield _Answered(place, row.answered(self._without_secrets(reply.answer)), reply)

    def _batches(self, wanted: Sequence[Wanted]) -> list[tuple[list[Row], defaultdict[str, deque[int]]]]:
        """The rows to send, with the places in `wanted` that each id's replies fill.

        Removed rows go under their former ids, so where those are in use they need a batch of their own.
        """
        apart = any(row.id.endswith(REMOVED) or row.conversation_id for row in self._run.removed)
        old_rows = list(self._baseline.values())
        sides = (
            [(self._run.golden, False), (old_rows, True)] if apart else [(list(self._golden.values()), None)]
        )
        batches = []
        for rows, removed in sides:
            own = [(at, row) for at, (row, _) in enumerate(wanted) if removed in (None, row in self._removed)]
            places = defaultdict[str, deque[int]](deque)
            for at, row_id in own:
                places[_former_id(row_id, self._removed)].append(at)
            batch = _with_earlier_turns(rows, Counter(row for _, row in own))
            if batch:
                batches.append(([_under_former_id(row, self._removed) for row in batch], places))
        return batches

    def _without_secrets(self, answer: Answer | None) -> Answer:
        written = answer.model_dump_json() if answer else "{}"
        clean = self._run.setup.redact.in_answer(written)
        return answer if answer and clean == written else Answer.model_validate_json(clean)

    def _no_answer(self, failed: Sequence[target.Reply]) -> TargetError:
        named = listing([f"'{reply.id}'" for reply in failed])
        settings = self._run.setup.project.config.target
        return TargetError(
            f"The application gave no answer for row{'s' * (len(failed) > 1)} {named}: {failed[0].failure}.",
            where="target",
            fix="Write the file with an answer for every row."
            if settings and settings.file
            else "Run it on that row to see why.",
            row=failed[0].id,
        )


def _former_id(row_id: str, removed: set[str]) -> str:
    return row_id.removesuffix(REMOVED) if row_id in removed else row_id


def _under_former_id(row: Row, removed: set[str]) -> Row:
    return row if (former := _former_id(row.id, removed)) == row.id else row.replace(id=former)


def _with_earlier_turns(rows: Sequence[Row], times: Counter[str]) -> list[Row]:
    """Each row as often as it is wanted, and each earlier turn as often as any later one."""
    later: Counter[str] = Counter()
    counts = []
    for row in reversed(rows):
        if row.conversation_id is not None:
            later[row.conversation_id] = max(later[row.conversation_id], times[row.id])
        counts.append(times[row.id] if row.conversation_id is None else later[row.conversation_id])
    asked = [(row, count) for row, count in zip(rows, reversed(counts), strict=True) if count]
    return [row for sample in range(max(counts, default=0)) for row, count in asked if count > sample]


def _scored_row(answered: _Answered, outcomes: Mapping[str, Outcome]) -> ScoredRow:
    _, row, reply = answered
    said = (row.response, row.tool_calls, row.messages, isinstance(row.user_input, list) and row.user_input)
    passages = row.retrieved_contexts or row.retrieved_context_ids or row.retrieved_contexts
    return ScoredRow(
        **{field: getattr(row, field) for field in Row.model_fields},
        scores={name: outcome.value for name, outcome in outcomes.items()},
        cells={name: outcome.cell for name, outcome in outcomes.items()},
        response_digest=digest(*said, size=6),
        context_digests=None if passages is None else [digest(passage, size=6) for passage in passages],
        seconds=round(reply.seconds, 3) if reply and reply.seconds is not None else None,
        failure=reply.failure if reply else None,
        replayed=bool(reply and reply.replayed),
    )


def _as_stored(row: ScoredRow, metrics: Mapping[str, MetricDefinition]) -> ScoredRow:
    """The baseline's row as this run's own."""
    cells = {name: cell.replace(again=[], rejudged=[]) for name, cell in row.cells.items() if name in metrics}
    return row.replace(scores={name: row.scores.get(name) for name in metrics}, cells=cells)
