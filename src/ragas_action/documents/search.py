"""Finds where the documents say a sentence, word for word or nearly."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from heapq import nlargest
from itertools import chain, pairwise

from ragas_action.documents.formats import Document
from ragas_action.documents.terms import Terms, sentences, terms

Pair = tuple[str, str]

_COMMON = 10
"""A pair of terms that more of the wanted sentences have is boilerplate, and tells no document apart."""
_DOCUMENTS_TRIED = 3
_STEPS = ((0, 1), (1, 0), (0, 2), (2, 0))
"""How a match may grow, in sentences before and after. Two steps reach over a sentence that was put in."""


class Page:
    """A document as sentences."""

    def __init__(self, document: Document) -> None:
        self.name = document.name
        self.sentences = [sentence for sentence in sentences(document.text) if terms(sentence)]
        self.terms = [terms(sentence) for sentence in self.sentences]

    @cached_property
    def places(self) -> dict[Pair, list[int]]:
        """The sentences that each pair of terms starts in."""
        numbers = (number for number, sentence in enumerate(self.terms) for _ in sentence)
        places = defaultdict(list)
        for pair, number in zip(pairwise(chain(*self.terms)), numbers, strict=False):
            places[pair].append(number)
        return places


@dataclass(frozen=True)
class Match:
    """The sentences `start` to `end` of a page, as a place where `wanted` may be said."""

    wanted: Terms
    page: Page
    start: int
    end: int

    @property
    def text(self) -> str:
        return " ".join(" ".join(self.page.sentences[self.start : self.end]).split())

    @cached_property
    def terms(self) -> Terms:
        return tuple(chain(*self.page.terms[self.start : self.end]))

    @cached_property
    def share(self) -> float:
        """How much of what is wanted it holds, from 0 to 1."""
        return len(set(self.wanted).intersection(self.terms)) / len(set(self.wanted))

    @cached_property
    def pairs(self) -> int:
        """How many wanted pairs of terms it holds, which tells whether their order is the same."""
        return len(set(pairwise(self.wanted)).intersection(pairwise(self.terms)))


def find(wanted: Iterable[Terms], documents: Sequence[Document]) -> dict[Terms, Match]:
    """The best match of each sentence that has any. The documents are passed over once for all of them."""
    owners = _by_telling_pair(set(wanted))
    if not owners:
        return {}
    votes: defaultdict[Terms, Counter[int]] = defaultdict(Counter)
    telling = set(owners)
    for number, document in enumerate(documents):
        for pair in telling.intersection(pairwise(terms(document.text))):
            for sentence in owners[pair]:
                votes[sentence][number] += 1

    pages: dict[int, Page] = {}
    found = {}
    for sentence, counts in votes.items():
        matches = []
        for number in nlargest(_DOCUMENTS_TRIED, counts, key=counts.__getitem__):
            if number not in pages:
                pages[number] = Page(documents[number])
            matches += _matches_in(pages[number], sentence)
            if any(match.pairs == len(set(pairwise(sentence))) for match in matches):
                break
        if matches:
            found[sentence] = max(matches, key=lambda match: (match.share, match.pairs))
    return found


def _by_telling_pair(wanted: set[Terms]) -> dict[Pair, list[Terms]]:
    """The sentences under their pairs of terms. One that is all boilerplate keeps its rarest pairs."""
    frequency = Counter(pair for sentence in wanted for pair in set(pairwise(sentence)))
    owners = defaultdict(list)
    for sentence in wanted:
        pairs = set(pairwise(sentence))
        most = max(_COMMON, min(map(frequency.__getitem__, pairs), default=0))
        for pair in pairs:
            if frequency[pair] <= most:
                owners[pair].append(sentence)
    return owners


def _matches_in(page: Page, wanted: Terms) -> list[Match]:
    """The sentences with the most wanted pairs, each with the neighbours that add more."""
    pairs = dict.fromkeys(pairwise(wanted))
    votes = Counter(number for pair in pairs for number in dict.fromkeys(page.places.get(pair, ())))
    return [_grown(Match(wanted, page, number, number + 1)) for number, _ in votes.most_common(2)]


def _grown(match: Match) -> Match:
    while match.share < 1:
        wider = (
            Match(match.wanted, match.page, max(match.start - before, 0), match.end + after)
            for before, after in _STEPS
        )
        better = next((one for one in wider if _continues(match, one)), None)
        if not better:
            break
        match = better
    return match


def _continues(match: Match, wider: Match) -> bool:
    """Whether the added sentences go on with the wanted one. A similar neighbour mostly repeats it."""
    added = match.page.terms[wider.start : match.start] + match.page.terms[match.end : wider.end]
    shared = set(match.wanted).intersection(chain(*added))
    return wider.pairs > match.pairs and len(shared.difference(match.terms)) * 2 > len(shared)
