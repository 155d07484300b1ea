"""Knows the usual refusals by their phrases, which are in `refusal_phrases.toml`.

This is free, so every reference is searched. It misses many refusals, so a model or a judge reads answers.
"""

import tomllib
from functools import cache, lru_cache
from pathlib import Path

import regex

from ragas_action.metrics.words import normalized

_LONGEST = 1500
"""Characters. A longer text says more than a refusal does."""
_SENTENCE_END = regex.compile(r"(?<=[.!?;])\s+|[。।؟\n]|(?<=\P{ASCII})[!?]")
_NOT_INSIDE_A_WORD = r"(?!(?<=[a-z])[a-z])"
_NEW_PART = regex.compile(r"[.,!?;()。、،؟।]|(?=\d)|(?<=\bfind )")
"""Where an answer may begin inside a clause: at a mark, at a number, or with what was not found."""
_WORD = regex.compile(r"[\p{L}\p{N}]")


def declines(text: str) -> bool:
    """Whether the text declines, and adds nothing but apologies, reasons and advice on where to turn."""
    rest = _after_declining(text)
    return rest is not None and all(_is_aside(clause) for clause, _ in rest)


def opens_by_declining(text: str) -> bool:
    """A looser test: anything may follow the refusal, but for a turn such as "however" to an answer."""
    rest = _after_declining(text)
    return rest is not None and all(_is_aside(clause) for clause, has_turned in rest if has_turned)


def only_declines(text: str) -> bool:
    """A stricter test: every part of the text declines or apologizes, so it has no room for an answer."""
    parts = [part.strip() for clause in split_at_turns(text) for part in _NEW_PART.split(clause)]
    return declines(text) and all(_has(part, "refusal", "preamble") for part in parts if part)


def split_at_turns(text: str) -> list[str]:
    """The normalized clauses between words such as "but", which may lead from a refusal to an answer."""
    clauses = (clause.strip(" ,、，") for clause in _phrases("turn").split(normalized(text)))
    return [clause for clause in clauses if _WORD.search(clause)]


@lru_cache(maxsize=4096)
def _after_declining(text: str) -> list[tuple[str, bool]] | None:
    """The clauses after the one that declines, each with whether a turn came before it."""
    if len(text) > _LONGEST:
        return None
    rest: list[tuple[str, bool]] | None = None
    has_turned = False
    for sentence in _SENTENCE_END.split(text):
        for place, clause in enumerate(_phrases("turn").split(normalized(sentence))):
            clause = clause.strip(" ,.!?;:*_\"'()[]<>#-¿¡、،")
            has_turned |= rest is not None and place > 0
            if not _WORD.search(clause):
                continue
            if rest is not None:
                rest.append((clause, has_turned))
            elif _has(clause, "refusal") and not _has(clause, "idiom"):
                rest = []
            elif not _has(clause, "preamble"):
                return None
    return rest


def _is_aside(clause: str) -> bool:
    return _has(clause, "refusal", "aside", "preamble")


def _has(clause: str, *groups: str) -> bool:
    return any(_phrases(group).search(clause) for group in groups)


@cache
def _phrases(group: str) -> regex.Pattern[str]:
    table = tomllib.loads(Path(__file__).with_name("refusal_phrases.toml").read_text(encoding="utf-8"))
    return regex.compile(f"{_NOT_INSIDE_A_WORD}(?:{'|'.join(table[group])})")
