"""Finds out whether one process gives independent samples of a row.

An application that caches its answers, or draws its randomness at start-up, repeats itself inside a process
and so looks deterministic. The run's second process is the control: answers that differ from the first
process's, and then never vary inside the second, give such an application away.
"""

from collections.abc import Awaitable, Callable, Sequence

from ragas_action.plumbing.digest import digest
from ragas_action.rows import Row
from ragas_action.target.conversation import Conversation
from ragas_action.target.reply import Reply

Probe = Callable[[Sequence[Conversation]], Awaitable[list[tuple[Conversation, list[Reply]]]]]
"""Asks conversations of the running process, only to compare their answers."""

_PARTS = (("response", "tool_calls", "messages"), ("retrieved_contexts", "retrieved_context_ids"))
"""Compared apart, since a model's wording may vary while a cache repeats the retrieval."""
_ENOUGH_DIFFERENCES = 2
"""Rows whose answers differ between the processes. A single one may be a rare slip."""
_CONTROL_BATCHES = (2, 4, 8, 16)
_EXPECTED_VARIATIONS = 7
"""Rows are repeated until a noisy application would vary this often. It shows none 1 time in 1,000."""
_MOST_REPEATS = 400


def key_of(row: Row) -> str:
    """Identifies a row. The id is not enough, since a row that a change removed may share it."""
    return digest(row.id, row.user_input)


class Control:
    def __init__(self) -> None:
        self._first: dict[str, list[str]] = {}
        """The parts of each row's answer in the first process."""
        self._uncompared: dict[str, Conversation] = {}
        self._batches = list(_CONTROL_BATCHES)
        self._differing: list[dict[str, Conversation]] = [{} for _ in _PARTS]
        self._varies: set[int] = set()
        """The parts that have varied inside one process."""
        self.must_restart = False

    def note_first(self, conversation: Conversation, replies: list[Reply]) -> None:
        if all(reply.answer for reply in replies):
            self._uncompared[key_of(conversation[0])] = conversation
            self._first |= {
                key_of(row): _parts(reply) for row, reply in zip(conversation, replies, strict=True)
            }

    def note_later(self, conversation: Conversation, replies: list[Reply]) -> None:
        key = key_of(conversation[0])
        self._uncompared.pop(key, None)
        for row, reply in zip(conversation, replies, strict=True):
            if reply.answer and (first := self._first.get(key_of(row))):
                for differing, before, after in zip(self._differing, first, _parts(reply), strict=True):
                    if before != after:
                        differing[key] = conversation

    async def decide(self, probe: Probe) -> None:
        """Set `must_restart`, before a row is asked of the second process a second time."""
        while self._batches and self._uncompared and not (self._varies or self._suspects()):
            await probe(_by_key(self._uncompared)[: self._batches.pop(0)])
        for part in self._suspects():
            if not self.must_restart and part not in self._varies:
                await self._repeat(part, probe)
                self.must_restart = part not in self._varies

    def _suspects(self) -> list[int]:
        return [
            part for part, differing in enumerate(self._differing) if len(differing) >= _ENOUGH_DIFFERENCES
        ]

    async def _repeat(self, part: int, probe: Probe) -> None:
        """Ask a few of the differing rows again and again, until this part of an answer varies."""
        differing = _by_key(self._differing[part])
        wanted = min(_EXPECTED_VARIATIONS * len(self._first) / len(differing), _MOST_REPEATS)
        rows = differing[:_ENOUGH_DIFFERENCES]
        # Only these answers are compared with each other, since a small cache may have dropped earlier ones.
        seen: dict[str, list[str]] = {}
        asked = 0
        while asked <= wanted and part not in self._varies:
            batch = rows * min(max(asked // len(rows), 1), 32)
            for conversation, replies in await probe(batch):
                for row, reply in zip(conversation, replies, strict=True):
                    if reply.answer:
                        parts = zip(seen.setdefault(key_of(row), _parts(reply)), _parts(reply), strict=True)
                        self._varies |= {number for number, (a, b) in enumerate(parts) if a != b}
            asked += len(batch)


def _by_key(conversations: dict[str, Conversation]) -> list[Conversation]:
    """The conversations in a fixed order, so that a second run asks the same rows and replay can answer."""
    return [conversations[key] for key in sorted(conversations)]


def _parts(reply: Reply) -> list[str]:
    return [digest(*(getattr(reply.answer, field) for field in fields)) for fields in _PARTS]
