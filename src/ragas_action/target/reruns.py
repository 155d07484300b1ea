"""Gets independent samples of a row from an application that is kept running, with few restarts.

An application that caches its answers, or draws its randomness at start-up, repeats itself inside a process
and so looks deterministic. One process gives the first samples, and a second the re-runs. Answers that
differ from the first process's, and then never vary inside the second, give such an application away.
"""

from collections.abc import Sequence
from operator import attrgetter

from ragas_action.plumbing.digest import digest
from ragas_action.target.base import Target
from ragas_action.target.caller import Caller, Deliver
from ragas_action.target.conversation import Conversation, key_of
from ragas_action.target.reply import Reply

Part = tuple[str, ...]
_PARTS: tuple[Part, ...] = (
    ("response", "tool_calls", "messages"),
    ("retrieved_contexts", "retrieved_context_ids"),
)
"""Compared apart, since a model's wording may vary while a cache repeats the retrieval."""
_ENOUGH_DIFFERENCES = 2
"""Rows whose answers differ between the processes. A single one may be a rare slip."""
_CONTROL_BATCHES = (2, 4, 8, 16)
"""The other rows that are asked of the second process, until enough of them differ."""
_EXPECTED_VARIATIONS = 7
"""Rows are repeated until a noisy application would vary this often. It shows none 1 time in 1,000."""
_MOST_REPEATS, _MOST_REPEATS_AT_ONCE = 400, 32

Digests = dict[str, dict[Part, str]]
"""For each row that got an answer, the digest of each of its parts."""


class Reruns:
    def __init__(self, target: Target, caller: Caller) -> None:
        self.must_restart = False
        """Whether the application repeats itself, and so is started again for each sample."""
        self._target, self._caller = target, caller
        self._is_first_process = True
        self._first: Digests = {}
        self._uncompared: dict[str, Conversation] = {}
        self._asked: set[str] = set()
        """The conversations that the running process has answered, unless it is the first."""
        self._batches = list(_CONTROL_BATCHES)
        self._differing: dict[Part, dict[str, Conversation]] = {part: {} for part in _PARTS}
        self._varies: set[Part] = set()
        """The parts that have varied inside one process."""

    async def ask(self, conversations: Sequence[Conversation], deliver: Deliver | None = None) -> None:
        """Ask the running process, and note how its answers compare with the first one's."""

        def note(conversation: Conversation, replies: list[Reply]) -> None:
            self._note(conversation, replies)
            if deliver:
                deliver(conversation, replies)

        await self._caller.ask(conversations, note)

    async def ask_again(self, conversations: Sequence[Conversation], deliver: Deliver) -> None:
        """Deliver a sample for each entry that is independent of all the samples before it."""
        if self._is_first_process:
            await self._restart()
        # One sample of each conversation that this process has not seen is independent in any case.
        repeated = await self._ask_unseen(conversations, deliver)
        if repeated and not self.must_restart:
            self.must_restart = await self._repeats_itself()
        while repeated and self.must_restart:
            await self._restart()
            repeated = await self._ask_unseen(repeated, deliver)
        await self.ask(repeated, deliver)

    async def _restart(self) -> None:
        await self._target.stop()
        self._is_first_process = False
        self._asked.clear()

    async def _ask_unseen(self, wanted: Sequence[Conversation], deliver: Deliver) -> list[Conversation]:
        """Ask once for each conversation that this process has not answered. Returns the other entries."""
        unseen: dict[str, Conversation] = {}
        repeated = []
        for conversation in wanted:
            key = key_of(conversation[0])
            if key in self._asked or key in unseen:
                repeated.append(conversation)
            else:
                unseen[key] = conversation
        await self.ask(list(unseen.values()), deliver)
        return repeated

    def _note(self, conversation: Conversation, replies: list[Reply]) -> None:
        key, answers = key_of(conversation[0]), _digests(conversation, replies)
        if not self._is_first_process:
            self._asked.add(key)
            self._uncompared.pop(key, None)
            for part in _differing_parts(self._first, answers):
                self._differing[part][key] = conversation
        elif len(answers) == len(conversation):
            self._uncompared[key] = conversation
            self._first |= answers

    async def _repeats_itself(self) -> bool:
        """Whether a part of the answers differs between the processes, and never inside this one."""
        while self._batches and self._uncompared and not (self._varies or self._suspects()):
            await self.ask(_by_key(self._uncompared)[: self._batches.pop(0)])
        for part in self._suspects():
            await self._repeat_until_it_varies(part)
            if part not in self._varies:
                return True
        return False

    def _suspects(self) -> list[Part]:
        return [part for part in _PARTS if len(self._differing[part]) >= _ENOUGH_DIFFERENCES]

    async def _repeat_until_it_varies(self, part: Part) -> None:
        """Ask a few of the differing rows again and again, in batches that double."""
        differing = _by_key(self._differing[part])
        wanted = min(_EXPECTED_VARIATIONS * len(self._first) / len(differing), _MOST_REPEATS)
        rows = differing[:_ENOUGH_DIFFERENCES]
        # Only these answers are compared with each other, since a small cache may have dropped earlier ones.
        seen: Digests = {}

        def compare(conversation: Conversation, replies: list[Reply]) -> None:
            answers = _digests(conversation, replies)
            self._varies |= _differing_parts(seen, answers)
            seen.update(answers)

        repeats = 0
        while repeats * len(rows) <= wanted and part not in self._varies:
            more = min(max(repeats, 1), _MOST_REPEATS_AT_ONCE)
            await self.ask(rows * more, compare)
            repeats += more


def _digests(conversation: Conversation, replies: list[Reply]) -> Digests:
    digests: Digests = {}
    for row, reply in zip(conversation, replies, strict=True):
        if reply.answer:
            digests[key_of(row)] = {part: digest(attrgetter(*part)(reply.answer)) for part in _PARTS}
    return digests


def _differing_parts(before: Digests, after: Digests) -> set[Part]:
    shared = [row for row in after if row in before]
    return {part for part in _PARTS if any(before[row][part] != after[row][part] for row in shared)}


def _by_key(conversations: dict[str, Conversation]) -> list[Conversation]:
    """The conversations in a fixed order, so that a second run asks the same rows and replay can answer."""
    return [conversations[key] for key in sorted(conversations)]
