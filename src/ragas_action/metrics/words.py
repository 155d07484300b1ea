"""Text as the judge-free metrics compare it, in any script."""

import re
import unicodedata

import regex

# Chinese, Japanese, and the scripts of South-East Asia put no spaces between words.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Yi}\p{Line_Break=SA}ー]"
_CHARACTER = regex.compile(rf"{_UNSPACED}\p{{M}}*")
_WORD = regex.compile(rf"{_UNSPACED}\p{{M}}*|[[\p{{L}}\p{{N}}\p{{M}}]--{_UNSPACED}]+", regex.V1)
_ASCII_WORD = re.compile(r"[a-z0-9]+")
_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}|(?<=i)\u0307")
_PLAIN = str.maketrans("‘’ʼ“”„‐‑–—−ı", "'''\"\"\"-----i")
_IN_THOUSANDS = regex.compile(r"(?<![\d.,])\d{1,3}(?:[, ']\d{3}(?!\d))+")
_NUMBER_STARTS = r"(?<!\d[.,:]?|(?:^|[ (])[-.])"
"""Not after a digit, a decimal mark or a minus sign."""
_NUMBER_ENDS = r"(?:[.,:]00?)?(?![.,:]?\d)"
"""Only zeros may follow, as in 50.00 and 10:00."""


def normalized(text: str) -> str:
    """Without differences of letter case, Unicode form, white space, or the style of quotes and dashes."""
    if text.isascii():
        return " ".join(text.lower().split())
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())
    return " ".join(_INVISIBLE.sub("", folded).translate(_PLAIN).split())


def contains(text: str, part: str) -> bool:
    """Whether `part` is in the text, both normalized. A number matches only that whole number."""
    text, part = (_IN_THOUSANDS.sub(_digits, normalized(each)) for each in (text, part))
    if part not in text:
        return False
    before = _NUMBER_STARTS if part[:1].isdigit() else ""
    after = _NUMBER_ENDS if part[-1:].isdigit() else ""
    return not (before or after) or bool(regex.search(before + regex.escape(part) + after, text))


def _digits(number: regex.Match[str]) -> str:
    return "".join(filter(str.isdigit, number[0]))


def words(text: str) -> list[str]:
    """The normalized words, without punctuation. In a script without spaces, each character is a word."""
    return _ASCII_WORD.findall(text.lower()) if text.isascii() else _WORD.findall(normalized(text))


def spaced(text: str) -> str:
    """The text with spaces around each character of a script that has none."""
    return _CHARACTER.sub(r" \g<0> ", unicodedata.normalize("NFC", text))
