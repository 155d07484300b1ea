"""Which rows a change to the documents puts out of date, and which documents no row covers."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from ragas_action.documents.changed import Changes
from ragas_action.documents.formats import Document
from ragas_action.documents.search import Match, Page, find
from ragas_action.documents.sources import SAME_SENTENCE, Source, mended, sources_of
from ragas_action.documents.terms import literal_terms, terms
from ragas_action.metrics.quotations import find_quotation
from ragas_action.result.documents import SourceEdit, StaleRow
from ragas_action.rows import Answer, Row

_RELATED = 0.4
"""A sentence with less than this share of another's terms is not what became of it."""
_REWRITTEN = 1 / 3
"""A document counts as rewritten when this share of its text is new."""
_SAMPLE = 40
"""Pairs of terms, from all over a document, by which that share is estimated."""


@dataclass(frozen=True)
class Resting:
    """A row with the sentences that it rests on."""

    row: Row
    sources: Sequence[Source]

    @classmethod
    def of(cls, row: Row, baseline_answer: Answer | None) -> "Resting":
        return cls(row, sources_of(row, baseline_answer))


@dataclass(frozen=True)
class _Loss:
    """A source that no longer stands: where it was, and what is there now, as far as either is known."""

    was: Match | None
    now: Match | None
    only_quotation: bool = False
    """The row's facts stand, but the retrieval metrics would no longer know its quotation."""


def put_out_of_date(rows: Sequence[Resting], changes: Changes) -> list[StaleRow | None]:
    """For each row, what the change did to its source. None where that stands, if only in another place."""
    sources = {source for resting in rows for source in resting.sources}
    before = find((source.terms for source in sources), list(changes.old.values()))
    touched = {one: was for one in sources if (was := before.get(one.terms)) and was.share >= SAME_SENTENCE}
    after = find((source.terms for source in touched), list(changes.new.values()))

    losses = {}
    for source, was in touched.items():
        if loss := _loss_by_change(source, was, after.get(source.terms), changes):
            losses[source] = loss
    if losses:
        elsewhere = find((source.terms for source in losses), changes.unchanged)
        for source in list(losses):
            if _is_as_good(source, touched[source], elsewhere.get(source.terms)):
                del losses[source]
    return [_stale(resting, losses) for resting in rows]


def _loss_by_change(source: Source, was: Match, now: Match | None, changes: Changes) -> _Loss | None:
    """What became of a source, given its best match before and after the change. None where it stands."""
    if not _is_as_good(source, was, now):
        now = _successor(was, now, changes)
        if not (now and now.share >= SAME_SENTENCE * was.share and _keeps_facts(source, was, now)):
            return _Loss(was, now)
    if _is_quoted(source, was) and not _is_quoted(source, now):
        return _Loss(was, now, only_quotation=True)
    return None


def _is_quoted(source: Source, match: Match | None) -> bool:
    """Whether the retrieval metrics take that text for the row's quotation."""
    return source.origin == "quotation" and bool(match and find_quotation(source.text, match.text))


def _is_as_good(source: Source, was: Match, now: Match | None) -> bool:
    return now is not None and now.share >= was.share and _keeps_facts(source, was, now)


def _keeps_facts(source: Source, was: Match, now: Match) -> bool:
    """What the row and the document disagreed on already is not this change's doing."""
    return now.terms == was.terms or source.lost_in(now.terms) <= source.lost_in(was.terms)


def _successor(was: Match, best: Match | None, changes: Changes) -> Match | None:
    """The text that the change wrote in place of `was`. A similar sentence that was there before is none."""
    if best and best.share >= SAME_SENTENCE * was.share:
        former = changes.old.get(best.page.name)
        known = {*was.page.terms, *(Page(former).terms if former else ())}
        if not known.issuperset(best.page.terms[best.start : best.end]):
            return best
    if was.page.name not in changes.new:
        return None
    page, known = Page(changes.new[was.page.name]), set(was.page.terms)
    written = [Match(was.wanted, page, at, at + 1) for at, one in enumerate(page.terms) if one not in known]
    related = [one for one in written if one.share >= _RELATED or _neighbours(one) == _neighbours(was)]
    return max(related, key=lambda match: match.share, default=None)


