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


def normalized(text: str) -> str:
    """Without differences of letter case, Unicode form, white space, or the style of quotes and dashes."""
    if text.isascii():
        return " ".join(text.lower().split())
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())
    return " ".join(_INVISIBLE.sub("", folded).translate(_PLAIN).split())


def words(text: str) -> list[str]:
    """The normalized words, without punctuation. In a script without spaces, each character is a word."""
    return _ASCII_WORD.findall(text.lower()) if text.isascii() else _WORD.findall(normalized(text))


def spaced(text: str) -> str:
    """The text with spaces around each character of a script that has none."""
    return _CHARACTER.sub(r" \g<0> ", unicodedata.normalize("NFC", text))
