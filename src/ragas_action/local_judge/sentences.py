"""Splits English text into sentences and words, and picks out the sentences that claim something."""

import re
import textwrap
import unicodedata

from ragas_action.metrics.refusal import declines

_LONGEST = 500
"""Characters. A longer sentence, such as a table on one line, is read in pieces."""

_BREAK = re.compile(r"""(?<=[.!?])["'”’)*]{0,3}(?:\[\d{1,3}\]){0,5}\s+(?=["'“‘(*`]{0,3} ?[A-Z0-9])""")
_ABBREVIATION = re.compile(
    r"\b(?:[A-Z]|[ap]\.m|e\.g|i\.e|Mrs?|Ms|Dr|Prof|St|Mt|Jr|Sr|Inc|Ltd|Co|Corp|No|vs?|approx|Fig|Gen|Rev|Lt"
    r"|Jan|Feb|Aug|Sept?|Oct|Nov|Dec)\.$"
)
_WRAPPED = re.compile(r"(?<=[a-z,]) ?\r?\n(?=[a-z])")
_MARKER = re.compile(r"^(?:[-*+•>]|#{1,6}|\d{1,2}[.)])\s+")
_LINK = re.compile(r"!?\[([^\[\]]{0,300})\]\([^()\s]{0,500}\)")
_MARKUP = re.compile(
    r"\*\*|__|```\w*| ?\[(?:\^|doc ?|source:? ?)?\d{1,3}(?:, ?\d{1,3})*\]|【[^【】]{0,80}】", re.I
)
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

FUNCTION_WORDS = frozenset(
    """a about above after again all also am an and any are as at be because been before being below between
    both but by can could did do does doing down during each few for from further had has have having he her
    here hers him his how however i if in into is it its itself just may me might more most must my no nor not
    of off on once only or other our out over own s same she should so some such t than that the their them
    then there these they this those through to too under until up very was we were what when where which
    while who whom why will with would yes you your""".split()  # noqa: SIM905
)


def sentences(text: str) -> list[str]:
    """All of the text, less its Markdown and citation marks."""
    found = []
    for line in _WRAPPED.sub(" ", text).splitlines():
        line = _MARKER.sub("", " ".join(line.split()))
        line = _LINK.sub(r"\1", line)
        start = 0
        for gap in _BREAK.finditer(line):
            if not _ABBREVIATION.search(line[max(start, gap.start() - 10) : gap.start()]):
                found.append(line[start : gap.end()])
                start = gap.end()
        found.append(line[start:])
    plain = (_MARKUP.sub("", sentence).strip() for sentence in found)
    return [piece for sentence in plain for piece in _pieces(sentence) if _WORD.search(piece)]


def _pieces(sentence: str) -> list[str]:
    if len(sentence) <= _LONGEST:
        return [sentence]
    parts = len(sentence) // _LONGEST + 1
    return textwrap.wrap(sentence, min(len(sentence) // parts + 30, _LONGEST))


def claims(text: str) -> list[str]:
    """The sentences that state something: no refusal, question, courtesy or lead-in to what follows."""
    if declines(text):
        return []
    stated = [_ATTRIBUTION.sub("", sentence) for sentence in sentences(text) if not declines(sentence)]
    stated = [claim for claim in stated if content_words(claim) and not _COURTESY.match(claim)]
    return [
        claim
        for place, claim in enumerate(stated, 1)
        if not claim.endswith("?") and not (place < len(stated) and _is_lead_in(claim))
    ]


def _is_lead_in(sentence: str) -> bool:
    """One with a figure, such as "Returns are free for 90 days on these terms:", is a claim as well."""
    has_figure = any(map(str.isdigit, sentence)) and not sentence.startswith("Here")
    return sentence.endswith(":") and not has_figure


def words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text))


def content_words(text: str) -> list[str]:
    """Words that carry meaning, cut to a stem so that "opens" matches "opened"."""
    return [_stem(word) for word in words(text.casefold()) if word not in FUNCTION_WORDS]


def _stem(word: str) -> str:
    if word[0].isdigit():
        return word.replace(",", "")
    for ending in ("ing", "ies", "ied", "ed", "es", "ly", "s", "e", "y"):
        if word.endswith(ending) and len(word) - len(ending) >= 3:
            return word.removesuffix(ending)[:6]
    return word[:6]
