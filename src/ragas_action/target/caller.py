"""Asks conversations of a target: each one's turns in order, several at once, and again after a failure."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import replace
from uuid import uuid4

from ragas_action.plumbing.retry import Backoff
from ragas_action.rows import Row
from ragas_action.target.base import Payload, Target
from ragas_action.target.conversation import Conversation, chat_messages, last_turn, payload_of, turns_of
from ragas_action.target.reply import CallFailed, Interrupted, Reply

Call = Callable[[Row, Payload], Awaitable[Reply]]
Deliver = Callable[[Conversation, list[Reply]], None]

_BACKOFF = Backoff(first=0.25, jitter=0)  # rows that failed together then share one start of a command
_MOST_LOST = 3
"""Once so many conversations have failed for good, the application is broken, and none is tried twice."""
_SKIPPED = "an earlier turn of its conversation got no answer"


class Caller:
    def __init__(self, target: Target, call: Call) -> None:
        self._target, self._call = target, call
        self.has_sent_history = False
        self._has_answered = False
        self._lost = 0
        self._fatal: CallFailed | None = None
        """What ended the process once too often. It is not started again for the rows that remain."""

    async def ask(self, conversations: Sequence[Conversation], deliver: Deliver) -> None:
        self._lost, self._fatal = 0, None

        async def work(queue: Iterator[Conversation]) -> None:
            for conversation in queue:
                deliver(conversation, await self._replies(conversation))

        queue = iter(conversations)
        at_once = min(self._target.concurrency or len(conversations), len(conversations))
        try:
            async with asyncio.TaskGroup() as workers:
                for _ in range(at_once):
                    workers.create_task(work(queue))
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None

    async def _replies(self, conversation: Conversation) -> list[Reply]:
        """A reply for each turn. A retry starts at the first turn, as the application may remember them."""
        failures = 0
        while True:
            replies: list[Reply] = []
            if not (failed := self._fatal or await self._attempt(conversation, replies)):
                self._has_answered = True
                return replies
            if not isinstance(failed, Interrupted):
                failures += 1
                if not self._deserves_another(failed, failures):
                    break
            # The rows of a process that ended keep their order, so one that ends every process is soon known.
            await asyncio.sleep(0 if failed.ended_process else _BACKOFF.pause(failures))
        self._lost += 1
        if failed.ended_process:
            self._fatal = failed
        row, *later = conversation[len(replies) :]
        replies.append(Reply(row.id, None, failure=failed.failure, output=failed.output))
        return replies + [Reply(turn.id, None, failure=_SKIPPED) for turn in later]

    async def _attempt(self, conversation: Conversation, replies: list[Reply]) -> CallFailed | None:
        """Add each turn's reply to `replies`, until one fails. Returns that failure."""
        # A later row's own history repeats the turns before it, with answers that are not the application's.
        history, conversation_id = conversation[0].history or [], None
        for row in conversation:
            payload = payload_of(row)
            if history or row.conversation_id:
                conversation_id = conversation_id or str(uuid4())
                payload |= {"history": chat_messages(history), "conversation_id": conversation_id}
            try:
                await self._target.start()
                if self._fatal:  # another row found that out meanwhile
                    return self._fatal
                reply = await self._call(row, payload)
            except CallFailed as failed:
                return failed.with_traceback(None)
            answer = reply.answer
            assert answer
            if history:
                self.has_sent_history = True
                answer = answer.replace(sent_history=history)
            replies.append(replace(reply, answer=answer))
            history = [*history, *turns_of(row.user_input), *last_turn(answer)]
        return None

    def _deserves_another(self, failed: CallFailed, failures: int) -> bool:
        is_dead = self._fatal or self._lost >= _MOST_LOST
        never_answers = failed.timed_out and not self._has_answered
        return failures < failed.attempts and not (is_dead or never_answers)
