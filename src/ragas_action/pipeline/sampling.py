"""Takes samples: the application's answers to some rows, each scored as it arrives."""

import asyncio
from collections.abc import Collection, Mapping, Sequence
from contextlib import aclosing
from typing import Any

from ragas_action import target
from ragas_action.errors import BudgetError, MissingKeyError, UserError
from ragas_action.gate import Gate
from ragas_action.pipeline.answers import Answered, Answers
from ragas_action.pipeline.prepare import PreparedRun
from ragas_action.pipeline.rerun import Sample, Wanted
from ragas_action.result.metrics import Scale
from ragas_action.result.rows import ScoredRow, answer_digest, counts_as_worst, passage_digests
from ragas_action.result.run import Problem, Usage
from ragas_action.rows import Row
from ragas_action.scoring.backend import Outcome
from ragas_action.scoring.scorer import Scorer, row_fingerprint
from ragas_action.scoring.validate import check_answers
from ragas_action.suite.effective import outdated_metrics, with_rescored_rows
from ragas_action.suite.plan import Plan, PlannedRow, Purpose, Sampling, Side
from ragas_action.text import listing

Outcomes = dict[str, Outcome]

_ROW_FIELDS = frozenset(Row.model_fields)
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
_FEWER_SAMPLES = (
    "This baseline has fewer samples than it should, so a single broken row may go unseen until later "
    "pushes add them."
)
_SECRET_HIDDEN = (
    "The judge saw *** in place of the value of a secret variable in the answer to {}, which may affect its "
    "score. Checks saw the answer as it was."
)


