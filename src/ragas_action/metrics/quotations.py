"""Finds a quotation in a text that has since been lightly edited.

A light edit removes or changes one word in 15, or adds two, and any quotation may have one. Another name or
number makes another passage, unless the quotation is a long paragraph.
"""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import islice, pairwise

from ragas_action.metrics.passages import (
    PHRASE,
    WORDS_AN_EDIT,
    holds,
    joined_words,
    letter_count,
    letters_found,
    vocabulary,
)
from ragas_action.metrics.words import words

_FEWEST_WORDS, _MOST_EDITS = 3, 12
_MOST_PLACES = 12
"""The places of one piece that are tried, so that a repetitive text takes no longer than another."""
_NAME_OR_NUMBER = 5
"""What changing one counts as, in words. They are what tells two passages of one template apart."""
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n\s*\n")


def find_quotation(quotation: str, text: str) -> str | None:
    """The normalized words of the text that are the quotation, exactly or after a light edit, or None."""
    if holds(text, quotation):
        return joined_words(quotation).strip()
    own, joined = joined_words(quotation).split(), joined_words(text)
    allowed = min(max(1, len(own) // WORDS_AN_EDIT), _MOST_EDITS)
    most_touched = 2 * allowed  # the lightest edits count as half a word
    if len(own) < _FEWEST_WORDS or len(vocabulary(quotation) - vocabulary(text)) > most_touched:
        return None
    # The edits cannot touch every piece, so one of the pieces shows where the quotation stands.
    size, others, tried = max(1, len(own) // (most_touched + 1)), joined.split(), set()
    for start in range(0, len(own), size):
        piece = re.escape(f" {' '.join(own[start : start + size])} ")
        for found in islice(re.finditer(piece, joined), _MOST_PLACES):
            place = joined.count(" ", 0, found.start()) - start
            window = others[max(0, place - most_touched) : place + len(own) + most_touched]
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
    """The quotation as the passages have it. None if they have several forms, as those of a template do."""
    if any(holds(passage, quotation) for passage in passages):
        return joined_words(quotation).strip()
    forms = {find_quotation(quotation, passage) for passage in passages} - {None}
    return forms.pop() if len(forms) == 1 else None


def _edited(quotation: str, text: str, window: list[str], allowed: int) -> list[str] | None:
    """The part of the window that the quotation's words became, if the edits weigh no more than allowed."""
    own, weights = joined_words(quotation).split(), _weights(quotation)
    *runs, _ = SequenceMatcher(None, own, window, autojunk=False).get_matching_blocks()
    first, last = runs[0], runs[-1]
    lost_at_the_ends = [*own[: first.a], *own[last.a + last.size :]]
    if len(lost_at_the_ends) > 1:  # A chunker cut these off.
        return None
    weight = sum(weights[word] for word in lost_at_the_ends)
    for before, after in pairwise(runs):
        removed, added = own[before.a + before.size : after.a], window[before.b + before.size : after.b]
        heaviest = max([1, *(_weights(text)[word] for word in added)])  # A name counts only for another.
        weight += sum(min(weights[word], heaviest) for word in removed)
        weight += max(0, len(added) - len(removed)) / 2
    kept = [word for run in runs for word in own[run.a : run.a + run.size]]
    is_telling = len(kept) == len(own) or len("".join(kept).encode()) >= PHRASE
    return window[first.b : last.b + last.size] if weight <= allowed and is_telling else None


@lru_cache(maxsize=1024)
def _weights(text: str) -> dict[str, float]:
    """What changing each word counts as. In a script without spaces, a word is about two characters."""
    weights = {word: 0.5 if len(word) == 1 and not word.isascii() else 1 for word in vocabulary(text)}
    for sentence in _SENTENCE_END.split(text):
        for place, word in enumerate(re.findall(r"[^\W_]+,?", sentence)):
            only_opens = place == 0 and (len(word) <= len("The") or word.endswith(","))
            if any(map(str.isdigit, word)) or (word[0].isupper() and not only_opens):
                weights |= dict.fromkeys(words(word), _NAME_OR_NUMBER)
    return weights
