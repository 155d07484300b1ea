"""The sentences that a golden row rests on, and whether another text still states its facts."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any, Literal

from ragas_action.documents.terms import NOT, WORD, Terms, literal_terms, sentences, terms
from ragas_action.rows import Answer, Row, last_question

Origin = Literal["quotation", "passage", "reference"]

SAME_SENTENCE = 0.6
"""A sentence that keeps this share of its terms was edited. With less, it was rewritten."""
_SUPPORT = 0.5
"""Passages support an answer when they hold this share of its terms."""
_SHORT = 4
"""Terms. A shorter sentence, such as "Defaults to 500.", says something only with the one before it."""
_PHRASE = 3
"""Words. A longer edit is another clause, and not a correction of this one."""
_LONG_WORD = 5
"""Letters. In a shorter word, one other letter makes another word."""
_GOLDEN_FIELDS = set(Row.model_fields) - set(Answer.model_fields) - {"line", "extra"}
_LINK_TARGET = re.compile(r"\]\([^)\s]*\)")


@dataclass(frozen=True)
class Source:
    text: str
    """One sentence, as the row or the passage has it."""
    terms: Terms
    used: frozenset[str]
    """The terms that the row's right answer depends on."""
    origin: Origin

    def lost_in(self, other: Terms) -> set[str]:
        """The used terms that `other` lacks or replaces, and `NOT` if it says the opposite."""
        if other == self.terms:
            return set()
        lost = set(self.terms) - set(other)
        is_negated = False
        edits = SequenceMatcher(None, _without_figures(self.terms), _without_figures(other), False)
        for kind, start, end, new_start, new_end in edits.get_opcodes():
            old, new = self.terms[start:end], other[new_start:new_end]
            if kind == "equal" or len(old) == len(new) == 1:
                lost |= {was for was, now in zip(old, new, strict=True) if was != now}
            if _negates(old, new, is_last=end == len(self.terms)):
                is_negated = not is_negated
        literal, added = literal_terms(self.text), set(other) - set(self.terms)
        respelled = {term for term in lost - literal if any(_is_respelled(term, new) for new in added)}
        facts = (lost & self.used) - respelled - {NOT}
        return facts | {NOT} if is_negated and self.used else facts


def sources_of(row: Row, answer: Answer | None) -> list[Source]:
    """What the row rests on: its quotations, or else the passages that support its baseline `answer`.

    Where the baseline holds no such passage, the reference itself is looked for in the documents.
    """
    if row.expect == "refusal":
        return []
    question = last_question(row)
    expected = " ".join([row.reference or "", *(row.other_references or ()), *(row.must_contain or ())])
    expected = _LINK_TARGET.sub("]", expected)  # A mended link changes no answer that only holds it.
    asked = set(terms(question))
    says = _beyond(asked, expected)

    def sources(texts: Sequence[str], origin: Origin) -> list[Source]:
        return [Source(text, terms(text), _used(text, question, expected, says), origin) for text in texts]

    if row.reference_contexts:
        chosen = [text for quote in row.reference_contexts for text in _saying(says, asked, [quote])]
        return sources(chosen, "quotation")
    if answer and answer.retrieved_contexts:
        wanted = says if expected.strip() else _beyond(asked, answer.response or "")
        chosen = _saying(wanted, asked, answer.retrieved_contexts)
        if wanted and len(wanted.intersection(terms(" ".join(chosen)))) >= _SUPPORT * len(wanted):
            return sources(chosen, "passage")
    return sources(_saying(says, asked, [row.reference or ""]), "reference")


def _beyond(asked: set[str], answer: str) -> set[str]:
    """The answer's terms without those that only repeat the question."""
    repeated = asked | {f"{term}s" for term in asked} | {term.removesuffix("s") for term in asked}
    return set(terms(answer)) - (repeated - _code_and_figures(answer)) - {NOT}


def _code_and_figures(text: str) -> set[str]:
    """Names are left out, as they are the subject of the question, and occur all over its document."""
    return literal_terms(text.lower())


def _saying(wanted: set[str], asked: set[str], texts: Sequence[str]) -> list[str]:
    """The fewest sentences of the texts that hold the wanted terms."""
    candidates = {sentence: set(terms(sentence)) for text in texts for sentence in _statements(text)}
    chosen: list[str] = []
    missing = set(wanted)
    while candidates:
        best = max(candidates, key=lambda one: (len(candidates[one] & missing), len(candidates[one] & asked)))
        gained = candidates.pop(best) & missing
        if chosen and len(gained) < 2 and not gained & literal_terms(best):  # one word is shared by chance
            break
        chosen.append(best)
        missing -= gained
    return chosen


