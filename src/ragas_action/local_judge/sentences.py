"""Splits text into sentences and words, and picks out the English sentences that claim something."""

import re
import textwrap
import unicodedata

import regex

from ragas_action.metrics.reading import reader_blocks
from ragas_action.metrics.refusal import declines

_LONGEST = 500
"""Characters. A longer sentence, such as a table on one line, is read in pieces."""
_SLACK = 30
"""Characters by which a piece may pass an even share, so that it can end with a whole word."""
_STEM, _SHORTEST_STEM = 6, 3
"""Letters."""

_BREAK = regex.compile(r"""(?<=[.!?])["'”’)]{0,3} (?=["'“‘(¿¡]{0,3} ?[\p{Lu}\p{Lo}\d])|[。！？।؟]""")
_ABBREVIATION = re.compile(
    r"\b(?:[A-Z]|[ap]\.m|e\.g|i\.e|Mrs?|Ms|Dr|Prof|St|Mt|Jr|Sr|Inc|Ltd|Co|Corp|No|vs?|approx|Fig|Gen|Rev|Lt"
    r"|Jan|Feb|Aug|Sept?|Oct|Nov|Dec)\.$"
)
_WRAPPED = re.compile(r"(?<=[a-z,]) ?\r?\n(?=[a-z])")
_WORD = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+")

_SOURCE = (
    r"(?:(?:the|these|this|your|my) )?(?:(?:provided|given|retrieved|available|above) )?"
    r"(?:documents?|documentation|context|passages?|text|sources?|information|knowledge base|search results)"
    r"(?: (?:provided|given|above|available))?"
)
_ATTRIBUTION = re.compile(
    rf"^(?:(?:according to|based on|as (?:stated|mentioned|described) in) {_SOURCE}, "
    rf"|{_SOURCE} (?:also )?(?:state|say|mention|explain|note|indicate|suggest|emphasi[sz]e)s? that )",
    re.I,
)
_COURTESY = re.compile(
    r"(?:(?:i\Wm )?sorry|sure|certainly|of course|hello|hi|thanks|thank you(?: for \w+)?|you['’]re welcome"
    r"|(?:great|good) question)\W*$"
    r"|(?:i )?hope (?:this|that) helps|(?:please )?let me know|feel free to (?:ask|reach|contact|let)"
    r"|(?:i['’]m |i am )?happy to help"
    r"|if you have (?:any )?(?:other|more|further) questions",
    re.I,
)
_POINTING_AHEAD = re.compile(
    r"(?:^|[,;] )(?:(?:so|and|but|please|just|you can) )*(?:(?:note|keep in mind) that "
    r"|(?:here|below|the following|these are|there are (?:several|a few|some)|follow|note|keep|consider"
    r"|do the|to|in order|based on|according to)\b[^,;]*)|^(?:for|if|regarding)\b[^,;]*(?=,)",
    re.I,
)
"""A clause of a lead-in that says only what comes next, as both do in "To pay, follow these steps:"."""
_LABEL = re.compile(
    r"^(?:(?:final|short|quick) )?(?:answer|summary|note|conclusion|tip|important|tl;dr|step \d+): ", re.I
)
_STATES = re.compile(r"\b(?:is|are|was|were|has|have|had|will|must|can|cannot|may|not|never)\b", re.I)
_LONGEST_LABEL = 3
"""In words that carry meaning, as in "Key things to know:"."""

FUNCTION_WORDS = frozenset(
    """a about above after again all also am an and any are as at be because been before being below between
    both but by can could did do does doing down during each few for from further had has have having he her
    here hers him his how however i if in into is it its itself just may me might more most must my no nor not
    of off on once only or other our out over own s same she should so some such t than that the their them
    then there these they this those through to too under until up very was we were what when where which
    while who whom why will with would yes you your""".split()  # noqa: SIM905
)


def sentences(text: str) -> list[str]:
    """The sentences of a plain text."""
    found = []
    for line in _WRAPPED.sub(" ", text).splitlines():
        line = " ".join(line.split())
        start = 0
        for gap in _BREAK.finditer(line):
            if not _ABBREVIATION.search(line[max(start, gap.start() - 10) : gap.start()]):
                found.append(line[start : gap.end()])
                start = gap.end()
        found.append(line[start:])
    return [piece for sentence in found for piece in _pieces(sentence.strip()) if _WORD.search(piece)]


def _pieces(sentence: str) -> list[str]:
    if len(sentence) <= _LONGEST:
        return [sentence]
    parts = len(sentence) // _LONGEST + 1
    return textwrap.wrap(sentence, min(len(sentence) // parts + _SLACK, _LONGEST))


def claims(answer: str) -> list[str]:
    """The sentences that state something: no heading, source, refusal, question or courtesy."""
    blocks = reader_blocks(answer)
    if declines("\n".join(block.text for block in blocks)):
        return []
    found = [(sentence, block.is_heading) for block in blocks for sentence in sentences(block.text)]
    stated = []
    for place, (sentence, is_heading) in enumerate(found, 1):
        claim = _ATTRIBUTION.sub("", _LABEL.sub("", sentence))
        if place < len(found) and (is_heading or claim.endswith(":")):
            claim = _claim_in_lead_in(claim, is_heading)
        if content_words(claim) and not (claim.endswith("?") or _COURTESY.match(claim) or declines(claim)):
            stated.append(claim)
    return stated


def _claim_in_lead_in(line: str, is_heading: bool) -> str:
    """What a heading, or a line that ends in a colon, states by itself. Empty if it is only a label."""
    if is_heading:
        return line if line.endswith((".", "!")) else ""
    rest = _POINTING_AHEAD.sub("", line).strip(" ,;:")
    has_figure = any(map(str.isdigit, rest)) and not rest.startswith("Step")
    is_claim = has_figure or _STATES.search(rest) or len(content_words(rest)) > _LONGEST_LABEL
    return f"{rest}." if is_claim else ""


def words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text))


def content_words(text: str) -> list[str]:
    """Words that carry meaning, cut to a stem so that "opens" matches "opened"."""
    return [_stem(word) for word in words(text.casefold()) if word not in FUNCTION_WORDS]


def _stem(word: str) -> str:
    if word[0].isdigit():
        return word.replace(",", "")
    for ending in ("ing", "ies", "ied", "ed", "es", "ly", "s", "e", "y"):
        if word.endswith(ending) and len(word) - len(ending) >= _SHORTEST_STEM:
            return word.removesuffix(ending)[:_STEM]
    return word[:_STEM]
