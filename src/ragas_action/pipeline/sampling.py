"""Takes samples: the application's answers to some rows, each scored as it arrives."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import aclosing

from ragas_action import target
from ragas_action.errors import BudgetError, MissingKeyError, UserError
from ragas_action.gate import Gate
from ragas_action.pipeline.answers import Answered, Answers
from ragas_action.pipeline.prepare import PreparedRun
from ragas_action.pipeline.rerun import Sample, Wanted
from ragas_action.plumbing.digest import digest
from ragas_action.result.metrics import Scale
from ragas_action.result.rows import Cell, ScoredRow, answer_digest, counts_as_worst
from ragas_action.result.run import Problem
from ragas_action.rows import Answer, Row
from ragas_action.scoring.backend import Outcome
from ragas_action.scoring.scorer import Scorer
from ragas_action.scoring.validate import id_metrics, unanswered_field, unmatched_ids
from ragas_action.suite.effective import outdated_metrics, with_rescored_rows
from ragas_action.suite.plan import Plan, PlannedRow, Purpose, Sampling, Side

Outcomes = dict[str, Outcome]

_EXPLAINED = 5
"""As many answers as a comment shows."""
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

    def __init__(
        self, run: PreparedRun, scorers: Mapping[Side, Scorer], application: target.Application | None
    ) -> None:
        self.plan: Plan = run.plan
        self._run, self._scorers, self._answers = run, scorers, Answers(run.plan, application)
        self._application = application
        self.hid_a_secret: set[str] = set()
        """The rows whose answers a judge saw without a credential that they held."""
        self.has_first_samples = False
        self._held: dict[str, Answered] = {}
        self._answered: list[ScoredRow] = []
        self._error: UserError | None = None

    @property
    def has_stopped(self) -> bool:
        return self.problem is not None

    @property
    def problem(self) -> Problem | None:
        """Why the run cannot give a verdict.

        A scorer or a target of the base's that no longer works is no such cause. Its scores are missing, and
        the gate finds that too little was compared.
        """
        errors = [scorer.meter.error for scorer in self._scorers.values()]
        error = errors[0] or next((each for each in errors if isinstance(each, BudgetError)), None)
        error = error or self._target_error() or self._error
        if isinstance(error, MissingKeyError) and self._run.ci.lacks_secrets:
            fix = _FOR_FORKS if self._run.ci.from_fork else _FOR_DEPENDABOT
            error = MissingKeyError(error.what, where=error.where, fix=fix)
        return Problem.of(error, self._run.setup.redact) if error else None

    def _target_error(self) -> UserError | None:
        return self._answers.error if self.plan.target_origin == "head" else None

    def stop(self, error: UserError) -> None:
        self._error = self._error or error

    async def ask_without_scoring(self) -> list[Row]:
        """The first answers to all rows, which `first` then scores."""
        rows = list(self.plan.rows.values())
        self._held = {rows[each.place].id: each async for each in self._answers.to(rows, rerun=False)}
        return [answered.row for answered in self._held.values()]

    async def rescore_baseline(self) -> None:
        """Score the baseline's answers again where a metric was redefined or given another judge."""
        if not (self.plan.baseline and (names := outdated_metrics(self.plan))):
            return

        async def anew(old: ScoredRow) -> ScoredRow:
            outcomes = await self._score(old, dict.fromkeys(names, 0)) if old.id in self.plan.rows else {}
            scores, cells = _scores_and_cells(outcomes)
            return old.replace(scores=old.scores | scores, cells=old.cells | cells)

        self.plan = with_rescored_rows(self.plan, await asyncio.gather(*map(anew, self.plan.baseline.rows)))

    async def first(self, ids: Sequence[str]) -> list[ScoredRow]:
        plan = self.plan
        if plan.sampling is Sampling.REUSED:
            return [_as_stored(plan.rows[key], plan) for key in ids]
        wanted = [Wanted(key, dict.fromkeys(_metrics_of(plan.rows[key], plan), 0)) for key in ids]
        scored = await self._sample("Scoring", wanted, rerun=False)
        rows = [_scored_row(ids[place], *scored[place]) for place in sorted(scored)]
        if plan.target and plan.target_origin == "head" and plan.purpose is not Purpose.INSPECT:
            self._answered += [row for row in rows if plan.rows[row.id].origin == "head"]
            if len(self._answered) == len(self._run.rows):
                self._error = self._error or unanswered_field(self._run.setup, self._answered)
                old = plan.baseline.metrics if plan.baseline else {}
                matched = any(old[name].mean for name in id_metrics(self._run.setup) if name in old)
                self._error = self._error or unmatched_ids(
                    self._run.setup, self._answered, matched_before=matched
                )
        self.has_first_samples = not self.has_stopped
        return [row for row in rows if not row.failure or self._must_answer(plan.rows[row.id])]

    def _must_answer(self, planned: PlannedRow) -> bool:
        """A file need not answer the rows that are gone, and the base's target need not work any more."""
        is_gone_from_file = self.plan.target == "file" and planned.origin == "base"
        return self.plan.target_origin == "head" and not is_gone_from_file

    async def take(self, kind: str, wanted: Sequence[Wanted]) -> list[Sample]:
        if kind in ("rejudge", "resend"):
            return await self._score_baseline(wanted, resend=kind == "resend")
        is_recording = self.plan.purpose is Purpose.RECORD
        step = (
            "Measuring latency again"
            if kind == "time"
            else "Adding samples"
            if is_recording
            else "Re-running"
        )
        scored = await self._sample(step, wanted, rerun=True)
        has_stopped = self.has_stopped
        samples = [Sample({} if has_stopped else dict.fromkeys(draws)) for _, draws in wanted]
        for place, (answered, outcomes) in scored.items():
            if not (has_stopped and any(cell.state == "failed" for _, cell in outcomes.values())):
                samples[place] = Sample(
                    self._values(outcomes), answered.reply.seconds if answered.reply else None
                )
        return samples

    async def explain(self, gate: Gate) -> None:
        """Have the judge say what is wrong with the few worst answers, where their metric gives no reason."""
        if self.has_stopped or self.plan.purpose is Purpose.RECORD:
            return
        shown = list(dict.fromkeys(row for row, _ in gate.blamed()))[:_EXPLAINED]

        async def add_reason(row: ScoredRow, name: str) -> None:
            if found := await self._scorers[self.plan.metrics[name].origin].explain(row, name):
                row.cells[name] = row.cells[name].replace(evidence=[*found, *row.cells[name].evidence])

        await asyncio.gather(
            *(add_reason(gate.samples[row], name) for row, name in gate.blamed() if row in shown)
        )

    async def _score_baseline(self, wanted: Sequence[Wanted], *, resend: bool) -> list[Sample]:
        """Score the baseline's answers again: as they are, or with `resend` as its model words them today."""
        rows = {key: old for key, _ in wanted if (old := self.plan.rows[key].compared_with)}
        if resend:
            today = (
                await self._application.baseline_answers_today(list(rows.values()))
                if self._application
                else {}
            )
            redact = self._run.setup.redact.in_answer
            rows = {key: rows[key].replace(response=redact(response)) for key, response in today.items()}

        async def again(key: str, draws: Mapping[str, int]) -> Sample:
            return Sample(
                self._values(await self._score(rows[key], draws)) if key in rows else dict.fromkeys(draws)
            )

        return await asyncio.gather(*(again(*each) for each in wanted))

    def _values(self, outcomes: Outcomes) -> dict[str, float | None]:
        """The scores as the gate compares them: a refusal as the worst, and the better of two that are
        accepted.
        """
        values = {}
        for name, (value, cell) in outcomes.items():
            metric = self.plan.metrics[name].scaled_as
            scale = Scale.of(metric)
            accepted = [scale.worst if counts_as_worst(cell, metric) else value, cell.alternative]
            values[name] = max((each for each in accepted if each is not None), key=scale.share, default=None)
        return values

    async def _sample(
        self, step: str, wanted: Sequence[Wanted], *, rerun: bool
    ) -> dict[int, tuple[Answered, Outcomes]]:
        """The scored answer for each place in `wanted`. Some are missing if the run was stopped."""
        scored = {}
        rows = [self.plan.rows[key] for key, _ in wanted]
        progress, meter = self._run.options.progress, self._scorers["head"].meter

        async def score(place: int, answered: Answered) -> None:
            scored[place] = await self._score_answer(rows[place], answered, wanted[place].draws)
            if progress and not meter.error:
                progress(step, len(scored), len(wanted))

        held = {place: self._held.pop(row.id) for place, row in enumerate(rows) if row.id in self._held}
        scoring = [asyncio.create_task(score(*each)) for each in held.items()]
        try:
            async with aclosing(self._answers.to([] if held else rows, rerun=rerun)) as answers:
                async for answered in answers:
                    scoring.append(asyncio.create_task(score(answered.place, answered)))
                    if meter.error:
                        break
        except UserError as error:  # what is being judged is paid for, so it finishes
            if self.plan.target_origin == "head":
                self.stop(error)
        await asyncio.gather(*scoring)
        return scored

    async def _score_answer(
        self, planned: PlannedRow, answered: Answered, draws: Mapping[str, int]
    ) -> tuple[Answered, Outcomes]:
        """The answer as it may be kept, and its scores against each set of expectations that it may meet."""
        given, reply = answered.row, answered.reply
        kept = given
        if reply and reply.answer and (clean := self._redacted(reply.answer)) is not reply.answer:
            kept = given.answered(clean)
        has_failed = bool(reply and reply.failure)

        async def score(golden: Row, draws: Mapping[str, int]) -> Outcomes:
            """A credential is hidden from every model, and a check still sees the answer as it was given."""
            row = given if golden is given else golden.answered(given)
            if kept is given:
                return await self._score(row, draws, has_failed=has_failed)
            plain = {name: draw for name, draw in draws.items() if not self._is_scored_by_a_model(name)}
            hidden = {name: draw for name, draw in draws.items() if name not in plain}
            if hidden:
                self.hid_a_secret.add(planned.id)
            redact = self._run.setup.redact.in_record
            seen = await self._score(row, plain, has_failed=has_failed)
            outcomes = {name: Outcome(value, redact(cell)) for name, (value, cell) in seen.items()}
            outcomes |= await self._score(golden.answered(kept), hidden, has_failed=has_failed)
            return {name: outcomes[name] for name in draws}

        outcomes = await score(given, draws)
        if (other := planned.also_accepted) and (old := planned.compared_with):
            if isinstance(given.user_input, list):  # a recorded conversation holds the agent's own turns
                other = other.replace(user_input=given.user_input)
            differing = {
                name: draws[name]
                for name, (_, cell) in outcomes.items()
                if name in planned.new_checks or (name in old.cells and cell.basis != old.cells[name].basis)
            }
            for name, (alternative, _) in (await score(other, differing)).items():
                outcomes[name] = Outcome(
                    outcomes[name].value, outcomes[name].cell.replace(alternative=alternative)
                )
        return answered._replace(row=kept), outcomes

    def _redacted(self, answer: Answer) -> Answer:
        """The answer without any credential that it repeats."""
        written = answer.model_dump_json()
        clean = self._run.setup.redact.in_answer(written)
        return answer if clean == written else Answer.model_validate_json(clean)

    def _is_scored_by_a_model(self, name: str) -> bool:
        planned = self.plan.metrics[name]
        metric = self._scorers[planned.origin].setup.metrics[name]
        return planned.definition.judged or metric.kind.backend not in ("functions", "python")

    async def _score(self, row: Row, draws: Mapping[str, int], *, has_failed: bool = False) -> Outcomes:
        """Each metric's outcome, from its own scorer."""
        if len(self._scorers) == 1:
            return await self._scorers["head"].score(row, draws, has_failed=has_failed)
        head, base = await asyncio.gather(
            *(
                scorer.score(
                    row,
                    {name: draw for name, draw in draws.items() if self.plan.metrics[name].origin == side},
                    has_failed=has_failed,
                )
                for side, scorer in self._scorers.items()
            )
        )
        return head | base


