"""Rows whose right answer is to decline: which they are, and whether an answer declines.

A plain refusal is known by its phrases, with no call. Where the run has an LLM judge, it decides the other
texts, and otherwise a small local model decides the answers. To save calls, the judge is asked
about a reference only after an answer to that row has seemed to decline.
"""

from collections.abc import Mapping

from ragas_action.judge.errors import Unscored
from ragas_action.metrics.kind import CONVERSATION, QUESTION, REFERENCE, RESPONSE, Kind
from ragas_action.metrics.reading import reader_text
from ragas_action.metrics.refusal import declines, only_declines, opens_by_declining
from ragas_action.metrics.resolve import Metric
from ragas_action.metrics.words import words
from ragas_action.plumbing.digest import digest
from ragas_action.result.models import Result
from ragas_action.result.rows import Cell, answer_digest, question_of
from ragas_action.rows import Row
from ragas_action.scoring.backend import Outcome
from ragas_action.scoring.cells import Cells
from ragas_action.scoring.inputs import conversation, thinking_removed
from ragas_action.scoring.setup import Setup

# The two questions that the judge is asked: is the text evasive, and does it make no claim?
_NONCOMMITTAL = Metric("(noncommittal)", Kind("noncommittal", "Noncommittal", (RESPONSE,), calls=1))
_CLAIMLESS = Metric("(claimless)", Kind("claimless", "Claimless", (QUESTION, RESPONSE), calls=1))
# The question for the local model. Raise its revision when the model's verdicts change.
_DECLINES = Metric("(declines)", Kind("declines", needs=(RESPONSE,), backend="refusal_model", revision=1))


def _judges_the_answer(kind: Kind) -> bool:
    """Whether a built-in metric scores the answer. Row checks and users' functions have their own rules."""
    if kind.check:
        return False
    return RESPONSE in kind.needs or (kind.judge and CONVERSATION in kind.needs)


def presumes_an_answer(kind: Kind) -> bool:
    """Whether the metric asks if the passages hold the answer. A question to be declined has no answer."""
    if kind.check or _judges_the_answer(kind):
        return False
    return QUESTION in kind.needs or REFERENCE in kind.needs


def depends_on_refusal(kind: Kind) -> bool:
    """Whether the metric is scored differently on a row that expects a refusal."""
    return _judges_the_answer(kind) or presumes_an_answer(kind)


def _hints_at_a_refusal(kind: str, value: float | None, cell: Cell) -> bool:
    """Whether, in scoring this, the judge found the answer evasive, or no claim in it or in the reference."""
    return (
        cell.state == "no_claims"
        or (kind == "answer_relevancy" and cell.state == "scored" and value == 0)
        or (kind == "context_recall" and cell.state == "not_applicable" and cell.calls > 0)
    )


def answer_of(row: Row) -> str:
    row = thinking_removed(row)
    if row.response is not None:
        return row.response
    return next((message.content for message in reversed(conversation(row)) if message.type == "ai"), "")


def refusal_basis(row: Row) -> str:
    """The basis of every cell that is scored by whether the answer declines."""
    return digest("refusal", question_of(row), size=6)