class Sampler:
    """The real `SampleSource`."""

    def __init__(
        self, run: PreparedRun, scorers: Mapping[Side, Scorer], application: target.Application | None
    ) -> None:
        self.plan: Plan = run.plan
        self.application = application
        self._run, self._scorers, self._meter = run, scorers, scorers["head"].meter
        self._answers = Answers(run.plan, application, run.setup.redact)
        self._hid_a_secret: set[str] = set()
        """The rows whose answers a judge saw without a credential that they held."""
        self._has_first_samples = False
        self._held: dict[str, Answered] = {}
        """Answers that were asked for before their scoring could begin."""
        self._answered: list[ScoredRow] = []
        self._error: UserError | None = None

    @property
    def has_stopped(self) -> bool:
        return self._cause() is not None

    def stop(self, error: UserError) -> None:
        self._error = self._error or error

    def _cause(self) -> UserError | None:
        """Why no more samples can be taken.

        A scorer or a target of the base's that no longer works is no such cause. Its scores are missing, and
        the gate finds that too little was compared.
        """
        errors = [scorer.meter.error for scorer in self._scorers.values()]
        over_budget = next((error for error in errors if isinstance(error, BudgetError)), None)
        return self._meter.error or over_budget or self._answers.error or self._error

    def ending(self) -> tuple[Problem | None, list[str], Usage]:
        """Why the run can give no verdict, if so, then the notes for its report, and what it spent."""
        error, notes, ci = self._cause(), [], self._run.ci
        if isinstance(error, BudgetError) and self.plan.purpose is Purpose.RECORD and self._has_first_samples:
            notes.append(f"{error.what} {_FEWER_SAMPLES}")
            error = None
        if isinstance(error, MissingKeyError) and ci.lacks_secrets:
            fix = _FOR_FORKS if ci.from_fork else _FOR_DEPENDABOT
            error = MissingKeyError(error.what, where=error.where, fix=fix)
        if self._hid_a_secret:
            notes.append(_SECRET_HIDDEN.format(listing(sorted(self._hid_a_secret))))
        return Problem.of(error, self._run.setup.redact) if error else None, notes, self._meter.usage()

    async def ask_without_scoring(self) -> list[Row]:
        """The first answers to all rows, which `first` then scores."""
        rows = list(self.plan.rows.values())
        self._held = {rows[each.place].id: each async for each in self._answers.to(rows, rerun=False)}
        return [answered.kept for answered in self._held.values()]

    async def rescore_baseline(self) -> None:
        """Score the baseline's answers again where a metric was redefined or given another judge."""
        if self.has_stopped or not (self.plan.baseline and (names := outdated_metrics(self.plan))):
            return

        async def anew(old: ScoredRow) -> ScoredRow:
            outcomes = await self._score(old, dict.fromkeys(names, 0)) if old.id in self.plan.rows else {}
            scores = old.scores | {name: each.value for name, each in outcomes.items()}
            cells = old.cells | {name: each.cell for name, each in outcomes.items()}
            return old.replace(scores=scores, cells=cells)

        self.plan = with_rescored_rows(self.plan, await asyncio.gather(*map(anew, self.plan.baseline.rows)))

    async def first(self, ids: Sequence[str]) -> list[ScoredRow]:
        plan = self.plan
        if plan.sampling is Sampling.REUSED:
            stored = (plan.rows[key].compared_with for key in ids)
            return [_taken_over(old, plan.metrics) for old in stored if old]
        wanted = [Wanted(key, dict.fromkeys(plan.metrics_of(plan.rows[key]), 0)) for key in ids]
        scored = await self._sample("Scoring", wanted, rerun=False)
        rows = [scored[place] for place in sorted(scored)]
        if plan.target and plan.target_origin == "head" and plan.purpose is not Purpose.INSPECT:
            self._answered += [row for row in rows if plan.rows[row.id].origin == "head"]
            if len(self._answered) == len(self._run.rows):
                self._error = self._error or check_answers(self._run.setup, self._answered, plan.baseline)
        self._has_first_samples = not self.has_stopped
        return [row for row in rows if not row.failure or plan.must_be_answered(plan.rows[row.id])]

    async def take(self, kind: str, wanted: Sequence[Wanted]) -> list[Sample]:
        if kind in ("rejudge", "resend"):
            return await self._score_baseline(wanted, resend=kind == "resend")
        step = "Adding samples" if self.plan.purpose is Purpose.RECORD else "Re-running"
        scored = await self._sample("Measuring latency again" if kind == "time" else step, wanted, rerun=True)
        has_stopped = self.has_stopped
        # A sample that the stop cut short is empty. One that failed of itself is there, with no scores.
        samples = [Sample({} if has_stopped else dict.fromkeys(draws)) for _, draws in wanted]
        for place, row in scored.items():
            outcomes = {name: Outcome(row.scores[name], cell) for name, cell in row.cells.items()}
            if not (has_stopped and any(cell.state == "failed" for cell in row.cells.values())):
                samples[place] = Sample(self._values(outcomes), row.seconds)
        return samples

    async def explain(self, gate: Gate) -> None:
        """Have the judge say what is wrong with the few worst answers, where their metric gives no reason."""
        if self.has_stopped or self.plan.purpose is Purpose.RECORD:
            return
        blamed = gate.blamed()
        shown = list(dict.fromkeys(row for row, _ in blamed))[:_EXPLAINED]

        async def add_reason(row: ScoredRow, name: str) -> None:
            if found := await self._scorers[self.plan.metrics[name].origin].explain(row, name):
                row.cells[name] = row.cells[name].replace(evidence=[*found, *row.cells[name].evidence])

        await asyncio.gather(*(add_reason(gate.samples[row], name) for row, name in blamed if row in shown))

    async def _score_baseline(self, wanted: Sequence[Wanted], *, resend: bool) -> list[Sample]:
        """Score the baseline's answers again: as they are, or with `resend` as its model words them today."""
        rows = {key: old for key, _ in wanted if (old := self.plan.rows[key].compared_with)}
        if resend:
            assert self.application
            today = await self.application.baseline_answers_today(list(rows.values()))
            redact = self._run.setup.redact.in_answer
            rows = {key: rows[key].replace(response=redact(response)) for key, response in today.items()}

        async def again(key: str, draws: Mapping[str, int]) -> Sample:
            if key not in rows:
                return Sample(dict.fromkeys(draws))
            return Sample(self._values(await self._score(rows[key], draws)))

        return await asyncio.gather(*(again(*each) for each in wanted))

    def _values(self, outcomes: Outcomes) -> dict[str, float | None]:
        """The scores as the gate compares them: a refusal is the worst, and the better of two counts."""
        values = {}
        for name, (value, cell) in outcomes.items():
            metric = self.plan.metrics[name].scaled_as
            scale = Scale.of(metric)
            accepted = [scale.worst if counts_as_worst(cell, metric) else value, cell.alternative]
            values[name] = max((each for each in accepted if each is not None), key=scale.share, default=None)
        return values

    async def _sample(self, step: str, wanted: Sequence[Wanted], *, rerun: bool) -> dict[int, ScoredRow]:
        """The scored answer for each place in `wanted`. Some are missing if the run was stopped."""
        rows, progress = [self.plan.rows[key] for key, _ in wanted], self._run.options.progress
        scored: dict[int, ScoredRow] = {}
        scoring: list[asyncio.Task[None]] = []

        def keep(place: int, row: ScoredRow) -> None:
            scored[place] = row
            if progress and not self._meter.error:
                progress(step, len(scored), len(wanted))

        async def score(place: int, answered: Answered) -> None:
            outcomes = await self._score_answer(rows[place], answered, wanted[place].draws)
            keep(place, _scored_row(rows[place].id, answered, outcomes))

        def take_up(place: int, answered: Answered) -> None:
            if known := self._known_row(rows[place], answered, wanted[place].draws):
                keep(place, known)
            else:
                scoring.append(asyncio.create_task(score(place, answered)))

        held = {place: self._held.pop(row.id) for place, row in enumerate(rows) if row.id in self._held}
        for place, answered in held.items():
            take_up(place, answered)
        try:
            async with aclosing(self._answers.to([] if held else rows, rerun=rerun)) as answers:
                async for answered in answers:
                    take_up(answered.place, answered)
                    if self._meter.error:
                        break
        except UserError as error:  # what is being judged is paid for, so it finishes
            if self.plan.target_origin == "head":
                self.stop(error)
        await asyncio.gather(*scoring)
        return scored

    def _known_row(
        self, planned: PlannedRow, answered: Answered, draws: Mapping[str, int]
    ) -> ScoredRow | None:
        """The baseline's row as this sample, if nothing of the row or its answer has changed.

        Looking each score up by its own fingerprint gives the same, and takes seconds longer on a large set.
        """
        old = planned.compared_with
        if planned.also_accepted or answered.reply.failure or answered.kept is not answered.given:
            return None
        if not (old and self._scorers["head"].can_reuse(old, answered.given, draws)):
            return None
        fields = _fields_of(planned.id, answered)
        return _taken_over(old, draws, **fields, seconds_again=[], question_digest=None)

    async def _score_answer(
        self, planned: PlannedRow, answered: Answered, draws: Mapping[str, int]
    ) -> Outcomes:
        """The answer's scores, each with its `alternative` where it may meet other expectations instead."""
        outcomes = await self._score_hiding_secrets(answered, draws)
        other, old = planned.also_accepted, planned.compared_with
        if not (other and old):
            return outcomes
        if isinstance(planned.row.user_input, list):  # a recorded conversation holds the agent's own turns
            other = other.replace(user_input=planned.row.user_input)
        differing = {
            name: draws[name]
            for name, (_, cell) in outcomes.items()
            if name in planned.new_checks or (name in old.cells and cell.basis != old.cells[name].basis)
        }
        alternatives = await self._score_hiding_secrets(answered.held_to(other), differing)
        for name, (alternative, _) in alternatives.items():
            value, cell = outcomes[name]
            outcomes[name] = Outcome(value, cell.replace(alternative=alternative))
        return outcomes

    async def _score_hiding_secrets(self, answered: Answered, draws: Mapping[str, int]) -> Outcomes:
        """Score the answer. A credential in it is hidden from every model, and a check still sees it."""
        has_failed = bool(answered.reply.failure)
        if answered.kept is answered.given:
            return await self._score(answered.given, draws, has_failed=has_failed)
        by_model = {name: draw for name, draw in draws.items() if self._is_scored_by_a_model(name)}
        by_code = {name: draw for name, draw in draws.items() if name not in by_model}
        if by_model:
            self._hid_a_secret.add(answered.kept.id)
        outcomes = await self._score(answered.kept, by_model, has_failed=has_failed)
        checked = await self._score(answered.given, by_code, has_failed=has_failed)
        for name, (value, cell) in checked.items():
            outcomes[name] = Outcome(value, self._run.setup.redact.in_record(cell))
        return {name: outcomes[name] for name in draws}

    def _is_scored_by_a_model(self, name: str) -> bool:
        planned = self.plan.metrics[name]
        metric = self._scorers[planned.origin].setup.metrics[name]
        return planned.definition.judged or metric.kind.backend not in ("functions", "python")

    async def _score(self, row: Row, draws: Mapping[str, int], *, has_failed: bool = False) -> Outcomes:
        """Each metric's outcome, from its own scorer."""
        if "base" not in self._scorers:
            return await self._scorers["head"].score(row, draws, has_failed=has_failed)

        async def by(side: Side) -> Outcomes:
            own = {name: draw for name, draw in draws.items() if self.plan.metrics[name].origin == side}
            return await self._scorers[side].score(row, own, has_failed=has_failed)

        of_head, of_base = await asyncio.gather(by("head"), by("base"))
        return of_head | of_base


