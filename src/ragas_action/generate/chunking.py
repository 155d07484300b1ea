"""Cuts documents into passages, puts them in an order that covers all evenly, and searches them."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from heapq import nlargest

from ragas_action.documents.formats import Document
from ragas_action.metrics.words import words
from ragas_action.plumbing.digest import digest

_LONGEST = 1500
"""Characters. Four passages and a prompt fit a context of 4,096 tokens."""
_SHORTEST_QUOTE = 15
"""Bytes of letters and digits: about three words, in any script."""
_BREAKS = [
    re.compile(pattern) for pattern in (r"\n(?=#{1,6} )", r"\n\s*\n", r"[.!?]\s|[。！？]", r"\n", r"\s")
]
"""Where a passage may end, the best first."""
_LINK = re.compile(r"!?\[[^\[\]]*\](?:\((?:[^()]|\([^()]*\))*\)|\[[^\]]*\])|https?://\S+")


@dataclass(frozen=True)
class Passage:
    document: str
    title: str
    """The document's first line, which tells what a passage from its middle is about."""
    text: str


def spread_passages(documents: Sequence[Document]) -> list[Passage]:
    """The passages in an order whose every beginning draws on each document in proportion to its length.

    Within a document the order is that of digests, so they come from all over it. Equal passages count once.
    """
    turns = []
    for document in sorted(documents, key=lambda document: digest(document.name)):
        title = document.text.strip().partition("\n")[0].strip("# ")[:100]
        texts = sorted(set(_cut(document.text)), key=digest)
        length = sum(map(len, texts))
        for place, text in enumerate(texts):
            turns.append(((place + 0.5) / length, Passage(document.name, title, text)))
    first_of_each: dict[str, Passage] = {}
    for _, passage in sorted(turns, key=lambda turn: turn[0]):
        first_of_each.setdefault(passage.text, passage)
    return list(first_of_each.values())


def _cut(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        end = _end_of_passage(text, start)
        piece, start = text[start:end].strip(), end
        if len(re.sub(r"\W", "", piece[:200]).encode()) >= _SHORTEST_QUOTE:
            yield piece


def _end_of_passage(text: str, start: int) -> int:
    """The last break of the best kind that leaves the passage at least a third of the greatest length."""
    end = start + _LONGEST
    if end < len(text):
        for kind in _BREAKS:
            if breaks := list(kind.finditer(text, start + _LONGEST // 3, end)):
                return breaks[-1].end()
    return end


def find_quote(quote: str, text: str) -> str | None:
    """The part of `text` that is quoted, as it stands there. Case, spacing and punctuation may differ.

    A quotation that begins or ends inside a link takes in the whole link.
    """
    wanted = "".join(letter for _, letter in _letters(quote))
    letters = _letters(text)
    at = "".join(letter for _, letter in letters).find(wanted)
    if at < 0 or len(wanted.encode()) < _SHORTEST_QUOTE:
        return None
    start, end = letters[at][0], letters[at + len(wanted) - 1][0] + 1
    for link in _LINK.finditer(text):
        if link.start() < end and start < link.end():
            start, end = min(start, link.start()), max(end, link.end())
    if opening := re.search(r"(?<!\S)[^\w\s]+\Z", text[:start]):  # such as a bracket, a minus sign or `$`
        start = opening.start()
    while end < len(text) and unicodedata.category(text[end])[0] in "PMS":
        end += 1
    return text[start:end]


def _letters(text: str) -> list[tuple[int, str]]:
    """Each letter and digit, with its place."""
    plain = ((place, unicodedata.normalize("NFKD", sign).casefold()) for place, sign in enumerate(text))
    return [(place, letter) for place, letters in plain for letter in letters if letter.isalnum()]


def nearest(questions: Iterable[str], passages: Sequence[Passage], most: int) -> list[list[Passage]]:
    """For each question, the passages that share the rarest words with it."""
    asked = [_stems(question) for question in questions]
    wanted = set().union(*asked)
    shared = [_stems(passage.text) & wanted for passage in passages] if wanted else []
    frequency = Counter(stem for stems in shared for stem in stems)
    weight = {stem: math.log(1 + len(passages) / count) for stem, count in frequency.items()}

    def best(stems: set[str]) -> list[Passage]:
        scores = [math.fsum(weight[stem] for stem in stems & each) for each in shared]
        return [passages[place] for place in nlargest(most, range(len(scores)), key=scores.__getitem__)]

    return [best(stems) for stems in asked]


def _stems(text: str) -> set[str]:
    return {word[:6] for word in words(text)}
