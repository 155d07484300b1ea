"""Finds the few sentences of the passages that bear on a claim, wherever they stand."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ragas_action.local_judge.sentences import content_words, sentences
from ragas_action.metrics.reading import plain_text

_MOST_SENTENCES = 3
"""More made the model slower, and no closer to people."""
_LONGEST_TITLE = 80


class Sentence(NamedTuple):
    rank: int
    """Of its passage, from 1."""
    place: int
    text: str


class Match(NamedTuple):
    sentences: list[Sentence]
    """The closest first. Empty where the passages share no word with the claim."""
    overlap: float
    """The share of the claim's words in those sentences, averaged with their share in all the passages."""


class Passages:
    def __init__(self, passages: Sequence[str]) -> None:
        self._holding: dict[str, list[Sentence]] = defaultdict(list)
        self._titles: dict[int, Sentence] = {}
        self._count = 0
        for rank, passage in enumerate(passages, 1):
            for place, text in enumerate(sentences(plain_text(passage))):
                sentence = Sentence(rank, place, text)
                self._count += 1
                for word in set(content_words(text)):
                    self._holding[word].append(sentence)
                if place == 0 and len(text) < _LONGEST_TITLE:
                    self._titles[rank] = sentence

    def match(self, claim: str) -> Match:
        """Each next sentence is the one with most of the claim's remaining words, rare ones counting more."""
        words = set(content_words(claim))
        known = words & self._holding.keys()
        left, chosen = known, list[Sentence]()
        while left and len(chosen) < _MOST_SENTENCES:
            chosen.append(self._closest(left))
            left = left - set(content_words(chosen[-1].text))
        in_chosen = len(known) - len(left)
        return Match(chosen, (in_chosen + len(known)) / (2 * len(words)))

    def premise(self, chosen: Sequence[Sentence]) -> str:
        """The sentences in their own order, under the title that says what the closest one is about."""
        ordered = sorted({*chosen, self._titles.get(chosen[0].rank, chosen[0])})
        return " ".join(text if text[-1] in ".!?:" else f"{text}." for _, _, text in ordered)

    def _closest(self, words: set[str]) -> Sentence:
        weights: Counter[Sentence] = Counter()
        for word in words:
            # Whole numbers, so that a tie is a tie on every machine.
            rarity = round(1000 * math.log(1 + self._count / len(self._holding[word])))
            weights.update(dict.fromkeys(self._holding[word], rarity))
        return min(weights, key=lambda sentence: (-weights[sentence], len(sentence.text), sentence.text))
