"""Why a row scored as it did: the passages that it lost, and what its metrics objected to."""

from typing import NamedTuple

from ragas_action.report.ranking import refuses
from ragas_action.report.row_diff import describe, missing_text, passage_diff
from ragas_action.result.metrics import MetricDefinition
from ragas_action.result.rows import Evidence, Scored, ScoredRow
from ragas_action.rows import Message, last_question
from ragas_action.text import line

SPEAKERS = {"human": "User", "ai": "Application", "tool": "Tool"}
_LABELS = {  # where the evidence is favourable, and where it is not
    "claim": ("Supported claim", "Unsupported claim"),
    "reference_claim": ("Reference fact covered", "Reference fact not covered"),
    "passage": ("Passage {} is useful", "Passage {} is not useful"),
    "question": ("The answer reads as a reply to",) * 2,
}
_DOUBTS = {
    "claim": ("Sentence seems supported", "Sentence may be unsupported"),
    "reference_claim": ("Reference fact seems covered", "Reference fact may be missing"),
}
_REVERSALS = {"claim": "Claim lost its support", "reference_claim": "Reference fact no longer covered"}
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


def question(row: ScoredRow, most: int) -> str:
    return line(last_question(row), most)


def earlier_turns(row: ScoredRow) -> list[Message]:
    """The conversation that the question follows."""
    return (
        row.sent_history or row.history or (row.user_input[:-1] if isinstance(row.user_input, list) else [])
    )


def cause(row: ScoredRow, metrics: list[str]) -> str:
    """A sentence that quotes nothing of the application's."""
    if row.failure:
        return line(f"The application gave no answer: {row.failure}", 200)
    empty = (cell for metric in metrics if (cell := row.cells.get(metric)) and cell.state == "empty")
    if cell := next(empty, None):
        return line(cell.cause or "The application gave no answer or no passage.", 200)
    refusal = "The application declined to answer. " if any(refuses(row, name) for name in metrics) else ""
    return f"{refusal}{describe(row)}".strip()


def passage_clues(row: ScoredRow, most: int) -> list[Clue]:
    """The text that mattered most of what is no longer retrieved, and the first that came in."""
    if (before := row.before) is None:
        return []
    diff, clues = passage_diff(row), []
    if gone := [*diff.lost, *diff.shortened]:
        useful = {said.rank for cell in before.cells.values() for said in cell.evidence if said.ok}
        rank = min(gone, key=lambda rank: (rank not in useful, rank))
        what = "Lost passage" if rank in diff.lost else "Lost from a passage"
        clues.append(Clue(f"{what} (was rank {rank})", _only_in(before, rank, row, most)))
    elif diff.sank:
        old, new = diff.sank[0]
        clues.append(Clue(f"Dropped from rank {old} to {new}", _only_in(row, new, Scored(), most)))
    clues += [Clue(f"New at rank {rank}", _only_in(row, rank, before, most)) for rank in diff.new[:1]]
    return [clue for clue in clues if clue.text]


def objections(row: ScoredRow, name: str, metric: MetricDefinition, most: int) -> list[Clue]:
    """What a metric objected to: first what it accepted on the baseline, and last what it did not."""
    if (cell := row.cells.get(name)) is None:
        return []
    old = row.before.cells.get(name) if row.before else None
    was = {(said.kind, said.text): said.ok for said in (old.evidence if old else []) if said.text}
    found = [said for said in cell.evidence if _objects(said)]
    found.sort(key=lambda said: {True: 0, None: 1, False: 2}[was.get((said.kind, said.text))])
    clues = []
    # A second claim says something new; a second passage or question does not.
    for said in found[:1] + [said for said in found[1:2] if said.kind in _REVERSALS]:
        clue = evidence_clue(said, metric)
        if said.kind == "note" and not metric.check:
            clue = clue._replace(label=line(name, 80))
        reversal = was.get((said.kind, said.text)) and not said.source and _REVERSALS.get(said.kind)
        clues.append(
            Clue(reversal or clue.label, line(clue.text, most), line(clue.reason, most), clue.source)
        )
    return clues


def evidence_clue(said: Evidence, metric: MetricDefinition) -> Clue:
    """One piece of evidence in words. The local judge's are doubts, since it flags many sound sentences."""
    if said.kind == "note":
        check = "Check failed" if said.ok is False else "Check passed"
        label = check if metric.check else "Judge" if metric.judged else "Reason"
        return Clue(label, "", f"{said.text} {said.reason}".strip())
    labels = (said.source and _DOUBTS.get(said.kind)) or _LABELS[said.kind]
    label = labels[said.ok is False].format(said.rank or "")
    if said.source:
        return Clue(label, said.text, said.reason and f"“{said.reason}”", _SOURCES[said.source])
    return Clue(label, said.text, said.reason, "Judge" if metric.judged or said.kind in _REVERSALS else "")


def _objects(said: Evidence) -> bool:
    return said.ok is False or said.kind in ("question", "note")


def _only_in(side: Scored, rank: int, other: Scored, most: int) -> str:
    """What a passage holds that the other side's do not; its id, where there is no text."""
    passages = side.retrieved_contexts or side.retrieved_context_ids or []
    if not 0 < rank <= len(passages):
        return ""
    return line(" ".join(missing_text(passages[rank - 1], other.retrieved_contexts or [])), most)