def _metrics_of(planned: PlannedRow, plan: Plan) -> list[str]:
    """A removed row is scored only where there is something to compare with."""
    if planned.origin == "base" and planned.compared_with and plan.baseline:
        is_whole = plan.baseline.run.has_references  # else a user's function may miss a field that it reads
        usable = (name for name, each in plan.metrics.items() if is_whole or each.definition.type != "python")
        return [name for name in usable if name in planned.compared_with.scores]
    return list(plan.metrics)


def _scores_and_cells(outcomes: Outcomes) -> tuple[dict[str, float | None], dict[str, Cell]]:
    return {name: each.value for name, each in outcomes.items()}, {
        name: each.cell for name, each in outcomes.items()
    }


def _scored_row(row_id: str, answered: Answered, outcomes: Outcomes) -> ScoredRow:
    _, row, reply = answered
    passages = row.retrieved_contexts or row.retrieved_context_ids or row.retrieved_contexts
    scores, cells = _scores_and_cells(outcomes)
    return ScoredRow(
        **{field: getattr(row, field) for field in Row.model_fields} | {"id": row_id},
        scores=scores,
        cells=cells,
        response_digest=answer_digest(row),
        context_digests=None if passages is None else [digest(passage, size=6) for passage in passages],
        seconds=round(reply.seconds, 3) if reply and reply.seconds is not None else None,
        failure=reply.failure if reply else None,
        replayed=bool(reply and reply.replayed),
    )


def _as_stored(planned: PlannedRow, plan: Plan) -> ScoredRow:
    """The baseline's row as this run's own."""
    row = planned.compared_with
    assert row
    cells = {
        name: row.cells[name].replace(again=[], rejudged=[], resent=[])
        for name in plan.metrics
        if name in row.cells
    }
    return row.replace(scores={name: row.scores.get(name) for name in plan.metrics}, cells=cells)
