"""Why a row scored as it did: what is wrong with its answer, what its metrics objected to, what it lost."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from ragas_action.metrics.catalog import lookup
from ragas_action.metrics.kind import REFERENCE
from ragas_action.metrics.refusal import declines
from ragas_action.report.row_diff import describe, missing_text, passage_diff
from ragas_action.result.metrics import MetricDefinition
from ragas_action.result.rows import Evidence, Scored, ScoredRow
from ragas_action.rows import Message, Row, last_question
from ragas_action.text import line

SPEAKERS = {"human": "User", "ai": "Application", "tool": "Tool"}
_WORST_FIRST = ("false", "missing", "declined", "unsupported", "incomplete", "")
_OF_SUPPORT = ("faithfulness", "nv_response_groundedness")
"""The metrics that ask a language model whether the passages support the answer."""
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_OBJECTIONS = 3
_LABELS = {  # where the evidence is favourable, and where it is not
    "claim": ("Supported claim", "Unsupported claim"),
    "reference_claim": ("Reference fact covered", "Reference fact not covered"),
    "passage": ("Passage {} is useful", "Passage {} is not useful"),
    "question": ("The answer reads as a reply to", "The answer reads as a reply to"),
}
_DOUBTS = {
    "claim": ("Sentence seems supported", "Sentence may be unsupported"),
    "reference_claim": ("Reference fact seems covered", "Reference fact may be missing"),
}
_AGAINST_REFERENCE = ("Claim is in the reference", "Claim is not in the reference")
_SOURCES = {
    "supports": "The passages say",
    "contradicts": "The passages seem to contradict it",
    "closest": "Closest in the passages",
}


class Clue(NamedTuple):
    label: str
    text: str
    reason: str = ""
    source: str = ""
    """Whose words `reason` is, such as "Judge"; empty where the label says it."""

    @property
    def note(self) -> str:
        return f"{self.source}: {self.reason}" if self.source and self.reason else self.reason

    def __str__(self) -> str:
        quoted = self.text and f"“{self.text}”"
        return ": ".join(filter(None, [self.label, f"{quoted} {self.note}".strip()]))


def question(row: Row, most: int = 140) -> str:
    return line(last_question(row), most)


def earlier_turns(row: ScoredRow) -> list[Message]:
    """The conversation that the question follows."""
    return (
        row.sent_history or row.history or (row.user_input[:-1] if isinstance(row.user_input, list) else [])
    )


def fault(row: ScoredRow, metrics: Mapping[str, MetricDefinition]) -> str:
    """One of `_WORST_FIRST`, by the metrics on which the row did badly. Empty where they do not tell."""
    cells = [row.cells[name] for name in metrics if name in row.cells]
    if row.failure or row.response == "":
        return "missing"
    if judged := next((said.fault for cell in cells for said in cell.evidence if said.fault), None):
        return judged
    is_refusal = any(cell.state == "no_claims" for cell in cells) or declines(row.response or "")
    if is_refusal and row.expect != "refusal" and not declines(row.reference or ""):
        return "declined"
    return "unsupported" if any(metric.type in _OF_SUPPORT for metric in metrics.values()) else ""


def gravity(row: ScoredRow, word: str) -> int:
    """The place of an answer with that fault, from 0 for the worst.

    One in which a number of the reference gave way to another counts as false, since a measure of likeness
    hardly sees that.
    """
    texts = (row.reference, row.before and row.before.response, row.response)
    expected, before, now = (set(_NUMBER.findall(text or "")) for text in texts)
    lost, invented = (expected & before) - now, now - expected - before
    return 0 if word in ("", "unsupported") and lost and invented else _WORST_FIRST.index(word)


def cause(row: ScoredRow, metrics: list[str]) -> str:
    """What went wrong or changed, in a sentence that quotes nothing of the application's."""
    if row.failure:
        return line(f"The application gave no answer: {row.failure}", 200)
    for name in metrics:
        if (cell := row.cells.get(name)) and cell.state == "empty":
            return line(cell.cause or "The application gave no answer or no passage.", 200)
    return describe(row)


