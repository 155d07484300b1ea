"""Row checks: a column of the golden set says what the answer must or must not do. Each scores 1 or 0."""

from collections.abc import Callable
from itertools import takewhile
from typing import Any

import regex

from ragas_action.metrics.kind import CONVERSATION, REFERENCE, RESPONSE, Kind, Score, metric
from ragas_action.metrics.reading import reader_text
from ragas_action.metrics.words import contains, normalized
from ragas_action.rows import Message
from ragas_action.text import line, listing

_MARK = regex.compile(r"[^\p{L}\p{M}\p{N}\s]")
_SMALL_NUMBER = regex.compile(r"\d{1,3}")
"""In the Markdown, it may only number a citation or a list's item."""


@metric("must_contain", CONVERSATION, also_reads=(RESPONSE,), check=True, revision=1)
def must_contain(must_contain: list[str], **row: Any) -> float | Score:
    answer = _answer(**row)
    return _check(must_contain, "lacks", fails=lambda text: not says(answer, text))


@metric("must_not_contain", CONVERSATION, also_reads=(RESPONSE,), check=True, revision=1)
def must_not_contain(must_not_contain: list[str], **row: Any) -> float | Score:
    """The Markdown itself is searched too, since a text can leak in a link's address or in a citation."""
    answer = _answer(**row)

    def leaks(text: str) -> bool:
        if _SMALL_NUMBER.fullmatch(text):
            return says(answer, text)
        return bool(normalized(text)) and (says(answer, text) or contains(answer, text))

    return _check(must_not_contain, "contains", fails=leaks)


# It may take a model, so `scoring/refusals.py` scores it.
expect = Kind(
    "expect",
    needs=("expect", CONVERSATION),
    also_reads=(RESPONSE, REFERENCE),
    backend="functions",
    check=True,
    revision=1,
)


def says(answer: str, text: str) -> bool:
    """Whether a reader finds the text in the answer.

    A text with marks of its own, such as "[1]" or "fares.pdf", is also sought in the answer as written.
    """
    return contains(reader_text(answer), text) or bool(_MARK.search(text) and contains(answer, text))


def _answer(conversation: list[Message], response: str = "") -> str:
    """The response, or else what an agent said after the last question."""
    added = takewhile(lambda message: message.type != "human", reversed(conversation))
    return response or "\n".join([message.content for message in added if message.type == "ai"][::-1])


def _check(texts: list[str], verb: str, fails: Callable[[str], bool]) -> float | Score:
    """1, or else 0 with the texts that fail and their places in the list."""
    failed = tuple(place for place, text in enumerate(texts) if fails(text))
    quoted = [f'"{line(texts[place], 100)}"' for place in failed]
    return Score(0, f"The answer {verb} {listing(quoted)}.", failed) if failed else 1
