"""A row as a result stores it."""

import re
from typing import Literal, Self
from unicodedata import normalize

from pydantic import Field

from ragas_action.plumbing.digest import digest
from ragas_action.plumbing.model import Record
from ragas_action.result.metrics import MetricDefinition
from ragas_action.rows import EXPECTATIONS, Answer, Row

State = Literal["scored", "empty", "not_applicable", "no_claims", "refused", "failed"]
"""
scored: ragas computed it.
empty: the application gave no answer or no passage, so it has the worst score, with no call.
not_applicable: null, because the golden row lacks a field that the metric needs.
no_claims: null, because the answer held nothing to check (a refusal).
refused: null, because the judge will not take this row (content filter, context window).
failed: null, because the judge failed on it.
"""
Fault = Literal["false", "incomplete", "declined"]


class Evidence(Record):
    """One thing the judge said."""

    kind: Literal["claim", "reference_claim", "passage", "question", "note"]
    """claim: of the answer. reference_claim: of the reference. passage: see `rank`.
    question: one that the answer seems to reply to. note: a verdict or rating on the whole row."""
    text: str = ""
    ok: bool | None = None
    reason: str = ""
    rank: int | None = None
    """For a passage, its place in `retrieved_contexts`, from 1."""
    source: Literal["supports", "contradicts", "closest"] | None = None
    """Set where `reason` is a sentence of the passages and not a judge's words: how it bears on `text`."""
    fault: Fault | None = None
    """What is wrong with the whole answer, where the judge was asked that."""


class Cell(Record):
    """What lies behind one score of one row."""

    state: State = "scored"
    cause: str | None = None
    """Why the state is not `scored`. Never holds the application's text."""
    fingerprint: str = ""
    """Of every field the metric read, its definition and the judge. Empty where unknown."""
    basis: str = ""
    """Of the golden fields alone that the metric read. Cells with different bases are different tests."""
    evidence: list[Evidence] = Field(default_factory=list)
    failed: list[int] = Field(default_factory=list)
    """For a check with a list of texts, the places in that list of the texts that failed, from 0."""
    earlier: list[float] = Field(default_factory=list)
    """Other samples of this cell, oldest first. The row's score is the latest sample, and is not here."""
    again: list[float | None] = Field(default_factory=list)
    """The scores of this run's re-runs of the row."""
    rejudged: list[float | None] = Field(default_factory=list)
    """The scores that the baseline's answer got when this run judged it again."""
    resent: list[float | None] = Field(default_factory=list)
    """The score of what the application's model replies today to the baseline's own request."""
    alternative: float | None = None
    """The score against other expectations that this run accepts too, such as a reference before its edit."""
    collapsed: bool = False
    """The score fell together with most others, as in an outage. `earlier` holds the level before that."""
    calls: int = 0
    tokens: int = 0
    """What the score cost when it was computed, and so what reusing it saves."""
    declines: dict[str, bool] = Field(default_factory=dict)
    """Whether the answer or the reference is a refusal, by its digest, where a judge was asked."""

    def without_reruns(self) -> Self:
        """A baseline's cell without what its own run added to it. The gate decides on its earlier samples."""
        if self.again or self.rejudged or self.resent or self.alternative is not None:
            return self.replace(again=[], rejudged=[], resent=[], alternative=None)
        return self


class Scored(Answer):
    """An answer and its scores."""

    scores: dict[str, float | None] = Field(default_factory=dict)
    cells: dict[str, Cell] = Field(default_factory=dict)
    """May lack a metric of `scores`, in a result made from a bare table of scores."""
    response_digest: str | None = None
    context_digests: list[str] | None = None
    """One for each passage. The digests show what moved even where the text is withheld."""
    reference: str | None = None
    """On the baseline's side of a row, only where the change edits it."""


class ScoredRow(Scored, Row):
    fingerprint: str = ""
    """Of the row with its answer. It shows that nothing changed, also where the text is withheld."""
    question_digest: str | None = None
    """Stands for the question where that is withheld."""
    seconds: float | None = None
    """How long the application took to answer."""
    seconds_again: list[float | None] = Field(default_factory=list)
    """The same for each further time that a slow row was measured."""
    failure: str | None = None
    """Why the application gave no answer. Never holds the application's text."""
    replayed: bool = False
    """Its model calls were answered from the baseline's recordings, so it is no new sample."""
    turns_as_before: int = 0
    """In a file only: how many turns are left off the start of `sent_history`. The row before has them."""
    before: Scored | None = None
    """The baseline's side; None for a new row. It always has `scores` and the digests. To keep the file
    small, an answer field is here only where it differs, and a cell only where its fingerprint differs."""


def question_of(row: Row) -> str:
    """What the row asks. Of a conversation, the user's turns alone: the others are the application's."""
    if isinstance(row.user_input, list):
        return "\n".join(turn.content for turn in row.user_input if turn.type == "human")
    return row.user_input or ""


def bare(question: str) -> str:
    """The question without its case, spacing and punctuation, which may change while it stays the same."""
    return re.sub(r"[\s.,;:!?¿¡'\"“”‘’。、]+", "", normalize("NFKC", question).casefold())


def answer_digest(row: Row) -> str:
    """A digest of all that the application said. A recorded conversation holds its turns too."""
    conversation = isinstance(row.user_input, list) and row.user_input
    return digest(row.response, row.tool_calls, row.messages, conversation, size=6)


def passage_digests(row: Row) -> list[str] | None:
    """A digest of each retrieved passage, or else of each id. None where the application gives neither."""
    passages = row.retrieved_contexts or row.retrieved_context_ids
    if not passages:
        return None if row.retrieved_contexts is None else []
    return [digest(passage, size=6) for passage in passages]


def is_edited(row: Row, old: Row) -> bool:
    """Whether the golden set says anything else of the row than it did."""
    fields = ("history", "other_references", "extra", *EXPECTATIONS)
    return question_of(row) != question_of(old) or any(
        getattr(row, name) != getattr(old, name) for name in fields
    )


def has_other_expectations(row: ScoredRow, old: ScoredRow, metric: str) -> bool:
    """Whether the metric held the two answers to different golden fields."""
    cell, old_cell = row.cells.get(metric), old.cells.get(metric)
    if cell and old_cell and cell.basis and old_cell.basis:
        return cell.basis != old_cell.basis
    sides = ((row.reference, old.reference), (question_of(row), question_of(old)))
    return any(now and before and now != before for now, before in sides)


def counts_as_worst(cell: Cell, metric: MetricDefinition) -> bool:
    """Whether the answer itself left a cell without a score: it is a refusal, or a user's function gave None.

    Such an answer would leave the mean unseen, so the tests give it the worst score.
    """
    returned_none = metric.type == "python" and cell.state == "not_applicable" and bool(cell.fingerprint)
    return returned_none or cell.state == "no_claims"


def has_same_output(row: ScoredRow, old: ScoredRow) -> bool:
    same_answer = bool(row.response_digest) and row.response_digest == old.response_digest
    return same_answer and row.context_digests == old.context_digests
