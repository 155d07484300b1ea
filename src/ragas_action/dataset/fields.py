"""Which parser reads each field, and what a blank cell means in it."""

from collections.abc import Callable
from typing import Any

from ragas_action.dataset import cells, conversations
from ragas_action.dataset.table import is_blank
from ragas_action.rows import ANSWER_FIELDS

_PARSERS: dict[str, Callable[[Any, cells.CellContext], Any]] = {
    "id": cells.label,
    "user_input": conversations.user_input,
    "response": cells.response,
    "retrieved_contexts": cells.passages,
    "retrieved_context_ids": cells.labels,
    "tool_calls": conversations.tool_calls,
    "messages": conversations.messages,
    "usage": cells.usage,
    "cost": cells.amount,
    "answer_extra": cells.members,
    "reference": cells.references,
    "other_references": cells.phrases,
    "reference_contexts": cells.passages,
    "reference_context_ids": cells.graded_ids,
    "reference_tool_calls": conversations.expected_calls,
    "reference_topics": cells.labels,
    "rubrics": cells.rubrics,
    "must_contain": cells.phrases,
    "must_not_contain": cells.phrases,
    "expect": cells.expectation,
    "history": conversations.history,
    "conversation_id": cells.label,
    "tags": cells.labels,
    "group": cells.label,
    "critical": cells.flag,
}


def parse_field(field: str, value: Any, context: cells.CellContext) -> Any:
    """The field's value. A blank answer is an empty one, and a blank golden cell is None."""
    if is_blank(value):
        return ("" if field == "response" else []) if field in ANSWER_FIELDS else None
    parsed = _PARSERS[field](value, context)
    # An empty list of expected calls is a real expectation: that no tool is called.
    if field in ANSWER_FIELDS or field in ("reference_tool_calls", "cost"):
        return parsed
    if field == "reference_contexts":
        parsed = [passage for passage in parsed if not is_blank(passage)]
    return None if is_blank(parsed) else parsed or None