def clues(row: ScoredRow, metrics: Mapping[str, MetricDefinition], most: int) -> list[Clue]:
    """Why these scores are low, and the passage that was lost, in quotations of `most` characters."""
    if fault(row, metrics) == "declined":  # a judge's view of a refusal adds nothing
        metrics = {name: metric for name, metric in metrics.items() if not metric.judged}
    found = filter(None, (_objection(row, name, metric, most) for name, metric in metrics.items()))
    return list(dict.fromkeys(found))[:_OBJECTIONS] + _passage_clues(row, most)


def _passage_clues(row: ScoredRow, most: int) -> list[Clue]:
    """The text that mattered most of what is no longer retrieved, and what took its place."""
    diff = passage_diff(row)
    if not (row.before and (gone := [*diff.lost, *diff.shortened])):
        return []
    useful = {said.rank for cell in row.before.cells.values() for said in cell.evidence if said.ok}
    rank = min(gone, key=lambda rank: (rank not in useful, rank))
    wanted = " ".join([*(row.reference_contexts or []), row.before.response or ""])
    lost = _only_in(row.before, rank, row, most, wanted)
    instead = _only_in(row, rank, row.before, most, "") if lost and rank in diff.new else ""
    return [
        Clue(label, text)
        for label, text in [("No longer retrieved", lost), ("In its place", instead)]
        if text
    ]


def _objection(row: ScoredRow, name: str, metric: MetricDefinition, most: int) -> Clue | None:
    """The first thing that the metric objects to, and did not object to on the baseline."""
    if name not in row.cells:
        return None
    known = set()
    if row.before and name in row.before.cells:
        known = {_subject(said, row.before) for said in row.before.cells[name].evidence if said.ok is False}
    for said in row.cells[name].evidence:
        is_new = said.kind == "note" or _subject(said, row) not in known
        only_rates = said.text.startswith("Rated ") and not said.reason  # the score says the same
        if is_new and not only_rates and (said.ok is False or said.kind in ("question", "note")):
            label, text, reason, source = evidence_clue(said, metric)
            label = name if said.kind == "note" and not metric.check else label
            clue = Clue(line(label, 80), line(text, most), line(reason, most), source)
            return clue if text or reason else None
    return None


def _subject(said: Evidence, side: Scored) -> str:
    """What a piece of evidence is about. A passage is known by its digest, since its rank may change."""
    if said.kind != "passage":
        return said.text
    return dict(enumerate(side.context_digests or [], 1)).get(said.rank or 0, "")


def evidence_clue(said: Evidence, metric: MetricDefinition) -> Clue:
    """One piece of evidence in words. The local judge's are doubts, since it flags many sound sentences."""
    if said.kind == "note":
        label = "Judge" if metric.judged else "Reason"
        if metric.check:
            label = "Check failed" if said.ok is False else "Check passed"
        return Clue(label, "", f"{said.text} {said.reason}".strip())
    good, bad = _DOUBTS[said.kind] if said.source and said.kind in _DOUBTS else _LABELS[said.kind]
    if said.kind == "claim" and (kind := lookup(metric.type)) and REFERENCE in kind.needs:
        good, bad = _AGAINST_REFERENCE
    label = (bad if said.ok is False else good).format(said.rank or "")
    if said.source:
        return Clue(label, said.text, said.reason and f"“{said.reason}”", _SOURCES[said.source])
    return Clue(label, said.text, said.reason, "Judge" if metric.judged else "")


def _only_in(side: Scored, rank: int, other: Scored, most: int, wanted: str) -> str:
    """What a passage holds that the other side lacks. A long text starts where it is most like `wanted`."""
    passages = side.retrieved_contexts or side.retrieved_context_ids or []
    if not 0 < rank <= len(passages):
        return ""
    sentences = missing_text(passages[rank - 1], other.retrieved_contexts or [])
    if sum(map(len, sentences)) > most:
        words = set(wanted.split())
        shared = [len(words.intersection(sentence.split())) for sentence in sentences]
        sentences = sentences[shared.index(max(shared)) :]
    return line(" ".join(sentences), most)
