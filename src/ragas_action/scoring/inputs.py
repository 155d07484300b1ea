"""What a metric reads from a row, and the cases that are settled without computing anything."""

from typing import Any

from ragas_action.metrics.kind import CONVERSATION, QUESTION, REFERENCE, RESPONSE
from ragas_action.metrics.reading import without_thinking
from ragas_action.metrics.resolve import Metric
from ragas_action.plumbing.digest import digest
from ragas_action.result.rows import Cell
from ragas_action.rows import ANSWER_FIELDS, Answer, Message, Row
from ragas_action.scoring.backend import Inputs, Outcome
from ragas_action.scoring.setup import Setup

HISTORY = "history"
_OTHER_REFERENCES = "other_references"
_OF_THE_APPLICATION = frozenset(Answer.model_fields)
_WHOLE_ROW = set(Row.model_fields) - {"line"}
NO_ANSWER = Cell(state="empty", cause="The application did not answer.")
EMPTY_ANSWER = Cell(state="empty", cause="The answer is empty.")


def needs_of(metric: Metric, row: Row) -> tuple[str, ...]:
    """The fields that the row must have. A criterion or rubric reads a recorded conversation whole."""
    needs = metric.kind.needs_in(row)
    if isinstance(row.user_input, list) and metric.kind.also_reads:
        return tuple(CONVERSATION if field == RESPONSE else field for field in needs)
    return needs


def read_inputs(metric: Metric, row: Row) -> Inputs:
    """The fields that the metric reads. One that names none, as a user's function, gets the whole row."""
    kind = metric.kind
    if not kind.needs:
        return row.model_dump(mode="json", include=_WHOLE_ROW, exclude_none=True)
    row = thinking_removed(row)
    needs = kind.needs if kind.either else needs_of(metric, row)
    row = row if CONVERSATION in needs else last_turn(row)
    inputs = {field: conversation(row) if field == CONVERSATION else getattr(row, field) for field in needs}
    for field in kind.also_reads:
        if (value := getattr(row, field)) and not (field == QUESTION and CONVERSATION in needs):
            inputs[field] = value
    if row.other_references and REFERENCE in inputs:
        inputs[_OTHER_REFERENCES] = row.other_references
    history = row.sent_history or row.history
    if history and kind.judge and (QUESTION in inputs or CONVERSATION in inputs):
        inputs[HISTORY] = history
    return inputs


def thinking_removed(row: Row) -> Row:
    """The row without the `<think>` blocks in what the application said."""
    changes: dict[str, object] = {}
    if row.response and (response := without_thinking(row.response)) != row.response:
        changes["response"] = response
    for field in ("user_input", "messages", "sent_history"):
        if isinstance(turns := getattr(row, field), list):
            changes[field] = [
                turn.replace(content=without_thinking(turn.content)) if turn.type == "ai" else turn
                for turn in turns
            ]
    return row.replace(**changes) if changes else row


def for_each_reference(metric: Metric, inputs: Inputs) -> list[Inputs]:
    """The inputs once for each right answer. A user's function gets them all at once."""
    if _OTHER_REFERENCES not in inputs or not metric.kind.needs:
        return [inputs]
    shared = dict(inputs)
    references = [shared[REFERENCE], *shared.pop(_OTHER_REFERENCES)]
    return [shared | {REFERENCE: reference} for reference in references]


def conversation(row: Row) -> list[Message]:
    opening = row.user_input or []
    messages = [Message(type="human", content=opening)] if isinstance(opening, str) else list(opening)
    if row.messages:
        return messages + row.messages
    if row.response or row.tool_calls:
        messages.append(Message(type="ai", content=row.response or "", tool_calls=row.tool_calls or None))
    return messages


def last_turn(row: Row) -> Row:
    """A conversation as its last question and the answer to that, with the turns before as its history."""
    if not isinstance(row.user_input, list):
        return row
    turns = row.user_input
    place = max((place for place, turn in enumerate(turns) if turn.type == "human"), default=None)
    if place is None:
        return row.replace(user_input=None)
    said = [turn.content for turn in [*turns[place:], *(row.messages or ())] if turn.type == "ai"]
    response = said[-1] if said and row.response is None else row.response
    history = [*(row.sent_history or row.history or ()), *turns[:place]]
    return row.replace(user_input=turns[place].content, response=response, history=history, sent_history=None)


def as_asked(rows: list[Row], setup: Setup) -> list[Row]:
    """The rows to send. Where metrics score only last turns, a conversation becomes its last turn."""
    target = setup.project.config.target
    kinds = [metric.kind for metric in setup.metrics.values() if not metric.kind.check]
    scores_questions = any(QUESTION in kind.needs for kind in kinds)
    reads_turns = any(CONVERSATION in kind.needs or kind.also_reads for kind in kinds)
    if not target or target.kind == "file" or not scores_questions or reads_turns:
        return rows
    return [last_turn(row) for row in rows]


def human_turns(messages: list[Message]) -> list[str]:
    return [message.content for message in messages if message.type == "human"]


def identify(scorer: str, inputs: Inputs) -> tuple[str, str]:
    """A cell's fingerprint, which covers all its inputs, and its basis, which covers the golden ones."""
    golden = {field: value for field, value in inputs.items() if field not in _OF_THE_APPLICATION}
    for field in (CONVERSATION, HISTORY, QUESTION):
        if isinstance(golden.get(field), list):
            golden[field] = human_turns([Message.model_validate(message) for message in golden[field]])
    return digest(scorer, inputs), digest(golden, size=6)


def settled(metric: Metric, row: Row, inputs: Inputs, *, has_failed: bool) -> Outcome | None:
    """The outcome if an input is blank, or else None.

    A blank golden field makes the metric not applicable. A blank answer or retrieval gets the worst score.
    """
    blank = [field for field in needs_of(metric, row) if _is_blank(field, inputs[field])]
    if "reference_tool_calls" in inputs and row.tool_calls is not None:  # calling no tool is an answer
        blank = [field for field in blank if field != CONVERSATION]
    for field in blank:
        if field not in (*ANSWER_FIELDS, CONVERSATION):
            return Outcome(None, Cell(state="not_applicable", cause=f"The row has no {field}."))
    if has_failed:
        return _unanswered(metric, inputs, NO_ANSWER)
    if blank and blank[0].startswith("retrieved"):
        return Outcome(metric.worst, Cell(state="empty", cause="Nothing was retrieved."))
    return _unanswered(metric, inputs, EMPTY_ANSWER) if blank else None


def _unanswered(metric: Metric, inputs: Inputs, cell: Cell) -> Outcome:
    """The worst score. A check with a list of texts fails on all of them."""
    if metric.kind.check and isinstance(texts := inputs[metric.kind.name], list):
        cell = cell.replace(failed=list(range(len(texts))))
    return Outcome(metric.worst, cell)


def _is_blank(field: str, value: Any) -> bool:
    if field == CONVERSATION:
        return not any(message.type == "ai" for message in value)
    if field == "reference_tool_calls":
        return value is None  # an empty list expects that no tool is called
    if isinstance(value, list):
        return not any(item.strip() for item in value)
    return not (value.strip() if isinstance(value, str) else value)
