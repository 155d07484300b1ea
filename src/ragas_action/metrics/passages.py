"""Finds gold text among retrieved passages, wherever a chunker has cut it."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache

from ragas_action.metrics.words import normalized, words

PHRASE = 24
"""Letters, about five words. A shorter phrase amid other text is shared by chance."""
WORDS_AN_EDIT = 15
"""A light edit changes one word in this many, which is about one in a sentence."""
_FRAGMENT = 8
"""Letters. Fewer, which a cut has left at the edge of a passage, are shared by chance."""
_PARAGRAPH = 200
"""Letters that two passages share only when they come from one source."""
_HEADING, _BODY_TO_HEADING = 60, 3
"""The letters that a chunker may put before or after the text that it cut, and how much longer a body is."""


def holds(passage: str, part: str) -> bool:
    """Whether the passage has all the words of `part`, whole and in a row."""
    return joined_words(part) in joined_words(passage)


def lies_in(passage: str, gold: str) -> bool:
    """Whether the passage is a piece of the gold passage. It may be cut inside a word."""
    piece = _open_ended(passage)
    return len(piece) >= PHRASE and piece in joined_words(gold)


@lru_cache(maxsize=1024)
def overlaps(passage: str, gold: str) -> bool:
    """Whether they are cuts of one text that have at least half of the shorter in common."""
    if holds(passage, gold) or lies_in(passage, gold):
        return True
    if _runs_into(passage, gold) or _runs_into(gold, passage):
        return True
    enough = max(_PARAGRAPH, min(letter_count(passage), letter_count(gold)) / 2)
    present = vocabulary(passage)
    at_most = sum(len(word) for word in joined_words(gold).split() if word in present)  # quick to count
    return at_most >= enough and letters_found(gold, [passage]) >= enough and _share_a_cut(passage, gold)


def _runs_into(first: str, second: str) -> bool:
    """Whether the end of the first is the start of the second, for half of the shorter or more."""
    before, after = _open_ended(first), _open_ended(second)
    least = max(PHRASE, min(len(before), len(after)) // 2)
    start = before.rfind(after[:least])
    return start >= 0 and len(after) >= least and after.startswith(before[start:])


def _share_a_cut(passage: str, gold: str) -> bool:
    """Whether the shared text is a cut of one source, and not boilerplate beside two different texts."""
    ours, theirs = joined_words(gold).split(), joined_words(passage).split()
    matches = SequenceMatcher(None, ours, theirs).get_matching_blocks()
    runs = [run for run in matches if run.size > 2]  # two words in a row are shared by chance
    if not runs:
        return False
    first, last = runs[0], runs[-1]
    our_end, their_end = last.a + last.size, last.b + last.size
    mean_span = (our_end - first.a + their_end - first.b) / 2
    if mean_span > (1 + 1 / WORDS_AN_EDIT) * sum(run.size for run in runs):
        return False
    # The letters that each text has of its own, before the shared part and after it.
    before = sorted([len("".join(ours[: first.a])), len("".join(theirs[: first.b]))])
    after = sorted([len("".join(ours[our_end:])), len("".join(theirs[their_end:]))])
    one_stops = any(fewer < _FRAGMENT and more >= PHRASE for fewer, more in (before, after))
    return one_stops or (_is_mere_heading(*before) and _is_mere_heading(*after))


def _is_mere_heading(letters: int, of_the_other: int) -> bool:
    return letters < _FRAGMENT or letters <= min(_HEADING, of_the_other / _BODY_TO_HEADING)


def letter_count(text: str) -> int:
    return len(_letters(text))


def letters_found(gold: str, passages: Sequence[str]) -> int:
    """How many letters of the gold passage stand in the passages, in any order. The time is linear."""
    text, pieces = _letters(gold), [_letters(passage) for passage in passages]
    together = "".join(pieces)
    if text in together:
        return len(text)
    found = bytearray(len(text))  # 1 for each letter that is found
    phrases = _phrases_near(text, together) | {piece for piece in pieces if 0 < len(piece) < PHRASE}
    for size in set(map(len, phrases)):
        for start in range(len(text) - size + 1):
            if text[start : start + size] in phrases:
                found[start : start + size] = b"\1" * size
    # A cut may leave less than a phrase of the gold's start at a passage's end, or of its end at a start.
    for size in range(1, min(PHRASE, len(text))):
        if any(piece.endswith(text[:size]) for piece in pieces):
            found[:size] = b"\1" * size
        if any(piece.startswith(text[-size:]) for piece in pieces):
            found[-size:] = b"\1" * size
    return sum(len(run) for run in found.split(b"\0") if len(run) >= min(_FRAGMENT, len(text)))


def _phrases_near(gold: str, retrieved: str) -> set[str]:
    """The retrieved phrases that may be gold too: those around a block, of half their size, that is gold."""
    half = PHRASE // 2
    gold_blocks = {gold[start : start + half] for start in range(len(gold))}
    phrases = set()
    for at in range(0, len(retrieved), half):
        if retrieved[at : at + half] in gold_blocks:
            for start in range(max(at - half + 1, 0), min(at, len(retrieved) - PHRASE) + 1):
                phrases.add(retrieved[start : start + PHRASE])
    return phrases


@lru_cache(maxsize=1024)
def joined_words(text: str) -> str:
    """The normalized words, or else the symbols, with one space before and after each."""
    return f" {' '.join(words(text)) or normalized(text)} "


@lru_cache(maxsize=1024)
def vocabulary(text: str) -> frozenset[str]:
    return frozenset(joined_words(text).split())


def _open_ended(text: str) -> str:
    """The words with no space at either end, unless beside a digit: "page 1" is no piece of "page 12"."""
    joined = joined_words(text)
    start = 0 if joined[1].isdigit() else 1
    return joined[start:] if joined[-2].isdigit() else joined[start:-1]


@lru_cache(maxsize=1024)
def _letters(text: str) -> str:
    return "".join(words(text))
