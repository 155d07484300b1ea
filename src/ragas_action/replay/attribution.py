"""Works out which row a model call was made for. The application is not changed, so a call does not say."""

import asyncio
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice

from ragas_action.replay.recordings import ModelCall
from ragas_action.replay.request import ModelRequest
from ragas_action.rows import Answer

_WINDOW = 256
"""A command is sent all its rows at once. Only so many can be at work, and only those are searched for."""
_SECONDS_TO_END = 1
_QUERY_TIMES, _QUERY_EXTRA = 4, 500
"""A query for embeddings may hold a few rewordings of its question, and so many characters of instruction."""
_FEWEST_WORDS = 8
"""A shorter answer may be the application's own wording of a label or a number that its model gave."""
_FEWEST_QUOTED = 3
"""An answer that holds a whole reply of so many words came from it, whatever was added around it."""


@dataclass(eq=False)
class OpenRow:
    question: str
    calls: list[ModelCall] = field(default_factory=list)


class Attribution:
    """A call belongs to the open row whose question it holds. The rest are shared out, to keep totals."""

    def __init__(self) -> None:
        self._waiting: dict[OpenRow, None] = {}
        """Open rows with no call yet, the oldest first."""
        self._at_work: dict[OpenRow, None] = {}
        self._unmatched: list[ModelCall] = []
        self._in_flight: list[ModelCall] = []
        self._most_at_once = 1

    def open(self, question: str) -> OpenRow:
        row = OpenRow(_folded(question))
        self._waiting[row] = None
        return row

    def assign(self, call: ModelCall) -> bool:
        """Give the call to a row. Returns False if it is part of the application's start-up instead."""
        self._in_flight = [*(other for other in self._in_flight if not other.ended.is_set()), call]
        self._most_at_once = max(self._most_at_once, len(self._in_flight))
        if row := self._asker(call.request):
            self._waiting.pop(row, None)
            self._at_work[row] = None
            row.calls.append(call)
            return True
        # Before any row has made a call, embeddings that hold no question are those of an index.
        if self._at_work or self._unmatched or (self._waiting and not call.request.is_embedding):
            self._unmatched.append(call)
            return True
        return False

    async def close(self, row: OpenRow) -> list[ModelCall]:
        """The row's own calls, and its share of those that held no question."""
        rivals = len(self._waiting) + len(self._at_work)
        self._waiting.pop(row, None)
        self._at_work.pop(row, None)
        # The last row takes all that is left. Any other takes the latest of the calls that have ended.
        ended = [call for call in self._unmatched if rivals == 1 or call.ended.is_set()]
        sharers = min(rivals, self._most_at_once)
        share = ended[-math.ceil(len(ended) / sharers) :]
        taken = set(share)
        self._unmatched = [call for call in self._unmatched if call not in taken]
        calls = row.calls + share
        # An SDK returns at a stream's last event, a moment before the proxy has seen its end.
        if running := [asyncio.create_task(call.ended.wait()) for call in calls if not call.ended.is_set()]:
            await asyncio.wait(running, timeout=_SECONDS_TO_END)
        return calls

    def _asker(self, request: ModelRequest) -> OpenRow | None:
        text = _folded(request.text)
        rows = [*islice(reversed(self._at_work), _WINDOW), *islice(self._waiting, _WINDOW)]
        if request.is_embedding:  # a batch of documents may hold a question too
            rows = [row for row in rows if len(text) < _QUERY_TIMES * len(row.question) + _QUERY_EXTRA]

        def likelihood(row: OpenRow) -> tuple[bool, int, int, int]:
            """Prefer the question that comes last, since history and passages may hold other rows'."""
            is_idle = all(call.ended.is_set() for call in row.calls)
            return is_idle, text.rfind(row.question) + len(row.question), len(row.question), -len(row.calls)

        return max(
            (row for row in rows if row.question and row.question in text), key=likelihood, default=None
        )


def account_for(calls: Sequence[ModelCall], answer: Answer) -> bool:
    """Whether these can be all the model calls behind an answer, and none went round the proxy.

    They cannot if none of them writes text, or if most of the answer's words are in none of them.
    """
    if not (answer.response or answer.messages or answer.tool_calls):  # a retriever
        return bool(calls)
    writing = [call for call in calls if call.request.kind == "generation"]
    text = answer.response or ""
    words = _words(text)
    if not writing or len(words) < _FEWEST_WORDS:
        return bool(writing)
    replies = [call.response.text.strip() for call in writing if call.response]
    if any(len(_words(reply)) >= _FEWEST_QUOTED and reply in text for reply in replies):
        return True
    seen = _words(" ".join([*replies, *(call.request.text for call in writing if call.response)]))
    return len(words & seen) >= len(words) / 2


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


def _folded(text: str) -> str:
    return " ".join(text.lower().split())
