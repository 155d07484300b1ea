"""Why rows scored as they did: what the application did differently, and what the judge objected to."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from ragas_action.report.ranking import refuses
from ragas_action.result.rows import Evidence, Scored, ScoredRow
from ragas_action.text import count, line, listing

Side = Literal["retrieval", "generation", "both", "neither", "unknown"]


class Movement(NamedTuple):
    retrieval: bool | None = None
    """Whether the passages differ from the baseline's; None where that cannot be told."""
    generation: bool | None = None
    had: int = 0
    """How many passages the baseline retrieved."""
    lost: Sequence[int] = ()
    """The baseline's ranks, from 1, of the passages that are no longer retrieved."""
    new: Sequence[int] = ()
    sank: Sequence[tuple[int, int]] = ()
    """The old and new rank of each passage that is now further down."""

    @property
    def side(self) -> Side:
        if self.retrieval:
            return "both" if self.generation else "retrieval"
        if self.generation:
            return "generation"
        return "unknown" if self.retrieval is None and self.generation is None else "neither"


def movement(row: ScoredRow) -> Movement:
    before = row.before
    if before is None:
        return Movement()
    generation = _answer_changed(before, row)
    old, new = _passage_keys(before, row)
    if old is None or new is None:
        return Movement(None, generation)
    if old == new:
        return Movement(False, generation, len(old))
    was, now = _ranks(old), _ranks(new)
    return Movement(
        retrieval=True,
        generation=generation,
        had=len(was),
        lost=[rank for key, rank in was.items() if key not in now],
        new=[rank for key, rank in now.items() if key not in was],
        sank=[(rank, now[key]) for key, rank in was.items() if now.get(key, 0) > rank],
    )


def describe(moved: Movement) -> str:
    """One sentence; empty where nothing is known."""
    if moved.retrieval:
        answer = {True: ", and the answer changed", False: "; the answer is the same", None: ""}
        return f"Retrieval moved: {_passage_change(moved)}{answer[moved.generation]}."
    if moved.generation:
        same = "same passages, " if moved.retrieval is False else ""
        return f"Generation moved: {same}a different answer."
    return "The application's output did not change." if moved.side == "neither" else ""


def _passage_change(moved: Movement) -> str:
    if len(moved.lost) == moved.had > 1:
        return f"all {moved.had} passages are gone"
    if len(moved.lost) > 1:
        return f"passages {listing(moved.lost)} are no longer retrieved"
    if moved.lost:
        return f"passage {moved.lost[0]} is no longer retrieved"
    if moved.sank:
        return "passage {} fell to rank {}".format(*moved.sank[0])
    return (
        f"a new passage came in at rank {moved.new[0]}" if moved.new else "the repeats of a passage changed"
    )


def _answer_changed(before: Scored, row: Scored) -> bool | None:
    # `before` holds a field only where it differs.
    if before.tool_calls is not None or before.messages is not None:
        return True
    if before.response_digest and row.response_digest:
        return before.response_digest != row.response_digest
    return None if before.response is None else before.response != row.response


def _passage_keys(before: Scored, row: Scored) -> tuple[list[str] | None, list[str] | None]:
    if before.context_digests is not None and row.context_digests is not None:
        return before.context_digests, row.context_digests
    if before.retrieved_contexts is not None:
        return before.retrieved_contexts, row.retrieved_contexts
    return before.retrieved_context_ids, row.retrieved_context_ids


def _ranks(keys: list[str]) -> dict[str, int]:
    ranks: dict[str, int] = {}
    for rank, key in enumerate(keys, 1):
        ranks.setdefault(key, rank)
    return ranks


_OBJECTIONS = {
    "claim": "Unsupported claim",
    "reference_claim": "Reference fact not covered",
    "passage": "Passage not useful",
    "question": "The answer reads as a reply to",
    "note": "Judge's verdict",
}
_REVERSALS = {
    "claim": "Claim lost its support",
    "reference_claim": "Reference fact no longer covered",
}


class Clue(NamedTuple):
    label: str
    text: str
    reason: str = ""
    """The judge's."""


def question(row: ScoredRow, most: int) -> str:
    """The row's question; of a conversation, the user's last turn."""
    asked = row.user_input
    if isinstance(asked, list):
        asked = next((turn.content for turn in reversed(asked) if turn.type == "human"), "")
    return line(asked or "", most)


def cause(row: ScoredRow, metric: str) -> str:
    """One line on why this cell is as it is."""
    summary = headline_cause(row, [metric])
    clues = [clue for clue in judge_clues(row, metric, 120) if clue.text or clue.reason]
    quoted = f"{clues[0].label}: “{clues[0].text or clues[0].reason}”" if clues else ""
    return " ".join(filter(None, [summary, quoted])) or "No reason is on record."


