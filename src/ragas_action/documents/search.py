"""Finds where the documents say a sentence, word for word or nearly."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain, pairwise

from ragas_action.documents.formats import Document
from ragas_action.documents.terms import Terms, sentences, terms

Pair = tuple[str, str]

_COMMON = 10
"""A pair of terms that more of the wanted sentences have is boilerplate, and tells no document apart."""
_FEWEST_PAIRS = 0.2
"""A document with less than this share of a sentence's pairs has them by chance."""
_DOCUMENTS_TRIED = 3
_RUNNER_UP = 0.5
"""A document is tried only if it has more than this share of the pairs that the best one has."""
_SENTENCES_TRIED = 2
_STEPS = ((0, 1), (1, 0), (0, 2), (2, 0))
"""How a match may grow, in sentences before and after. Two steps reach over a sentence that was put in."""


class Page:
    """A document as sentences."""

    def __init__(self, document: Document) -> None:
        self.name = document.name
        both = [(sentence, found) for sentence in sentences(document.text) if (found := terms(sentence))]
        self.sentences = [sentence for sentence, _ in both]
        self.terms = [found for _, found in both]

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
    telling = set(owners)
    pair_counts = Counter(chain(*owners.values()))
    candidates: dict[Terms, Counter[int]] = defaultdict(Counter)
    for number, document in enumerate(documents):
        shared = telling.intersection(pairwise(terms(document.text)))
        for sentence, votes in Counter(chain.from_iterable(map(owners.__getitem__, shared))).items():
            if votes >= _FEWEST_PAIRS * pair_counts[sentence]:
                candidates[sentence][number] = votes

    page = cache(lambda number: Page(documents[number]))
    found = {}
    for sentence, ranked in candidates.items():
        least = _RUNNER_UP * max(ranked.values())
        tried = [number for number, votes in ranked.most_common(_DOCUMENTS_TRIED) if votes > least]
        matches = [match for number in tried for match in _matches_in(page(number), sentence)]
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
    return [
        _grown(Match(wanted, page, number, number + 1)) for number, _ in votes.most_common(_SENTENCES_TRIED)
    ]


def _grown(match: Match) -> Match:
    """The match with the neighbouring sentences that go on with the wanted one."""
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
    repeated = shared.intersection(match.terms)
    return wider.pairs > match.pairs and len(shared - repeated) > len(repeated)
