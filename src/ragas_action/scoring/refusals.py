"""Rows whose right answer is to decline: which they are, and whether an answer declines.

A text that is plainly nothing but a refusal is known by its phrases. For any other, a judge has the last word
where the run has one. It is asked about a reference only where there is a sign of a refusal in the row.
"""

import asyncio
from collections.abc import Mapping

from ragas_action.digest import digest
from ragas_action.judge.errors import Unscored
from ragas_action.metrics.catalog import lookup
from ragas_action.metrics.kind import CONVERSATION, QUESTION, REFERENCE, RESPONSE, Kind
from ragas_action.metrics.refusal import declines, opens_by_declining
from ragas_action.metrics.resolve import Metric
from ragas_action.result.models import Result
from ragas_action.result.rows import Cell, question_of
from ragas_action.rows import Row
from ragas_action.scoring.backend import Outcome
from ragas_action.scoring.cells import Cells
from ragas_action.scoring.inputs import conversation
from ragas_action.scoring.setup import Setup
from ragas_action.version import VERSION

_NONCOMMITTAL = Metric("(noncommittal)", Kind("noncommittal", "Noncommittal", (RESPONSE,), calls=1))
_CLAIMLESS = Metric("(claimless)", Kind("claimless", "Claimless", (QUESTION, RESPONSE), calls=1))


def _judges_the_answer(kind: Kind) -> bool:
    """Row checks and users' own functions say for themselves what they want of a refusal."""
    return not kind.check and (RESPONSE in kind.needs or (kind.judge and CONVERSATION in kind.needs))


def presumes_an_answer(kind: Kind) -> bool:
    """Whether it asks if the passages hold the answer, which a question to be declined does not have."""
    return not _judges_the_answer(kind) and not kind.check and bool({QUESTION, REFERENCE} & {*kind.needs})


def depends_on_refusal(kind: Kind) -> bool:
    return _judges_the_answer(kind) or presumes_an_answer(kind)


def _hints_at_a_refusal(kind: str, value: float | None, cell: Cell) -> bool:
    """Whether, in scoring this, the judge found the answer evasive, or no claim in it or in the reference."""
    return (
        cell.state == "no_claims"
        or (kind == "answer_relevancy" and cell.state == "scored" and value == 0)
        or (kind == "context_recall" and cell.state == "not_applicable" and cell.calls > 0)
    )


def answer_of(row: Row) -> str:
    if row.response is not None:
        return row.response
    return next((message.content for message in reversed(conversation(row)) if message.type == "ai"), "")


def refusal_basis(row: Row) -> str:
    """The basis of every cell that is scored by whether the answer declines."""
    return digest("refusal", question_of(row), size=6)


def _ordinary_references(baseline: Result) -> set[str | None]:
    """Those in which this release has already found no phrase of refusal, which is slow to search for."""
    if baseline.run.version != VERSION or baseline.run.reused:
        return set()
    kinds = {name: lookup(metric.type) for name, metric in baseline.metrics.items() if not metric.tags}
    name = next((name for name, kind in kinds.items() if kind and depends_on_refusal(kind)), "")
    return {
        row.reference
        for row in baseline.rows
        if name in row.cells
        and not (row.expect or row.other_references)
        and row.cells[name].basis not in ("", refusal_basis(row))
    }


