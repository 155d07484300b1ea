"""What a metric reads from a row, and the cases that are settled without computing anything."""

from typing import Any

from ragas_action.digest import digest
from ragas_action.metrics.kind import CONVERSATION, QUESTION, RESPONSE
from ragas_action.metrics.resolve import Metric
from ragas_action.result.rows import Cell
from ragas_action.rows import ANSWER_FIELDS, Answer, Message, Row
from ragas_action.scoring.backend import Inputs, Outcome


def needs_of(metric: Metric, row: Row) -> tuple[str, ...]:
    """A criterion or rubric judges the whole of a conversation, where other rows have one answer."""
    if isinstance(row.user_input, list) and metric.kind.also_reads:
        return tuple(CONVERSATION if field == RESPONSE else field for field in metric.kind.needs)
    return metric.kind.needs


def read_inputs(metric: Metric, row: Row) -> Inputs:
    """A metric that names no fields, such as a user's function, gets the whole row as JSON values."""
    if not (needs := needs_of(metric, row)):
        return row.model_dump(mode="json", include=Row.model_fields.keys() - {"line"}, exclude_none=True)
    inputs = {field: conversation(row) if field == CONVERSATION else getattr(row, field) for field in needs}
    for field in metric.kind.also_reads:
        if (value := getattr(row, field)) and not (field == QUESTION and CONVERSATION in needs):
            inputs[field] = value
    return inputs


def conversation(row: Row) -> list[Message]:
    opening = row.user_input or []
    messages = [Message(type="human", content=opening)] if isinstance(opening, str) else list(opening)
    if row.messages:
        return messages + row.messages
    if row.response or row.tool_calls:
        messages.append(Message(type="ai", content=row.response or "", tool_calls=row.tool_calls or None))
    return messages


def identify(scorer: str, inputs: Inputs) -> tuple[str, str]:
    """A cell's fingerprint and its basis."""
    golden = {field: value for field, value in inputs.items() if field not in Answer.model_fields}
    if CONVERSATION in golden:
        golden[CONVERSATION] = [
            message.content for message in golden[CONVERSATION] if message.type == "human"
        ]
    return digest(scorer, inputs), digest(golden, size=6)


def settled(metric: Metric, row: Row, inputs: Inputs, *, has_failed: bool) -> Outcome | None:
    """Not applicable where the golden row lacks something, and worst where the application's side does."""
    blank = [field for field in needs_of(metric, row) if _is_blank(field, inputs[field])]
    for field in blank:
        if field not in (*ANSWER_FIELDS, CONVERSATION):
            return Outcome(None, Cell(state="not_applicable", cause=f"The row has no {field}."))
    if has_failed:
        return Outcome(metric.worst, Cell(state="empty", cause="The application did not answer."))
    if blank:
        cause = "Nothing was retrieved." if blank[0].startswith("retrieved") else "The answer is empty."
        return Outcome(metric.worst, Cell(state="empty", cause=cause))
    return None


def _is_blank(field: str, value: Any) -> bool:
    if field == CONVERSATION:
        return not any(message.type == "ai" for message in value)
    if field == "reference_tool_calls":
        return value is None  # an empty list expects that no tool is called
    if isinstance(value, list):
        return not any(item.strip() for item in value)
    return not (value.strip() if isinstance(value, str) else value)
