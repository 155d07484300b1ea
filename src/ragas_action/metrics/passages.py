"""Finds gold text among retrieved passages, wherever a chunker has cut it and after light edits."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import islice, pairwise

from ragas_action.metrics.words import normalized, words

_PHRASE = 24
"""Letters, about five words. A shorter phrase amid other text is shared by chance."""
_FRAGMENT = 8
"""The same for what a cut leaves at the edge of a passage."""
_PARAGRAPH = 200
"""Letters that two passages share only when they come from one source."""
_WORDS_AN_EDIT = 15
"""A light edit changes one word in this many, which is about one in a sentence."""
_MOST_EDITS = 12
_NAME_OR_NUMBER = 5
"""What changing one counts as, in words. They are what tells two passages of one template apart."""
_HEADING = 60
"""Letters that a chunker may put before or after the text that it cut."""
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n\s*\n")


def holds(passage: str, part: str) -> bool:
    """Whether the passage has all the words of `part`, whole and in a row."""
    return _joined_words(part) in _joined_words(passage)


def find_quotation(quotation: str, text: str) -> str | None:
    """The words of the text that are the quotation, exactly or after a light edit. None if there are none.

    A light edit removes or changes one word in 15, or adds two, and any quotation may have one. Another
    name or number makes another passage, unless the quotation is a long paragraph. The words come normalized.
    """
    if holds(text, quotation):
        return _joined_words(quotation).strip()
    own, joined, present = _joined_words(quotation).split(), _joined_words(text), _vocabulary(text)
    allowed = min(max(1, len(own) // _WORDS_AN_EDIT), _MOST_EDITS)
    if len(own) < 3 or len(_vocabulary(quotation) - present) > 2 * allowed:
        return None
    # The edits cannot touch every piece, so one of the pieces shows where the quotation stands.
    slack, others, tried = 2 * allowed, joined.split(), set()
    size = max(1, len(own) // (slack + 1))
    for start in range(0, len(own), size):
        piece = re.escape(f" {' '.join(own[start : start + size])} ")
        for found in islice(re.finditer(piece, joined), _MOST_EDITS):
            place = joined.count(" ", 0, found.start()) - start
            window = others[max(0, place - slack) : place + len(own) + slack]
            if place not in tried and (edited := _edited(quotation, text, window, allowed)):
                return " ".join(edited)
            tried.add(place)
    return None


def as_retrieved(gold: str, passages: Sequence[str]) -> str:
    """The gold passage as the passages have it, where they have it only lightly edited. Else as it is."""
    edited = _only_form(gold, passages)
    if edited is None and len(sentences := _SENTENCE_END.split(gold.strip())) > 1:  # It may span chunks.
        forms = [_only_form(sentence, passages) for sentence in sentences]
        joined = " ".join(form or sentence for form, sentence in zip(forms, sentences, strict=True))
        edited = find_quotation(gold, joined) if any(forms) else None
    if edited is None or holds(edited, gold):
        return gold
    # A gold passage that came whole, in several chunks, has lost no word.
    others = [passage for passage in passages if not holds(passage, edited)]
    came_whole = letter_count(edited) <= letter_count(gold) == letters_found(gold, others)
    return gold if came_whole else edited


def _only_form(quotation: str, passages: Sequence[str]) -> str | None:
    """Several forms of a quotation are the passages of one template, so none of them is the quotation."""
    if any(holds(passage, quotation) for passage in passages):
        return _joined_words(quotation).strip()
    forms = {find_quotation(quotation, passage) for passage in passages} - {None}
    return forms.pop() if len(forms) == 1 else None


def _edited(quotation: str, text: str, window: list[str], allowed: int) -> list[str] | None:
    """The part of the window that the quotation's words became, if the edits weigh no more than allowed."""
    own, weights = _joined_words(quotation).split(), _weights(quotation)
    *blocks, _ = SequenceMatcher(None, own, window, autojunk=False).get_matching_blocks()
    first, last = blocks[0], blocks[-1]
    lost = [*own[: first.a], *own[last.a + last.size :]]
    if len(lost) > 1:  # A chunker cut these off.
        return None
    weight = sum(weights[word] for word in lost)
    for before, after in pairwise(blocks):
        removed, added = own[before.a + before.size : after.a], window[before.b + before.size : after.b]
        heaviest = max([1, *(_weights(text)[word] for word in added)])  # A name counts only for another.
        weight += (
            sum(min(weights[word], heaviest) for word in removed) + max(0, len(added) - len(removed)) / 2
        )
    kept = [word for block in blocks for word in own[block.a : block.a + block.size]]
    is_telling = len(kept) == len(own) or len("".join(kept).encode()) >= _PHRASE
    return window[first.b : last.b + last.size] if weight <= allowed and is_telling else None


@lru_cache(maxsize=1024)
def _weights(quotation: str) -> dict[str, float]:
    """What changing each word counts as. In a script without spaces, a word is about two characters."""
    names = set()
    for sentence in _SENTENCE_END.split(quotation):
        for place, word in enumerate(re.findall(r"[^\W_]+,?", sentence)):
            only_opens = place == 0 and (len(word) <= len("The") or word.endswith(","))
            if any(map(str.isdigit, word)) or (word[0].isupper() and not only_opens):
                names.update(words(word))
    plain = {word: 0.5 if len(word) == 1 and not word.isascii() else 1 for word in _vocabulary(quotation)}
    return plain | dict.fromkeys(names, _NAME_OR_NUMBER)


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
    vocabulary = _vocabulary(passage)
    at_most = sum(len(word) for word in _joined_words(gold).split() if word in vocabulary)
    return at_most >= enough and letters_found(gold, [passage]) >= enough and _share_a_cut(passage, gold)


def _share_a_cut(passage: str, gold: str) -> bool:
    """Whether the shared text is a cut of one source, and not boilerplate beside two different texts."""
    ours, theirs = _joined_words(gold).split(), _joined_words(passage).split()
    blocks = [block for block in SequenceMatcher(None, ours, theirs).get_matching_blocks() if block.size > 2]
    if not blocks:
        return False
    first, last = blocks[0], blocks[-1]
    stop, their_stop = last.a + last.size, last.b + last.size
    if stop - first.a + their_stop - first.b > 2 * (1 + 1 / _WORDS_AN_EDIT) * sum(b.size for b in blocks):
        return False
    ends = [(ours[: first.a], theirs[: first.b]), (ours[stop:], theirs[their_stop:])]
    rests = [sorted(len("".join(rest)) for rest in end) for end in ends]
    # Either one text stops where the other goes on, or what one has of its own is a mere heading.
    if any(shorter < _FRAGMENT and longer >= _PHRASE for shorter, longer in rests):
        return True
    return all(shorter < _FRAGMENT or shorter <= min(_HEADING, longer / 3) for shorter, longer in rests)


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


@lru_cache(maxsize=1024)
def _vocabulary(text: str) -> frozenset[str]:
    return frozenset(_joined_words(text).split())


def _open_ended(text: str) -> str:
    """The words with no space at either end, unless beside a digit: "page 1" is no piece of "page 12"."""
    joined = _joined_words(text)
    return joined[0 if joined[1].isdigit() else 1 : None if joined[-2].isdigit() else -1]


@lru_cache(maxsize=1024)
def _letters(text: str) -> str:
    return "".join(words(text))
