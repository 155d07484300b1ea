"""What the application is sent. A row that is part of no conversation is a conversation of one turn."""

from collections import Counter
from collections.abc import Sequence
from uuid import uuid4

from ragas_action.dataset import sendable_columns
from ragas_action.rows import Answer, Message, Row
from ragas_action.target.base import Payload

Conversation = list[Row]
_ROLES = {"human": "user", "ai": "assistant", "tool": "tool"}


def conversations_in(rows: Sequence[Row]) -> list[Conversation]:
    """A row that is named several times is in as many conversations: one for each sample."""
    mentions: Counter[str] = Counter()
    found: dict[tuple[str | None, str | None, int], Conversation] = {}
    for row in rows:
        mentions[row.id] += 1
        alone = None if row.conversation_id else row.id
        found.setdefault((row.conversation_id, alone, mentions[row.id]), []).append(row)
    return list(found.values())


class Transcript:
    """One sample of a conversation, as far as it has come."""

    def __init__(self, conversation: Conversation) -> None:
        first = conversation[0]
        # A later row's own history repeats the turns before it, with answers that are not the application's.
        self.history = list(first.history or ())
        self._id = str(uuid4()) if first.conversation_id or first.history else None

    def payload(self, row: Row) -> Payload:
        """The row with nothing that gives the answer away."""
        payload = dict(sendable_columns(row))
        payload |= row.model_dump(include={"id", "user_input", "tags", "group"}, exclude_none=True)
        if self._id:
            payload |= {"history": chat_messages(self.history), "conversation_id": self._id}
        return payload

    def add(self, row: Row, answer: Answer) -> None:
        question = row.user_input or []
        turns = [Message(type="human", content=question)] if isinstance(question, str) else list(question)
        if answer.response is not None:
            turns.append(Message(type="ai", content=answer.response))
        else:
            turns += [turn for turn in answer.messages or () if turn.type == "ai"][-1:]
        self.history = [*self.history, *turns]


def chat_messages(turns: Sequence[Message]) -> list[dict[str, str]]:
    return [{"role": _ROLES[turn.type], "content": turn.content} for turn in turns]