def _statements(text: str) -> Iterator[str]:
    """The sentences that say something. A short one comes with the one before it."""
    previous = ""
    for sentence in (" ".join(one.split()) for one in sentences(text)):
        if len(terms(sentence)) < _SHORT and previous.endswith((".", "?")):
            yield f"{previous} {sentence}"
        elif len(terms(sentence)) > 1:
            yield sentence
        previous = sentence


def _used(source: str, question: str, expected: str, says: set[str]) -> frozenset[str]:
    """The terms of a source that the expected answer depends on. `says` are its terms beyond the question."""
    if not expected.strip():
        return frozenset()
    own, literal = set(terms(source)), literal_terms(source)
    used = own & says
    if not used:  # The reference is "Yes", or is all in other words, so any term may be what it rests on.
        used = {term for term in own if "://" not in term}
    if any(term[0].isdigit() for term in says - own) and not any(term[0].isdigit() for term in used):
        used |= {term for term in own if term[0].isdigit()}  # It gives a figure in another form.
    return frozenset(used | literal.intersection(terms(f"{question} {expected}")))


def _negates(old: Terms, new: Terms, *, is_last: bool) -> bool:
    """Whether an edit turns the sentence's own words round. A "not" in an added clause does not."""
    if (NOT in old) == (NOT in new) or max(len(old), len(new)) > _PHRASE:
        return False
    edit = old if NOT in old else new
    if old and new and edit[0] == NOT:  # "allowed" becomes "not permitted"
        return True
    return not is_last and (edit[-1] == NOT or edit[-2:] in ((NOT, "longer"), (NOT, "yet")))


def _without_figures(sentence: Terms) -> list[str]:
    """With all figures alike, two sentences are lined up by their words, and swapped figures show."""
    return ["0" if term[0].isdigit() else term for term in sentence]


def _is_respelled(old: str, new: str) -> bool:
    """Whether one letter of a long word was mended, or an ending was added or dropped."""
    shared = sum(block.size for block in SequenceMatcher(None, old, new).get_matching_blocks())
    return min(len(old), len(new)) >= _LONG_WORD and shared >= max(len(old), len(new)) - 1


def mended(row: Row, edits: Sequence[tuple[Source, str]]) -> dict[str, Any]:
    """The row as it should probably read, given the text that now stands for each of these sources."""
    reference, quotes, required = row.reference, row.reference_contexts or [], row.must_contain or []
    for source, new in edits:
        lost = source.lost_in(terms(new))
        quotes = [_requoted(quote, source, new) for quote in quotes]
        required = [_corrected(text, source.text, new, lost) for text in required]
        if reference and lost:
            corrected = _corrected(reference, source.text, new, lost)
            still_wrong = lost.intersection(terms(corrected)).difference(terms(new))
            is_mended = corrected != reference and NOT not in lost and not still_wrong
            reference = corrected if is_mended else new
    fields = {"reference": reference, "reference_contexts": quotes, "must_contain": required}
    whole = row.model_dump(mode="json", include=_GOLDEN_FIELDS, exclude_defaults=True)
    return whole | {key: value for key, value in fields.items() if value} | row.extra


def _requoted(quote: str, source: Source, new: str) -> str:
    flat = " ".join(quote.split())
    return flat.replace(source.text, new) if source.text in flat else quote


def _corrected(text: str, old: str, new: str, lost: set[str]) -> str:
    """`text` with the replacements that turn `old` into `new`, where they concern a lost term."""
    before, after = list(WORD.finditer(old)), list(WORD.finditer(new))
    edits = SequenceMatcher(None, [word[0] for word in before], [word[0] for word in after], False)
    replacements = {}
    for kind, start, end, new_start, new_end in edits.get_opcodes():
        if kind == "replace" and max(end - start, new_end - new_start) <= _PHRASE:
            phrase = old[before[start].start() : before[end - 1].end()]
            if lost.intersection(terms(phrase)):
                replacements[phrase] = new[after[new_start].start() : after[new_end - 1].end()]
    if not replacements:
        return text
    phrases = "|".join(map(re.escape, replacements))
    return re.sub(rf"(?<!\w)(?:{phrases})(?!\w)", lambda found: replacements[found[0]], text)