class Refusals:
    def __init__(self, setup: Setup, cells: Cells, baseline: Result | None) -> None:
        self._setup, self._cells = setup, cells
        self._judge = setup.judge.portless_identity if setup.judge and setup.has_llm_judge else ""
        self._can_ask = bool(self._judge) and not setup.keyless(_NONCOMMITTAL)
        self._asking: dict[tuple[str, int], asyncio.Task[float | None]] = {}
        self._verdicts: dict[str, bool] = {}
        """What the judge has said, in this run or the baseline's."""
        self._declined_before: set[str] = set()
        self._ordinary = _ordinary_references(baseline) if baseline else set()
        if baseline and self._judge:
            self._learn_from(baseline)

    def _learn_from(self, baseline: Result) -> None:
        """A change that starts answering shows no sign of a refusal, so the sign must come from before it."""
        kinds = {name: metric.type for name, metric in baseline.metrics.items()}
        for row in baseline.rows:
            for name, cell in row.cells.items():
                self._verdicts |= cell.declines
                hint = _hints_at_a_refusal(kinds.get(name, ""), row.scores.get(name), cell)
                if hint or any(cell.declines.values()):
                    self._declined_before.add(question_of(row))

    def expected(self, row: Row) -> bool | None:
        """Whether the row expects a refusal. None where only the judge could tell, and has not been asked."""
        if row.expect or not (row.reference and row.reference.strip()):
            return row.expect == "refusal"
        if row.reference not in self._ordinary and all(map(declines, _references(row))):
            return True
        return self._verdicts.get(self._reference_key(row)) if self._judge else False

    async def expected_by_judge(self, row: Row, outcomes: Mapping[str, Outcome]) -> bool:
        """Both signs are needed, since "It depends on the plan: ..." is noncommittal and yet an answer."""
        if not (self._can_ask and self._is_worth_asking(row, outcomes)):
            return False
        verdict = True
        for text in _references(row):
            verdict = verdict and (
                declines(text)
                or bool(
                    await self._ask(_NONCOMMITTAL, row, text, 0)
                    and (opens_by_declining(text) or await self._ask(_CLAIMLESS, row, text, 0))
                )
            )
        self._verdicts[self._reference_key(row)] = verdict
        return verdict

    def _is_worth_asking(self, row: Row, outcomes: Mapping[str, Outcome]) -> bool:
        scored = [(self._setup.metrics[name].kind.name, *outcome) for name, outcome in outcomes.items()]
        if question_of(row) in self._declined_before or any(_hints_at_a_refusal(*each) for each in scored):
            return True
        judge_has_said = any(kind == "answer_relevancy" and value for kind, value, _ in scored)
        return not judge_has_said and opens_by_declining(answer_of(row))

    async def declined(self, row: Row, draw: int) -> bool:
        """A judge may not call a firm "I won't help with that" noncommittal, so it has a second question."""
        text, key = answer_of(row), self._answer_key(row)
        if declines(text):
            return True
        if key in self._verdicts and not (draw and self._can_ask):
            return self._verdicts[key]
        noncommittal = await self._ask(_NONCOMMITTAL, row, text, draw) if self._can_ask else None
        if noncommittal is None:
            return opens_by_declining(text)
        verdict = bool(
            noncommittal or (opens_by_declining(text) and await self._ask(_CLAIMLESS, row, text, draw))
        )
        if not draw:
            self._verdicts[key] = verdict
        return verdict

    def verdicts_on(self, row: Row) -> Mapping[str, bool]:
        """For a result to keep, so that the next run need not ask."""
        keys = (self._reference_key(row), self._answer_key(row)) if self._verdicts else ()
        return {key: self._verdicts[key] for key in keys if key in self._verdicts}

    def _reference_key(self, row: Row) -> str:
        return digest(self._judge, question_of(row), _references(row), size=8)

    def _answer_key(self, row: Row) -> str:
        return digest(self._judge, question_of(row), answer_of(row), size=8)

    async def _ask(self, probe: Metric, row: Row, text: str, draw: int) -> float | None:
        """1 or 0. None where the judge will not read the text, as when its content filter stops it."""
        inputs = {QUESTION: question_of(row), RESPONSE: text}
        inputs = {field: inputs[field] for field in probe.kind.needs}
        fingerprint = digest(self._setup.define(probe).scorer, inputs)

        async def judged() -> float | None:
            value, cell = self._cells.find(probe, fingerprint, draw) or await self._cells.compute(
                probe, inputs, fingerprint, draw
            )
            if cell.state == "failed":
                raise Unscored(cell.state, cell.cause or "")
            return value

        if (fingerprint, draw) not in self._asking:
            self._asking[fingerprint, draw] = asyncio.create_task(judged())
        return await self._asking[fingerprint, draw]


def _references(row: Row) -> list[str]:
    return [row.reference or "", *(row.other_references or ())]
