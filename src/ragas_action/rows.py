"""A row of the golden set, under ragas's field names."""

from typing import Any, Literal, Self

from pydantic import Field

from ragas_action.plumbing.model import Record


class ToolCall(Record):
    name: str
    args: dict[str, Any] | None = {}
    """None only in an expected call that names the tool alone: any arguments will do."""


class Message(Record):
    type: Literal["human", "ai", "tool"]
    content: str
    tool_calls: list[ToolCall] | None = None


class TokenUsage(Record):
    input_tokens: int = 0
    output_tokens: int = 0


class Answer(Record):
    """What the application produced. None means not given; an empty value was given, and is empty."""

    response: str | None = None
    retrieved_contexts: list[str] | None = None
    retrieved_context_ids: list[str] | None = None
    tool_calls: list[ToolCall] | None = None
    messages: list[Message] | None = None
    """The turns that an agent added after `user_input`."""
    usage: TokenUsage | None = None
    cost: float | None = None
    """US dollars that the application spent on this row."""
    answer_extra: dict[str, Any] | None = None
    """All else that the application returned, as JSON values."""
    sent_history: list[Message] | None = None
    """The earlier turns as the application was sent them, with its own answers."""

    @property
    def has_output(self) -> bool:
        """Whether it gives any field that a built-in metric reads, even an empty one."""
        return any(getattr(self, field) is not None for field in ANSWER_FIELDS)


class Row(Answer):
    id: str
    line: int | None = None
    """Where the row starts in a text file, from 1. None for other sources."""
    user_input: str | list[Message] | None = None
    reference: str | None = None
    other_references: list[str] | None = None
    """Further answers that are as right as `reference`."""
    reference_contexts: list[str] | None = None
    reference_context_ids: list[str] | None = None
    reference_context_grades: dict[str, int | float] | None = None
    """How relevant each of `reference_context_ids` is. None where each has the grade 1."""
    reference_tool_calls: list[ToolCall] | None = None
    reference_topics: list[str] | None = None
    rubrics: dict[str, str] | None = None
    must_contain: list[str] | None = None
    must_not_contain: list[str] | None = None
    expect: Literal["refusal", "answer"] | None = None
    history: list[Message] | None = None
    """Earlier turns that the dataset itself gives."""
    conversation_id: str | None = None
    """Rows that share it are the turns of one conversation, in the dataset's order."""
    tags: list[str] = Field(default_factory=list)
    group: str | None = None
    critical: bool = False
    extra: dict[str, Any] = Field(default_factory=dict)
    """The columns that are none of the above, as JSON values."""

    def answered(self, answer: Answer) -> Self:
        """This row with every field of its own answer replaced."""
        return self.model_copy(update={field: getattr(answer, field) for field in Answer.model_fields})


def last_question(row: Row) -> str:
    """The question, or the user's last turn where `user_input` is a list of messages."""
    if isinstance(row.user_input, str):
        return row.user_input
    return next((turn.content for turn in reversed(row.user_input or ()) if turn.type == "human"), "")


ANSWER_FIELDS = ("response", "retrieved_contexts", "retrieved_context_ids", "tool_calls", "messages")
"""The fields of an answer that the built-in metrics read."""
EXPECTATIONS = (
    "reference",
    "reference_contexts",
    "reference_context_ids",
    "reference_context_grades",
    "reference_tool_calls",
    "reference_topics",
    "rubrics",
    "must_contain",
    "must_not_contain",
    "expect",
)
"""The golden fields that say what a right answer is."""
