"""What changed in a row since the baseline: its passages, its answer, or both."""

from collections.abc import Sequence
from functools import lru_cache
from statistics import median_high
from typing import Literal, NamedTuple

from ragas_action.plumbing.word_diff import Span
from ragas_action.result.rows import Scored, ScoredRow
from ragas_action.text import count, listing

Stage = Literal["retrieval", "generation", "both", "neither", "unknown"]

_NEARLY_ALL = 0.9
_RESIZED = 1.5
"""The ratio of lengths past which passages were cut another way, and not merely others retrieved."""
_ENOUGH_ROWS = 3


class PassageDiff(NamedTuple):
    """Ranks from 1: the baseline's, but this run's in `new`."""

    had: int = 0
    lost: Sequence[int] = ()
    shortened: Sequence[int] = ()
    """Part of their text is still retrieved."""
    recut: Sequence[int] = ()
    """All their text is still retrieved, in other passages."""
    new: Sequence[int] = ()
    sank: Sequence[tuple[int, int]] = ()
    """The old and new rank of each passage that is now further down."""


def changed_stage(row: ScoredRow) -> Stage:
    retrieval, generation = retrieval_changed(row), _answer_changed(row)
    if retrieval:
        return "both" if generation else "retrieval"
    if generation:
        return "generation"
    return "unknown" if retrieval is None and generation is None else "neither"


def retrieval_changed(row: ScoredRow) -> bool | None:
    """Whether the passages differ from the baseline's; None where that is not known."""
    old, new = _passage_keys(row.before, row) if row.before else (None, None)
    return None if old is None or new is None else old != new


def passage_diff(row: ScoredRow) -> PassageDiff:
    if row.before is None or not retrieval_changed(row):
        return PassageDiff()
    was, now = (_ranks(keys or []) for keys in _passage_keys(row.before, row))
    old, new = row.before.retrieved_contexts, row.retrieved_contexts
    gone = _missing_shares([rank for key, rank in was.items() if key not in now], old, new)
    came = _missing_shares([rank for key, rank in now.items() if key not in was], new, old)
    return PassageDiff(
        had=len(was),
        lost=[rank for rank, share in gone.items() if share >= _NEARLY_ALL],
        shortened=[rank for rank, share in gone.items() if 0 < share < _NEARLY_ALL],
        recut=[rank for rank, share in gone.items() if not share],
        new=[rank for rank, share in came.items() if share],
        sank=[(rank, now[key]) for key, rank in was.items() if now.get(key, 0) > rank],
    )


def missing_text(passage: str, others: list[str]) -> list[str]:
    """The sentences of a passage that none of the others holds, however each side was cut."""
    return _missing(_flat(passage), [_flat(other) for other in others])


def missing_spans(passage: str, others: list[str]) -> list[Span]:
    """Where the sentences of `missing_text` stand in the passage, whatever its spaces and line breaks."""
    places = [at for at, character in enumerate(passage) if not character.isspace()]
    squeezed, spans, end = "".join(passage.split()), [], 0
    for sentence in missing_text(passage, others):
        characters = sentence.replace(" ", "")
        start = squeezed.index(characters, end)
        end = start + len(characters)
        spans.append((places[start], places[end - 1] + 1))
    return spans


def describe(row: ScoredRow) -> str:
    """What changed, in one sentence that quotes nothing; empty where nothing is known."""
    retrieval, answer = retrieval_changed(row), _answer_changed(row)
    if retrieval and answer is None:
        return f"{_passage_change(row)}."
    if retrieval:
        return _passage_change(row) + (", and the answer changed." if answer else "; the answer is the same.")
    if answer:
        return (
            "The answer changed."
            if retrieval is None
            else "The passages are the same, and the answer changed."
        )
    return "" if retrieval is None and answer is None else "The application's output is the same."


def common_change(rows: list[ScoredRow]) -> str:
    """What several rows have in common."""
    if len(rows) < 2:
        return ""
    retrieved = [row for row in rows if retrieval_changed(row)]
    if retrieved:
        share = "each" if len(retrieved) == len(rows) else f"{len(retrieved):,} of them"
        return " ".join([f"Retrieval changed in {share}.", *_shape_change(retrieved)])
    said = set(map(describe, rows))
    return said.pop() if len(said) == 1 else ""


def _passage_change(row: ScoredRow) -> str:
    """The gravest thing that happened to the row's passages."""
    diff = passage_diff(row)
    if len(diff.lost) == diff.had > 1:
        # Digests cannot tell other text from the same text cut another way.
        has_text = row.before and row.before.retrieved_contexts
        return f"All {diff.had} passages are {'gone' if has_text else 'different'}"
    if len(diff.lost) > 1:
        return f"Passages {listing(diff.lost)} are no longer retrieved"
    if diff.lost and diff.lost[0] <= min(diff.shortened, default=diff.lost[0]):
        return f"Passage {diff.lost[0]} is no longer retrieved"
    if diff.shortened:
        return f"Part of passage {diff.shortened[0]} is no longer retrieved"
    if diff.recut:
        return f"The same text is retrieved{', with more' if diff.new else ''}, cut into other passages"
    if diff.sank:
        return "Passage {} dropped to rank {}".format(*diff.sank[0])
    return f"A new passage came in at rank {diff.new[0]}" if diff.new else "A passage's repeats changed"


def _answer_changed(row: ScoredRow) -> bool | None:
    if (before := row.before) is None:
        return None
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


def _missing_shares(ranks: list[int], own: list[str] | None, others: list[str] | None) -> dict[int, float]:
    """For each rank, how much of that passage the other side lacks: all, where the text is not kept."""
    if not (ranks and own and others) or max(ranks) > len(own):
        return dict.fromkeys(ranks, 1.0)
    flat, passages = [_flat(other) for other in others], {rank: _flat(own[rank - 1]) for rank in ranks}
    return {rank: len(" ".join(_missing(text, flat))) / (len(text) or 1) for rank, text in passages.items()}


@lru_cache(maxsize=4096)  # the same passages come back for many rows
def _flat(text: str) -> str:
    """One sentence a line, with single spaces."""
    text = " ".join(text.split())
    for end in (". ", "? ", "! ", "。"):
        text = text.replace(end, f"{end.strip()}\n")
    return text.strip()


def _missing(passage: str, others: list[str]) -> list[str]:
    """As `missing_text`, of texts that are flat already."""
    for other in filter(None, others):
        passage = passage.replace(other, "\n")
    whole = "\n".join(others)
    return [sentence for part in passage.split("\n") if (sentence := part.strip()) not in whole]


def _shape_change(rows: list[ScoredRow]) -> list[str]:
    """Says so if the number or the length of passages changed, as with another top-k or chunk size."""
    if len(rows) < _ENOUGH_ROWS:
        return []
    old_count, old_length = _typical([row.before for row in rows if row.before])
    new_count, new_length = _typical(rows)
    said = []
    if old_count != new_count:
        said.append(f"A typical question now gets {count(new_count, 'passage')}, not {old_count}.")
    if old_length and new_length and max(old_length, new_length) > _RESIZED * min(old_length, new_length):
        said.append(f"A typical passage now has {count(new_length, 'character')}, not {old_length:,}.")
    return said


def _typical(sides: Sequence[Scored]) -> tuple[int, int]:
    """The median number of passages, and their median length; 0 where the text is not kept."""
    counts = [len(s.context_digests or s.retrieved_contexts or s.retrieved_context_ids or []) for s in sides]
    lengths = [len(passage) for side in sides for passage in side.retrieved_contexts or []]
    return median_high(counts), median_high(lengths or [0])
