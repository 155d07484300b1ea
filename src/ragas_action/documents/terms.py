"""Text as sentences of terms: the words that carry its facts, without layout, markup or small words."""

import re
from functools import lru_cache
from itertools import chain

import regex

from ragas_action.metrics.words import normalized, spaced

Terms = tuple[str, ...]

NOT = "not"
WORD = regex.compile(r"https?://[^\s)>\]]*[\w/]|\d+(?:[.,:]\d+)+|\w+(?:['’]\w+)?|\p{Sc}|%")
"""An address, a figure, a word or a unit's sign."""

_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!e\.g\.|i\.e\.)\s+|(?<=[。！？])"
    r"|\n\s*\n|\n(?=[ \t]*(?:[-*+] |\d+[.)] |[#|]|```))"
)
# Where a link within the site leads is layout: it changes when a page moves.
_LOCAL_LINK = re.compile(r"\]\((?!https?:)[^)]*\)")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_NEGATION = re.compile(r"no|not|never|cannot|\w+n't")
_SMALL_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a an the this that these those it its they them their there here you your we our i my
        am is are was were be been being do does did has have had will would can could may might
        and or but so as if then than of to in on at by for from with into about
        what which who whom when where why how yes
        also just simply very really currently now please actually""",
    )
)
_NUMBER_WORDS = re.findall(
    r"\w+",
    """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety""",
)
_FIGURES = dict(zip(_NUMBER_WORDS, map(str, [*range(20), *range(20, 100, 10)]), strict=True))


def sentences(text: str) -> list[str]:
    """The sentences, list items, table rows and blocks of code. Where lines are wrapped plays no part."""
    return [sentence for part in _SENTENCE_END.split(text) if (sentence := part.strip())]


def terms(text: str) -> Terms:
    """For example ("dogs", "not", "allowed", "7", "days") of "Dogs aren't **allowed** for seven days"."""
    return tuple(chain.from_iterable(map(_terms_of_piece, text.split())))


@lru_cache(maxsize=1 << 18)
def _terms_of_piece(piece: str) -> Terms:
    """Most pieces between two spaces occur many times, so the cache does most of the work."""
    plain = _THOUSANDS.sub("", _LOCAL_LINK.sub(" ", spaced(normalized(piece))))
    found = []
    for word in WORD.findall(plain):
        term = NOT if _NEGATION.fullmatch(word) else word.partition("'")[0].strip("_")
        if term and term not in _SMALL_WORDS:
            found.append(_FIGURES.get(term, term))
    return tuple(found)


def literal_terms(text: str) -> set[str]:
    """The terms that no other word can stand for: figures, names and code."""
    code = re.findall(r"`([^`]+)`", text)
    names = re.findall(r"(?<=[\w,] )[A-Z]\w+", " ".join(text.split()))
    return {term for term in terms(text) if not term.isalpha()} | set(terms(" ".join(code + names)))
