"""Takes samples: the application's answers to some rows, each scored as it arrives."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import aclosing, nullcontext

from ragas_action import target
from ragas_action.digest import digest
from ragas_action.errors import MissingKeyError, UserError
from ragas_action.pipeline.answers import Answered, Answers
from ragas_action.pipeline.prepare import PreparedRun, warm_up
from ragas_action.pipeline.rerun import Sample, Wanted
from ragas_action.result.metrics import FORMER, MetricDefinition, Scale
from ragas_action.result.models import Result
from ragas_action.result.rows import ScoredRow, has_same_output, is_edited
from ragas_action.result.run import Problem
from ragas_action.rows import Row
from ragas_action.scoring.backend import Outcome
from ragas_action.scoring.scorer import Scorer
from ragas_action.scoring.validate import unanswered_field

_FOR_FORKS = (
    "GitHub gives no secrets to forks, and the changed rows need the judge. A maintainer can push the change "
    "to a branch of this repository, or accept it with the accept label."
)
_FOR_DEPENDABOT = (
    "Dependabot's runs get only Dependabot secrets: add the key under Settings > Secrets and variables > "
    "Dependabot."
)


class Sampler:
    """The real `SampleSource`."""

    def __init__(self, run: PreparedRun, scorer: Scorer, application: target.Application | None) -> None:
        self._run, self._scorer, self._answers = run, scorer, Answers(run, application)
        self._baseline = {row.id: row for row in run.baseline.rows} if run.baseline else {}
        self._first: dict[str, ScoredRow] = {}
        self._held: list[Answered] = []
        self._error: UserError | None = None

    @property
    def has_stopped(self) -> bool:
        return self.problem is not None

    @property
    def problem(self) -> Problem | None:
        """Why the run cannot give a verdict."""
        error = self._scorer.meter.error or self._answers.error or self._error
        if isinstance(error, MissingKeyError) and self._run.ci.lacks_secrets:
            fix = _FOR_FORKS if self._run.ci.from_fork else _FOR_DEPENDABOT
            error = MissingKeyError(error.what, where=error.where, fix=fix)
        return Problem.of(error, self._run.setup.redact) if error else None

    def stop(self, error: UserError) -> None:
        self._error = self._error or error

    async def ask_without_scoring(self) -> list[Row]:
        """The first answers, which `first_samples` then scores."""
        ids = [row_id for row_id, _ in self._first_wanted()]
        self._held = [answered async for answered in self._answers.to(ids, rerun=False)]
        return [answered.row for answered in self._held]

    async def first_samples(self) -> tuple[list[ScoredRow], list[ScoredRow]]:
        """The golden rows and the removed ones, answered and scored."""
        run, removed = self._run, self._answers.removed
        if run.reused:
            return [_as_stored(self._baseline[row.id], run.setup.definitions) for row in run.rows], []
        scored = await self._sample("Scoring", self._first_wanted(), rerun=False)
        rows = [_scored_row(*scored[place]) for place in sorted(scored)]
        self._first = {row.id: row for row in rows}
        own = [row for row in rows if row.id not in removed]
        if run.setup.project.config.target and not run.options.selection:
            self._error = self._error or unanswered_field(run.setup, own)
        # A file need not answer the rows that are gone.
        return own, [row for row in rows if row.id in removed and (run.can_rerun or not row.failure)]

    async def baseline_under_current_scorers(self) -> Result | None:
        """The baseline, with its answers scored again where a metric was redefined or given another judge."""
        baseline, definitions = self._run.baseline, self._run.setup.definitions
        if not baseline or self.has_stopped:
            return baseline
        if not (names := baseline.outdated(definitions)):
            return _with_scorers(baseline, definitions, self._unaffected_by_edits(baseline))
        needed = {row.id for row in self._run.rows} | self._answers.removed

        async def anew(row: ScoredRow) -> ScoredRow:
            outcomes = await self._scorer.score(row, dict.fromkeys(names, 0)) if row.id in needed else {}
            scores = row.scores | {name: outcome.value for name, outcome in outcomes.items()}
            return row.replace(
                scores=scores, cells=row.cells | {name: each.cell for name, each in outcomes.items()}
            )

        rescored = baseline.replace(rows=await asyncio.gather(*map(anew, baseline.rows)))
        return _with_scorers(rescored, definitions, names)

    def _unaffected_by_edits(self, baseline: Result) -> list[str]:
        """The Python metrics whose code changed, and that still give every unchanged answer its old score.

        One that imports the application changes with each edit to it, and a baseline without its answers
        cannot be scored again.
        """
        metrics, definitions = self._run.setup.metrics, self._run.setup.definitions

        def scores_as_before(name: str) -> bool:
            return all(
                row.scores.get(name) == old.scores.get(name)
                for row in self._first.values()
                if (old := self._baseline.get(row.id))
                and has_same_output(row, old)
                and not is_edited(row, old)
            )

        return [
            name
            for name, old in baseline.metrics.items()
            if name in metrics
            and metrics[name].python
            and name + FORMER not in metrics
            and old.type == definitions[name].type
            and old.scorer != definitions[name].scorer
            and scores_as_before(name)
        ]

    async def rerun(self, step: str, wanted: Sequence[Wanted]) -> list[Sample]:
        scored = await self._sample(step, wanted, rerun=True)
        if self.has_stopped:
            return []
        return [self._as_sample(*scored[place]) for place in range(len(wanted))]

    async def rejudge(self, wanted: Sequence[Wanted]) -> list[Sample]:
        return await asyncio.gather(*(self._worth_today(*each) for each in wanted))

    async def _worth_today(self, row_id: str, draws: Mapping[str, int]) -> Sample:
        """What the baseline's answer to a row would score today, as far as that can be told."""
        old, new = self._baseline[row_id], self._first[row_id]
        if not is_edited(new, old):
            has_answers = self._run.baseline and self._run.baseline.run.has_answers
            return (
                await self._scored_against(new, old, draws) if has_answers else Sample(dict.fromkeys(draws))
            )
        # The old answer would fail any new reference. So it loses only what the edit cost the new answer.
        unedited = (await self._scored_against(old, new, dict.fromkeys(draws, 0))).scores
        worth: dict[str, float | None] = dict.fromkeys(draws)
        for name, without_edit in unedited.items():
            scale, before, now = (
                Scale.of(self._run.setup.definitions[name]),
                old.scores.get(name),
                new.scores[name],
            )
            if before is not None and now is not None and without_edit is not None:
                worth[name] = before + scale.span * min(0.0, scale.gain(now - without_edit))
        return Sample(worth)

    async def _scored_against(self, golden: Row, answer: Row, draws: Mapping[str, int]) -> Sample:
        row = golden.answered(answer)
        if isinstance(answer.user_input, list):  # a recorded conversation holds the agent's own turns
            row = row.replace(user_input=answer.user_input)
        return self._as_sample(Answered(0, row), await self._scorer.score(row, draws))

    def _first_wanted(self) -> list[Wanted]:
        names = dict.fromkeys(self._run.setup.metrics, 0)
        wanted = [Wanted(row.id, names) for row in self._run.rows]
        for row in self._run.removed:
            wanted.append(
                Wanted(row.id, {name: 0 for name in names if name in self._baseline[row.id].scores})
            )
        return wanted

    def _as_sample(self, answered: Answered, outcomes: Mapping[str, Outcome]) -> Sample:
        """A refusal has no score, and counts as the worst."""
        definitions = self._run.setup.definitions
        scores = {
            name: Scale.of(definitions[name]).worst if cell.state == "no_claims" else value
            for name, (value, cell) in outcomes.items()
        }
        return Sample(scores, answered.reply.seconds if answered.reply else None)

    async def _sample(
        self, step: str, wanted: Sequence[Wanted], *, rerun: bool
    ) -> dict[int, tuple[Answered, dict[str, Outcome]]]:
        scored = {}
        progress = self._run.options.progress

        async def score(answered: Answered) -> None:
            place, row, reply = answered
            has_failed = bool(reply and reply.failure)
            scored[place] = (
                answered,
                await self._scorer.score(row, wanted[place].draws, has_failed=has_failed),
            )
            if progress and not self._scorer.meter.error:
                progress(step, len(scored), len(wanted))

        scoring = [asyncio.create_task(score(answered)) for answered in self._held]
        self._held = []
        try:
            ids = [] if scoring else [row_id for row_id, _ in wanted]
            async with aclosing(self._answers.to(ids, rerun=rerun)) as answers:
                with (
                    nullcontext()
                    if rerun or not self._run.can_rerun
                    else warm_up(self._run.setup, self._run.options)
                ):
                    async for answered in answers:
                        scoring.append(asyncio.create_task(score(answered)))
                        if self._scorer.meter.error:
                            break
        except UserError as error:  # what is being judged is paid for, so it finishes
            self.stop(error)
        await asyncio.gather(*scoring)
        return scored


def _scored_row(answered: Answered, outcomes: Mapping[str, Outcome]) -> ScoredRow:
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


def _with_scorers(baseline: Result, metrics: Mapping[str, MetricDefinition], names: Sequence[str]) -> Result:
    """The baseline as if today's scorers had given its scores on the metrics of these names."""
    today = {
        name: old.replace(scorer=new.scorer, redefined=new.revision == old.revision)
        for name in names
        if (old := baseline.metrics[name]).scorer != (new := metrics[name]).scorer
    }
    return baseline.replace(metrics=baseline.metrics | today)
