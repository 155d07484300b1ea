"""The rules by which a request gets a recorded reply or goes live.

A reply's id is `RUN/SLOT`: the run that recorded it, and the request with its number among equal ones.
A result lists the ids that its rows were scored on, and only those that the baseline lists are replayed as
the baseline's. So a run that failed, or that was never stored, cannot change what a baseline replays.
"""

import asyncio
import math
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import count

from ragas_action.replay.request import ModelRequest
from ragas_action.replay.response import ModelResponse
from ragas_action.replay.store import ReplayStore

_DAY = 86_400_000_000
"""In microseconds, since a run is named by the microsecond at which it started."""
_MAX_AGE = 28 * _DAY
"""A merge renews an older reply. The cache drops its request after 30 idle days."""
_RENEWED_SHARE, _FEWEST_RENEWED = 0.03, 3
"""The rows that a merge asks live though they are unchanged, so that a drifting model shows."""
_OWN = "0"
"""The run in the ids of the replies that no baseline lists. A merge finds them too old.

They are a change's own, for its later pushes, and any run's embeddings, for its second process.
"""
_LONGEST_KEPT_INPUT = 10_000
"""Characters. A longer request for embeddings is a batch of documents, which no report compares."""


class Mode(Enum):
    CHANGE = auto()
    """A pull request, or a run outside CI: the baseline's replies, then its own, and live for the rest."""
    MERGE = auto()
    """The baseline's replies, but for a few rows in rotation. New replies are recorded."""
    RECORD = auto()
    """Every call is live, and is recorded."""
    LIVE = auto()


@dataclass(eq=False)
class ModelCall:
    """One request of the application, and what became of it."""

    request: ModelRequest
    series: str = ""
    """The request's key, marked if it is a re-run, which must never get a first sample's reply.

    Empty if the call can never be replayed.
    """
    number: int = 0
    """How many equal requests came before it. Each has a reply of its own, as a sampled vote needs."""
    recorded: ModelResponse | None = None
    """Set if it is replayed."""
    from_baseline: bool = False
    reply_id: str = ""
    """Set once its reply is known to be in the cache."""
    response: ModelResponse | None = None
    """What the application got. None if the call failed."""
    ended: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def slot(self) -> str:
        return f"{self.series}.{self.number}"


class Recordings:
    def __init__(
        self, store: ReplayStore, mode: Mode, baseline: Mapping[str, str], *, checks_keys: bool = True
    ) -> None:
        """`baseline` is its `replay.recordings`.

        With `checks_keys`, a request whose API key is missing, or comes from elsewhere, goes live.
        """
        self.mode, self.is_rerun = mode, False
        self._store, self._checks_keys = store, checks_keys
        self._run = time.time_ns() // 1000
        self._rows = {row: ids.split() for row, ids in baseline.items()}
        self._listed = " ".join(baseline.values()).split()
        self._replayable: defaultdict[str, list[str]] = defaultdict(list)
        """The baseline's replies for each slot. Shards may each have recorded one."""
        for reply_id in self._listed:
            if mode is Mode.CHANGE or (mode is Mode.MERGE and self._age(reply_id) < _MAX_AGE):
                self._replayable[_slot(reply_id)].append(reply_id)
        self._taken: defaultdict[str, set[int]] = defaultdict(set)
        """The numbers that the calls of each series hold."""
        self._index: dict[str, str] = {}
        """The embeddings that this run has paid for, by slot. Its next process builds the same index."""
        self._repeated: set[str] = set()

    def renew_some(self, rows: Sequence[str], among: int) -> None:
        """On a merge, let the `rows` with the oldest replies go live. `among` is the size of the batch."""
        if self.mode is not Mode.MERGE:
            return
        recorded = [row for row in rows if self._rows.get(row)]
        recorded.sort(key=lambda row: (-max(map(self._age, self._rows[row])), row))
        for row in recorded[: max(_FEWEST_RENEWED, math.ceil(_RENEWED_SHARE * among))]:
            for reply_id in self._rows[row]:
                self._replayable.pop(_slot(reply_id), None)

    def look_up(self, call: ModelCall, *, for_a_row: bool) -> None:
        """Give the call its place among equal ones, and the recorded reply for that place if there is one."""
        call.series = call.request.key
        if not call.request.is_embedding:  # which is not sampled
            if self.is_rerun:
                call.series += ".again"
            taken = self._taken[call.series]
            call.number = next(number for number in count() if number not in taken)
            taken.add(call.number)
        of_baseline = self._replayable.get(call.slot, [])
        candidates = list(of_baseline)
        if self.mode is Mode.CHANGE:
            candidates.append(f"{_OWN}/{call.slot}")
        elif not for_a_row and call.slot in self._index:
            candidates.append(self._index[call.slot])
        for reply_id in candidates:
            response, key_sources = self._store.reply(reply_id)
            if response and (not self._checks_keys or set(key_sources) & set(call.request.key_sources)):
                call.recorded, call.reply_id, call.from_baseline = response, reply_id, reply_id in of_baseline
                self._repeated.add(reply_id)
                return

    def keep(self, call: ModelCall, response: ModelResponse) -> None:
        """Store the whole, successful reply to a live call, if this run or a later one may need it."""
        request = call.request
        if self.mode in (Mode.MERGE, Mode.RECORD) and not self.is_rerun:
            run = str(self._run)
            if not (request.is_embedding and len(request.text) > _LONGEST_KEPT_INPUT):
                self._store.put_request(request)
        elif self.mode is Mode.CHANGE or request.is_embedding:
            run = _OWN
        else:
            return
        call.reply_id = f"{run}/{call.slot}"
        self._store.put_reply(call.reply_id, request, response)
        if request.is_embedding:
            self._index[call.slot] = call.reply_id

    def release(self, call: ModelCall) -> None:
        """Give back the number of a call that failed, so that the SDK's next attempt takes it."""
        self._taken[call.series].discard(call.number)

    def drop_old_indexes(self, index: Sequence[str]) -> None:
        """Free the room of start-up calls that no baseline needs: each live run embeds all documents anew.

        `index` has this run's. Those of the last day stay, since another job may yet store their result.
        """
        needed = {*index, *self._listed}
        known = {*self._store.get("indexes").decode().split(), *index}
        old = {reply_id for reply_id in known - needed if self._age(reply_id) > _DAY}
        for reply_id in old:
            self._store.put(reply_id, b"")
        self._store.put("indexes", " ".join(known - old).encode())

    def baseline_calls(self, row: str) -> list[tuple[ModelRequest, ModelResponse]]:
        """The calls that a row made on the baseline, as far as the cache still has them."""
        calls = [(self._request(each), self._store.reply(each)[0]) for each in self._rows.get(row, ())]
        return [(request, response) for request, response in calls if request and response]

    def unrepeated_requests(self, row: str) -> list[ModelRequest] | None:
        """The requests that a row made on the baseline and this run has not; None if they are not known."""
        if row not in self._rows:
            return None
        requests = [self._request(reply_id) for reply_id in self._rows[row] if reply_id not in self._repeated]
        return None if None in requests else list(filter(None, requests))

    def _request(self, reply_id: str) -> ModelRequest | None:
        return self._store.request(_slot(reply_id).partition(".")[0])

    def _age(self, reply_id: str) -> int:
        run = reply_id.partition("/")[0]
        return self._run - (int(run) if run.isdecimal() else 0)


def _slot(reply_id: str) -> str:
    return reply_id.partition("/")[2]
