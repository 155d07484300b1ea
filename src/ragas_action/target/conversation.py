"""What the application is sent. A row that is part of no conversation is a conversation of one turn."""

from collections import Counter
from collections.abc import Sequence

from ragas_action.dataset import sendable_columns
from ragas_action.plumbing.digest import digest
from ragas_action.rows import Answer, Message, Row
from ragas_action.target.base import Payload

Conversation = list[Row]
_ROLES = {"human": "user", "ai": "assistant", "tool": "tool"}


def key_of(row: Row) -> str:
    """Identifies a row. The id is not enough, since a row that a change removed may share it."""
    return digest(row.id, row.user_input)


def conversations_in(rows: Sequence[Row]) -> list[Conversation]:
    """A row that is named several times is in as many conversations: one for each sample."""
    mentions: Counter[str] = Counter()
    found: dict[tuple[str | None, str | None, int], Conversation] = {}
    for row in rows:
        mentions[row.id] += 1
        alone = None if row.conversation_id else row.id
        found.setdefault((row.conversation_id, alone, mentions[row.id]), []).append(row)
    return list(found.values())


def payload_of(row: Row) -> Payload:
    """The row with nothing that gives the answer away."""
    own = row.model_dump(include={"id", "user_input", "tags", "group"}, exclude_none=True)
    return dict(sendable_columns(row)) | own


def turns_of(question: str | list[Message] | None) -> list[Message]:
    return [Message(type="human", content=question)] if isinstance(question, str) else list(question or ())


def last_turn(answer: Answer) -> list[Message]:
    """What the answer adds to the history: its response, or else an agent's last message, if any."""
    if answer.response is not None:
        return [Message(type="ai", content=answer.response)]
    return [turn for turn in answer.messages or () if turn.type == "ai"][-1:]


def chat_messages(turns: Sequence[Message]) -> list[dict[str, str]]:
    return [{"role": _ROLES[turn.type], "content": turn.content} for turn in turns]
