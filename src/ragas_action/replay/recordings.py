"""Recorded replies, and the rules by which a request gets one or goes live."""

import heapq
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import Enum, auto

from ragas_action.cache import Store
from ragas_action.errors import UserError
from ragas_action.replay.request import ModelRequest
from ragas_action.replay.response import ModelResponse

_FORMAT = 1


class Mode(Enum):
    RECORD = auto()
    """Every call is live, and its reply becomes the baseline's."""
    REPLAY = auto()
    REPLAY_AND_KEEP = auto()
    """Outside CI: a reply that the baseline lacks is kept apart, so that the next run there is free."""
    LIVE = auto()


@dataclass
class Lookup:
    """One request on its way through the recordings."""

    request: ModelRequest
    occurrence: int
    """How many equal requests came before it. Each has a reply of its own, as a sampled vote needs."""
    response: ModelResponse | None = None
    """Set if it is replayed."""
    from_baseline: bool = False

    @property
    def slot(self) -> str:
        return f"{self.request.key}.{self.occurrence}"


class Recordings:
    def __init__(self, store: Store, name: str) -> None:
        """`name` keeps apart the runs that share a cache."""
        self.mode = Mode.LIVE
        self.trouble = ""
        """Why the cache could not be used, after which every call is live."""
        self._store, self._prefix = store, f"{_FORMAT}/{name}"
        self._occurrences: Counter[str] = Counter()
        self._released: defaultdict[str, list[int]] = defaultdict(list)
        self._in_this_run: dict[str, str] = {}
        """The section of each slot that this run has read or written."""

    def look_up(self, request: ModelRequest, *, for_a_row: bool) -> Lookup:
        lookup = Lookup(request, self._next_occurrence(request))
        if self.mode in (Mode.REPLAY, Mode.REPLAY_AND_KEEP):
            sections = ["baseline"]
            if self.mode is Mode.REPLAY_AND_KEEP or request.is_embedding:
                sections.append("other")
        elif request.is_embedding and not for_a_row and lookup.slot in self._in_this_run:
            sections = [self._in_this_run[lookup.slot]]  # an index, built again by the next process
        else:
            sections = []
        for section in sections:
            if entry := self._get(section, lookup.slot):
                head, _, content = entry.partition(b"\n")
                facts = json.loads(head)
                lookup.response = ModelResponse.parse(request, facts["type"], content, facts["seconds"])
                lookup.from_baseline = section == "baseline"
                self._in_this_run[lookup.slot] = section
                break
        return lookup

    def keep(self, lookup: Lookup, response: ModelResponse) -> None:
        """Enter the whole, successful reply to a request that went live."""
        if self.mode is Mode.RECORD:
            section = "baseline"
            if not (lookup.request.is_embedding and len(lookup.request.text) > 10_000):
                self._put("outline", lookup.request.key, json.dumps(lookup.request.outline()).encode())
        elif self.mode is Mode.REPLAY_AND_KEEP or lookup.request.is_embedding:
            section = "other"
        else:
            return
        facts = {"type": response.content_type, "seconds": response.seconds}
        self._put(section, lookup.slot, json.dumps(facts).encode() + b"\n" + response.content)
        self._in_this_run[lookup.slot] = section

    def release(self, lookup: Lookup) -> None:
        """A call that failed is no occurrence: the SDK's next attempt takes its place."""
        if not lookup.request.is_embedding:
            heapq.heappush(self._released[lookup.request.key], lookup.occurrence)

    def replace_rows(self, slots: Mapping[str, Iterable[str]]) -> None:
        """Record which calls each row made, and forget the replies that it got on an earlier baseline."""
        for row, made in slots.items():
            for slot in self.slots_of(row):
                if self._in_this_run.get(slot) != "baseline":
                    self._put("baseline", slot, b"")
            self._put("row", row, " ".join(made).encode())

    def slots_of(self, row: str) -> list[str]:
        return self._get("row", row).decode().split()

    def unrepeated_requests(self, row: str) -> list[dict[str, str]]:
        """The outline of each request that a row made on the baseline, and that this run has not made."""
        slots = [slot for slot in self.slots_of(row) if self._in_this_run.get(slot) != "baseline"]
        outlines = [self._get("outline", slot.partition(".")[0]) for slot in slots]
        return [json.loads(outline) for outline in outlines if outline]

    def _next_occurrence(self, request: ModelRequest) -> int:
        if request.is_embedding:  # which is not sampled
            return 0
        if self._released.get(request.key):
            return heapq.heappop(self._released[request.key])
        self._occurrences[request.key] += 1
        return self._occurrences[request.key] - 1

    def _get(self, section: str, key: str) -> bytes:
        try:
            return b"" if self.trouble else self._store.get(f"{self._prefix}/{section}/{key}") or b""
        except UserError as error:
            self.trouble = error.what
            return b""

    def _put(self, section: str, key: str, value: bytes) -> None:
        try:
            if not self.trouble:
                self._store.put(f"{self._prefix}/{section}/{key}", value)
        except UserError as error:
            self.trouble = error.what