def _neighbours(match: Match) -> object:
    """The sentence before the match, and the one after it."""
    return match.page.terms[: match.start][-1:], match.page.terms[match.end :][:1]


def _stale(resting: Resting, losses: Mapping[Source, _Loss]) -> StaleRow | None:
    lost = {source: losses[source] for source in resting.sources if source in losses}
    if not lost:
        return None
    edits = []
    for source, loss in lost.items():
        place = loss.now or loss.was
        old = loss.was.text if loss.was else source.text
        edits.append(SourceEdit(file=place and place.page.name, old=old, new=loss.now and loss.now.text))
    rewritten = [(source, loss.now.text) for source, loss in lost.items() if loss.now]
    is_removed = len(rewritten) < len(lost)
    suggestion = None if is_removed else mended(resting.row, rewritten)
    return StaleRow(
        id=resting.row.id,
        removed=is_removed,
        only_quotation=all(loss.only_quotation for loss in lost.values()),
        edits=edits,
        suggestion=suggestion,
    )


def uncovered(rows: Sequence[Resting], changes: Changes) -> list[str]:
    """The documents that the change adds or rewrites, and that no row rests on. Moved text is not new."""
    samples = {}
    for name, document in changes.new.items():
        pairs = list(pairwise(terms(document.text)))
        samples[name] = set(pairs[:: len(pairs) // _SAMPLE + 1])
    unseen = set().union(*samples.values())
    for document in changes.old.values():
        unseen.difference_update(pairwise(terms(document.text)))
    written = [name for name, pairs in samples.items() if len(pairs & unseen) > _REWRITTEN * len(pairs)]
    sources = (source.terms for resting in rows for source in resting.sources)
    covered = _covered(find(sources, [changes.new[name] for name in written]).values()) if written else set()
    return [name for name in written if name not in covered]


def _is_rendered(match: Match) -> bool:
    """Whether what is wanted is that text as a browser shows it, without the addresses of its links."""
    return " ".join(match.wanted) in " ".join(term for term in match.terms if "://" not in term)


def _covered(matches: Iterable[Match]) -> set[str]:
    return {match.page.name for match in matches if match.share >= SAME_SENTENCE}


@dataclass(frozen=True)
class Coverage:
    """The whole golden set against the documents as they are."""

    documents: int
    uncovered: list[str]
    """The documents that no row rests on, the longest first."""
    stale: list[StaleRow]
    """The rows whose source the documents say otherwise, or not at all."""
    unplaced: list[str]
    """The rows that quote nothing, and whose source could not be told."""


def coverage(rows: Sequence[Resting], documents: Sequence[Document]) -> Coverage:
    sources = {source for resting in rows for source in resting.sources}
    found = find((source.terms for source in sources), documents)
    said = {wanted for wanted, match in found.items() if match.share >= SAME_SENTENCE}
    # A reference is in its own words, so it is no loss that no document says it.
    placed = {source for source in sources if source.origin != "reference" or source.terms in said}
    losses = {source: loss for source in placed if (loss := _loss_today(source, found.get(source.terms)))}
    covered = _covered(found.values())
    longest_first = sorted(documents, key=lambda document: -len(document.text))
    return Coverage(
        documents=len(documents),
        uncovered=[document.name for document in longest_first if document.name not in covered],
        stale=[stale for resting in rows if (stale := _stale(resting, losses))],
        unplaced=[
            one.row.id for one in rows if one.row.expect != "refusal" and placed.isdisjoint(one.sources)
        ],
    )


def _loss_today(source: Source, match: Match | None) -> _Loss | None:
    """How a source differs from its best match in the documents as they are. None where it stands."""
    if not match or match.share < SAME_SENTENCE:
        return _Loss(None, match if match and match.share >= _RELATED else None)
    lost = source.lost_in(match.terms)
    if source.origin == "reference":  # It is in its own words, so only a figure or a name can differ.
        lost &= literal_terms(source.text)
    if lost:
        return _Loss(None, match)
    if source.origin == "quotation" and not (_is_quoted(source, match) or _is_rendered(match)):
        return _Loss(None, match, only_quotation=True)
    return None
