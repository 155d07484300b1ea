"""Finds gold text among retrieved passages, wherever a chunker has cut it."""

from collections.abc import Sequence
from functools import lru_cache

from ragas_action.metrics.words import normalized, words

_PHRASE = 24
"""Letters, about five words. A shorter phrase amid other text is shared by chance."""
_FRAGMENT = 8
"""The same for what a cut leaves at the edge of a passage."""
_PARAGRAPH = 200
"""Letters that two passages share only when they come from one source."""


def holds(passage: str, part: str) -> bool:
    """Whether the passage has all the words of `part`, whole and in a row."""
    return _joined_words(part) in _joined_words(passage)


def lies_in(passage: str, gold: str) -> bool:
    """Whether the passage is a piece of the gold passage. It may be cut inside a word."""
    piece = _open_ended(passage)
    return len(piece) >= _PHRASE and piece in _joined_words(gold)


@lru_cache(maxsize=1024)
def overlaps(passage: str, gold: str) -> bool:
    """Whether they are cuts of one text that have at least half of the shorter in common."""
    if holds(passage, gold) or lies_in(passage, gold):
        return True
    if _runs_into(passage, gold) or _runs_into(gold, passage):
        return True
    enough = max(_PARAGRAPH, min(letter_count(passage), letter_count(gold)) / 2)
    vocabulary = set(_joined_words(passage).split())
    at_most = sum(len(word) for word in _joined_words(gold).split() if word in vocabulary)
    return at_most >= enough and letters_found(gold, [passage]) >= enough


def letter_count(text: str) -> int:
    return len(_letters(text))


def letters_found(gold: str, passages: Sequence[str]) -> int:
    """How many letters of the gold passage stand in the passages, in any order. The time is linear."""
    text, pieces = _letters(gold), [_letters(passage) for passage in passages]
    together = "".join(pieces)
    if text in together:
        return len(text)
    found = bytearray(len(text))
    phrases = _phrases_near(text, together) | {piece for piece in pieces if 0 < len(piece) < _PHRASE}
    for size in set(map(len, phrases)):
        marks = b"\1" * size
        for start in range(len(text) - size + 1):
            if text[start : start + size] in phrases:
                found[start : start + size] = marks
    for size in range(1, min(_PHRASE, len(text))):
        if 0 in found[:size] and text[:size] in {piece[-size:] for piece in pieces}:
            found[:size] = b"\1" * size
        if 0 in found[-size:] and text[-size:] in {piece[:size] for piece in pieces}:
            found[-size:] = b"\1" * size
    return sum(len(run) for run in found.split(b"\0") if len(run) >= min(_FRAGMENT, len(text)))


def _phrases_near(gold: str, retrieved: str) -> set[str]:
    """The retrieved phrases that may be gold too. Any that is holds a whole block of half its size."""
    half = _PHRASE // 2
    blocks = {gold[start : start + half] for start in range(len(gold))}
    shared = [at for at in range(0, len(retrieved), half) if retrieved[at : at + half] in blocks]
    starts = (range(max(at - half + 1, 0), min(at, len(retrieved) - _PHRASE) + 1) for at in shared)
    return {retrieved[start : start + _PHRASE] for near in starts for start in near}


def _runs_into(first: str, second: str) -> bool:
    """Whether the end of the first is the start of the second, for half of the shorter or more."""
    before, after = _open_ended(first), _open_ended(second)
    least = max(_PHRASE, min(len(before), len(after)) // 2)
    start = before.rfind(after[:least])
    return start >= 0 and len(after) >= least and after.startswith(before[start:])


@lru_cache(maxsize=1024)
def _joined_words(text: str) -> str:
    return f" {' '.join(words(text)) or normalized(text)} "


def _open_ended(text: str) -> str:
    """The words with no space at either end, unless beside a digit: "page 1" is no piece of "page 12"."""
    joined = _joined_words(text)
    return joined[0 if joined[1].isdigit() else 1 : None if joined[-2].isdigit() else -1]


@lru_cache(maxsize=1024)
def _letters(text: str) -> str:
    return "".join(words(text))
