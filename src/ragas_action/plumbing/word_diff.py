"""Finds the words in which two texts differ, for the page, the comment and the list of changed requests."""

import re
from difflib import SequenceMatcher
from typing import NamedTuple

from ragas_action.text import line

Span = tuple[int, int]
"""The start and the end of a slice of a text."""

_WORD = re.compile(r"[\u2e80-\u9fff]\s*|[^\s\u2e80-\u9fff]+\s*|\s+")
"""A word and the space after it. Chinese and Japanese write no spaces, so there a character is a word."""
_MOST_COMPARED = 2000
"""Words from the first difference to the last. More count as one change, since the matcher is quadratic."""
_ALIKE = 0.4
"""The share of common words below which marks would cover nearly everything, and so tell nothing."""
_CONTEXT = 8
"""The words that an excerpt keeps on each side of a change."""


class Piece(NamedTuple):
    text: str
    changed: bool = False


def changed_spans(before: str, after: str) -> tuple[list[Span], list[Span]]:
    """Where each text has words that the other lacks. Texts with little in common get no spans."""
    old, new = _compare(before, after)
    return _spans(old), _spans(new)


def word_diff(before: str, after: str, most: int) -> tuple[list[Piece], list[Piece]]:
    """An excerpt of each text, of about `most` characters, with the changes and a few words around them."""
    old, new = _compare(before, after)
    return _excerpt(old, most), _excerpt(new, most)


def _compare(before: str, after: str) -> tuple[list[Piece], list[Piece]]:
    """Cut both texts into pieces that are changed or common. Joined, the pieces are the text again."""
    old, new = _WORD.findall(before), _WORD.findall(after)
    common = _common_runs([word.strip() for word in old], [word.strip() for word in new])
    if 2 * sum(size for _, _, size in common) < _ALIKE * (len(old) + len(new)):
        return [Piece(before)], [Piece(after)]
    return (
        _pieces(old, [(start, start + size) for start, _, size in common]),
        _pieces(new, [(start, start + size) for _, start, size in common]),
    )


def _common_runs(old: list[str], new: list[str]) -> list[tuple[int, int, int]]:
    """The runs of words that both lists have: the start in `old`, the start in `new`, and the length."""
    # The matcher misses common text that repeats itself, so it gets only what lies between the equal ends.
    head = _equal_words(old, new)
    tail = _equal_words(old[head:][::-1], new[head:][::-1])
    old_end, new_end = len(old) - tail, len(new) - tail
    runs = [(0, 0, head)]
    if max(old_end, new_end) - head <= _MOST_COMPARED:
        blocks = SequenceMatcher(None, old[head:old_end], new[head:new_end]).get_matching_blocks()
        runs += [(head + block.a, head + block.b, block.size) for block in blocks if block.size]
    return [*runs, (old_end, new_end, tail)]


def _equal_words(old: list[str], new: list[str]) -> int:
    """How many words are the same at the start of both lists."""
    shorter = min(len(old), len(new))
    return next((at for at in range(shorter) if old[at] != new[at]), shorter)


def _pieces(words: list[str], common: list[Span]) -> list[Piece]:
    """Common and changed pieces by turns. A changed one is empty where only the other text has words."""
    pieces, done = [], 0
    for start, end in common:
        pieces += [Piece("".join(words[done:start]), changed=True), Piece("".join(words[start:end]))]
        done = end
    return pieces[1:]  # the first common run starts at the first word


def _spans(pieces: list[Piece]) -> list[Span]:
    spans, start = [], 0
    for text, changed in pieces:
        if changed and text:
            spans.append((start, start + len(text.rstrip())))
        start += len(text)
    return spans


def _excerpt(pieces: list[Piece], room: int) -> list[Piece]:
    """The pieces on one line of about `room` characters. A long common piece loses its middle."""
    excerpt: list[Piece] = []
    for at, piece in enumerate(pieces):
        if room < 2 and piece.text:
            return [*excerpt, Piece("…")]
        words = _WORD.findall(piece.text)
        start = words[:_CONTEXT] if at > 0 else []
        end = words[-_CONTEXT:] if at < len(pieces) - 1 else []
        if (start or end) and not piece.changed and len(words) > len(start) + len(end) + _CONTEXT:
            words = [*start, "… ", *end]
        if words and (text := line("".join(words), room)):
            excerpt.append(Piece(text, piece.changed))
            room -= len(text) + 1
            if room < 2 and text.endswith("…"):
                break
    return excerpt