def headline_cause(row: ScoredRow, metrics: list[str]) -> str:
    """A sentence that quotes nothing of the application's."""
    if row.failure:
        return line(f"The application gave no answer: {row.failure}", 200)
    empty = (cell for metric in metrics if (cell := row.cells.get(metric)) and cell.state == "empty")
    if cell := next(empty, None):
        return line(cell.cause or "The application gave no answer or no passage.", 200)
    refusal = "The answer holds nothing to check. " if any(refuses(row, name) for name in metrics) else ""
    return f"{refusal}{describe(movement(row))}".strip()


def passage_clues(row: ScoredRow, moved: Movement, most: int) -> list[Clue]:
    """The best-ranked passages that left or sank, and the first that came in."""
    if row.before is None:
        return []
    useful = _useful_ranks(row.before)
    lost = sorted(moved.lost, key=lambda rank: rank not in useful)
    clues = [Clue(f"Lost passage (was rank {rank})", _passage(row.before, rank, most)) for rank in lost[:1]]
    if not lost:
        clues += [Clue(f"Fell from rank {a} to {b}", _passage(row, b, most)) for a, b in moved.sank[:1]]
    clues += [Clue(f"New passage (rank {rank})", _passage(row, rank, most)) for rank in moved.new[:1]]
    return [clue for clue in clues if clue.text]


def judge_clues(row: ScoredRow, metric: str, most: int) -> list[Clue]:
    """What the judge objected to, first what it accepted on the baseline and last what it did not."""
    if (cell := row.cells.get(metric)) is None:
        return []
    old = row.before.cells.get(metric) if row.before else None
    was = {(said.kind, said.text): said.ok for said in (old.evidence if old else []) if said.text}
    objections = [said for said in cell.evidence if _objects(said)]
    objections.sort(key=lambda said: {True: 0, None: 1, False: 2}[was.get((said.kind, said.text))])
    # A second claim says something new; a second passage or question does not.
    shown = objections[:1] + [said for said in objections[1:2] if said.kind in ("claim", "reference_claim")]
    return [_clue(said, bool(was.get((said.kind, said.text))), most) for said in shown]


def _objects(said: Evidence) -> bool:
    return said.ok is False or said.kind == "question" or (said.ok is None and said.kind == "note")


def _clue(said: Evidence, reversal: bool, most: int) -> Clue:
    label = (reversal and _REVERSALS.get(said.kind)) or _OBJECTIONS[said.kind]
    if said.kind == "passage" and said.rank:
        label = label.replace("Passage", f"Passage {said.rank}")
    return Clue(label, line(said.text, most), line(said.reason, most))


def _useful_ranks(side: Scored) -> set[int | None]:
    return {said.rank for cell in side.cells.values() for said in cell.evidence if said.ok}


def _passage(side: Scored, rank: int, most: int) -> str:
    passages = side.retrieved_contexts or side.retrieved_context_ids or []
    return line(passages[rank - 1], most) if 0 < rank <= len(passages) else ""


_RESIZED = 1.5
"""The ratio of lengths past which passages were cut another way, and not merely others retrieved."""
_ENOUGH = 3


def pattern(rows: list[ScoredRow]) -> str:
    moves = [movement(row) for row in rows]
    sides = [moved.side for moved in moves]
    only = "only " if any(moved.retrieval is not None for moved in moves) else ""
    retrieved = [row for row, side in zip(rows, sides, strict=True) if side in ("retrieval", "both")]
    tally = Counter(sides)
    counts = {
        "retrieval moved": len(retrieved),
        f"{only}generation moved": tally["generation"],
        "the output is the same": tally["neither"],
    }
    if whole := [what for what, number in counts.items() if number == len(rows)]:
        said = f"{whole[0]} in each" if len(rows) > 1 else whole[0]
    else:
        said = "; ".join(f"{what} in {number:,}" for what, number in counts.items() if number)
    return " ".join([f"{said.capitalize()}.", *_shape(retrieved)]) if said else ""


def _shape(rows: list[ScoredRow]) -> list[str]:
    """Says so if the number or the length of passages changed, as with another top-k or chunk size."""
    if len(rows) < _ENOUGH:
        return []
    old_count, old_length = _typical([row.before for row in rows if row.before])
    new_count, new_length = _typical(list(rows))
    said = []
    if old_count != new_count:
        said.append(f"A typical row now gets {count(new_count, 'passage')}, not {old_count}.")
    if old_length and new_length and max(old_length, new_length) > _RESIZED * min(old_length, new_length):
        said.append(f"A typical passage now has {count(new_length, 'character')}, not {old_length:,}.")
    return said


def _typical(sides: list[Scored]) -> tuple[int, int]:
    """The median number of passages, and their median length; 0 where the text is not kept."""
    counts = [len(s.context_digests or s.retrieved_contexts or s.retrieved_context_ids or []) for s in sides]
    lengths = [len(passage) for side in sides for passage in side.retrieved_contexts or []] or [0]
    return sorted(counts)[len(counts) // 2], sorted(lengths)[len(lengths) // 2]
