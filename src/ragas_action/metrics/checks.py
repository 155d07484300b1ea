"""Row checks: a column of the golden set says what the answer must or must not do. Each scores 1 or 0."""

from itertools import takewhile
from typing import Any

from ragas_action.metrics.kind import CONVERSATION, REFERENCE, RESPONSE, Score, metric
from ragas_action.metrics.refusal import declines, opens_by_declining
from ragas_action.metrics.words import normalized, words
from ragas_action.rows import Message
from ragas_action.text import line, listing


@metric("must_contain", CONVERSATION, also_reads=(RESPONSE,), check=True)
def must_contain(must_contain: list[str], **row: Any) -> float | Score:
    answer = normalized(_answer(**row))
    missing = [text for text in must_contain if normalized(text) not in answer]
    return Score(0, f"The answer lacks {_quoted(missing)}.") if missing else 1


@metric("must_not_contain", CONVERSATION, also_reads=(RESPONSE,), check=True)
def must_not_contain(must_not_contain: list[str], **row: Any) -> float | Score:
    answer = normalized(_answer(**row))
    found = [text for text in must_not_contain if (plain := normalized(text)) and plain in answer]
    return Score(0, f"The answer contains {_quoted(found)}.") if found else 1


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


def _quoted(texts: list[str]) -> str:
    return listing([f'"{line(text, 100)}"' for text in texts])
