"""Row checks: a column of the golden set says what the answer must or must not do. Each scores 1 or 0."""

from collections.abc import Callable
from itertools import takewhile
from typing import Any

from ragas_action.metrics.kind import CONVERSATION, REFERENCE, RESPONSE, Score, metric
from ragas_action.metrics.refusal import declines, opens_by_declining
from ragas_action.metrics.words import normalized, words
from ragas_action.rows import Message
from ragas_action.text import line, listing


@metric("must_contain", CONVERSATION, also_reads=(RESPONSE,), check=True, revision=1)
def must_contain(must_contain: list[str], **row: Any) -> float | Score:
    answer = normalized(_answer(**row))
    return _check(must_contain, "lacks", fails=lambda text: normalized(text) not in answer)


@metric("must_not_contain", CONVERSATION, also_reads=(RESPONSE,), check=True, revision=1)
def must_not_contain(must_not_contain: list[str], **row: Any) -> float | Score:
    answer = normalized(_answer(**row))
    return _check(must_not_contain, "contains", fails=lambda text: "" != normalized(text) in answer)


@metric("expect", CONVERSATION, also_reads=(RESPONSE, REFERENCE), check=True)
def expect(expect: str, reference: str = "", **row: Any) -> float | Score:
    """An answer that equals the reference does what is expected, whatever its words."""
    answer = _answer(**row)
    if words(answer) == words(reference) != []:
        return 1
    if expect == "refusal":
        return 1 if opens_by_declining(answer) else Score(0, "The application answered, and should decline.")
    if not answer.strip():
        return Score(0, "The answer is empty.")
    return Score(0, "The application declined, and should answer.") if declines(answer) else 1


def _answer(conversation: list[Message], response: str = "") -> str:
    """The response, or else what an agent said after the last question."""
    added = takewhile(lambda message: message.type != "human", reversed(conversation))
    return response or "\n".join([message.content for message in added if message.type == "ai"][::-1])


def _check(texts: list[str], verb: str, fails: Callable[[str], bool]) -> float | Score:
    """1, or else 0 with the texts that fail and their places in the list."""
    failed = tuple(place for place, text in enumerate(texts) if fails(text))
    quoted = [f'"{line(texts[place], 100)}"' for place in failed]
    return Score(0, f"The answer {verb} {listing(quoted)}.", failed) if failed else 1