class Refusals:
    """Says which rows expect a refusal and which answers decline, and remembers what the judge said."""

    def __init__(self, setup: Setup, cells: Cells, baseline: Result | None, *, recording: bool) -> None:
        self._setup, self._cells, self._recording = setup, cells, recording
        self._judge = setup.judge.portless_identity if setup.judge else ""
        self._can_ask = bool(self._judge) and not setup.keyless(_NONCOMMITTAL)
        self._model = setup.define(_DECLINES).scorer
        self._verdicts: dict[str, bool] = {}
        """What the judge or the model has said, in this run or the baseline's."""
        self._declined_before: set[str] = set()
        """The questions whose answer in the baseline seemed to decline."""
        self._scored_without_asking: set[tuple[str, str | None]] = set()
        """The id and the answer's digest of each row in a baseline of 1.0, which knew no refusals."""
        if baseline:
            self._learn_from(baseline)

    def _learn_from(self, baseline: Result) -> None:
        """Takes over the judge's verdicts, and notes the questions that the baseline declined.

        After a change that removes a guard, only the baseline shows that a row's reference may be a refusal.
        """
        kinds = {name: metric.type for name, metric in baseline.metrics.items()}
        if baseline.run.version.startswith("1.0."):
            self._scored_without_asking = {(row.id, row.response_digest) for row in baseline.rows}
        for row in baseline.rows:
            for name, cell in row.cells.items():
                self._verdicts |= cell.declines
                hint = _hints_at_a_refusal(kinds.get(name, ""), row.scores.get(name), cell)
                if hint or any(cell.declines.values()):
                    self._declined_before.add(question_of(row))

    def expected(self, row: Row) -> bool | None:
        """Whether the row expects a refusal. None where only the judge could tell, and has not been asked."""
        if row.expect:
            return row.expect == "refusal"
        if not (row.reference or "").strip():
            return False
        if all(map(declines, _references(row))):
            return True
        return self._verdicts.get(self._reference_key(row)) if self._judge else False

    def is_rescored(self, row: Row) -> bool:
        """Whether the baseline scored this row like any other, although it expects a refusal."""
        return bool(self._scored_without_asking and self.expected(row))

    async def expected_by_judge(self, row: Row, outcomes: Mapping[str, Outcome]) -> bool:
        """Asks the judge whether every reference of the row is a refusal, if the row's scores suggest one."""
        if not self._can_ask or not self._is_worth_asking(row, outcomes):
            return False
        verdict = True
        for text in _references(row):
            if not await self._is_refusing_reference(row, text):
                verdict = False
                break
        self._verdicts[self._reference_key(row)] = verdict
        return verdict

    async def _is_refusing_reference(self, row: Row, text: str) -> bool:
        """It must be evasive and also make no claim: "It depends on the plan: ..." is only evasive."""
        if declines(text):
            return True
        if not await self._ask(_NONCOMMITTAL, row, text, 0):
            return False
        return opens_by_declining(text) or bool(await self._ask(_CLAIMLESS, row, text, 0))

    def _is_worth_asking(self, row: Row, outcomes: Mapping[str, Outcome]) -> bool:
        """Whether the answer seems to decline, now or in the baseline.

        An answer that an old release scored without asking is compared as it was, until the next baseline.
        """
        if not self._recording and (row.id, answer_digest(row)) in self._scored_without_asking:
            return False
        scored = [(self._setup.metrics[name].kind.name, *outcome) for name, outcome in outcomes.items()]
        if question_of(row) in self._declined_before or any(_hints_at_a_refusal(*each) for each in scored):
            return True
        if any(kind == "answer_relevancy" and value for kind, value, _ in scored):
            return False  # The judge would have given an evasive answer 0.
        return opens_by_declining(answer_of(row))

    async def declined(self, row: Row, draw: int) -> bool | None:
        """Whether the row's answer is a refusal. None where the local model cannot tell."""
        verdict = await self._declined_by_judge(row, draw) if self._judge else None
        return await self._declined_by_model(row) if verdict is None else verdict

    async def _declined_by_judge(self, row: Row, draw: int) -> bool | None:
        """None where the judge has no key, or will not read the answer."""
        text, key = answer_of(row), self._answer_key(row)
        if declines(reader_text(text)):
            return True
        asks_afresh = draw > 0 and self._can_ask
        if key in self._verdicts and not asks_afresh:
            return self._verdicts[key]
        noncommittal = await self._ask(_NONCOMMITTAL, row, text, draw) if self._can_ask else None
        if noncommittal is None:
            return None
        verdict = bool(noncommittal)
        if not verdict and opens_by_declining(text):  # A firm "I won't help with that" is not evasive.
            verdict = bool(await self._ask(_CLAIMLESS, row, text, draw))
        if draw == 0:
            self._verdicts[key] = verdict
        return verdict

    async def _declined_by_model(self, row: Row) -> bool | None:
        """An answer that equals the reference does what the row expects, whatever its words."""
        answer, key = answer_of(row), self._model_key(row)
        seen = reader_text(answer)
        if any(words(seen) == words(reference) != [] for reference in _references(row)):
            return row.expect != "answer"
        if only_declines(seen):
            return True
        if key not in self._verdicts and (value := await self._ask(_DECLINES, row, answer, 0)) is not None:
            self._verdicts[key] = bool(value)
        return self._verdicts.get(key)

    def verdicts_on(self, row: Row) -> Mapping[str, bool]:
        """What was decided of this row's reference and answer, for the result to keep for the next run."""
        if not self._verdicts:
            return {}
        keys = (self._reference_key(row), self._answer_key(row), self._model_key(row))
        return {key: self._verdicts[key] for key in keys if key in self._verdicts}

    def _reference_key(self, row: Row) -> str:
        return digest(self._judge, question_of(row), _references(row), size=8)

    def _answer_key(self, row: Row) -> str:
        return digest(self._judge, question_of(row), answer_of(row), size=8)

    def _model_key(self, row: Row) -> str:
        return digest(self._model, answer_of(row), size=8)

    async def _ask(self, probe: Metric, row: Row, text: str, draw: int) -> float | None:
        """Puts a question to the judge or the model, once for each text and draw.

        Returns 1 for yes, 0 for no, and None where the judge will not read the text or the model cannot tell.
        """
        given = {QUESTION: question_of(row), RESPONSE: text}
        value, cell = await self._cells.ask(probe, {field: given[field] for field in probe.kind.needs}, draw)
        if cell.state == "failed":
            raise Unscored(cell.state, cell.cause or "")
        return value


def _references(row: Row) -> list[str]:
    return [row.reference or "", *(row.other_references or ())]