def _scored_row(row_id: str, answered: Answered, outcomes: Outcomes) -> ScoredRow:
    return ScoredRow(
        **_fields_of(row_id, answered),
        scores={name: each.value for name, each in outcomes.items()},
        cells={name: each.cell for name, each in outcomes.items()},
        fingerprint=row_fingerprint(answered.kept),
        response_digest=answer_digest(answered.kept),
        context_digests=passage_digests(answered.kept),
    )


def _fields_of(row_id: str, answered: Answered) -> dict[str, Any]:
    """The fields of a scored row that hold its question, its answer, and how that came."""
    row, reply = answered.kept, answered.reply
    fields = {name: value for name, value in vars(row).items() if name in _ROW_FIELDS}
    seconds = None if reply.seconds is None else round(reply.seconds, 3)
    return fields | {"id": row_id, "seconds": seconds, "failure": reply.failure, "replayed": reply.replayed}


def _taken_over(old: ScoredRow, metrics: Collection[str], **changes: object) -> ScoredRow:
    """The baseline's row as this run's own, with the scores of these metrics."""
    scores = {name: old.scores.get(name) for name in metrics}
    cells = {name: old.cells[name].without_reruns() for name in metrics if name in old.cells}
    return old.replace(scores=scores, cells=cells, before=None, **changes)
