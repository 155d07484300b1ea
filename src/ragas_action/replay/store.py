"""Replies and requests in the cache. A cache that cannot be used only costs money, so nothing here raises."""

import json
import zlib
from collections.abc import Iterator

from ragas_action.cache import Store
from ragas_action.errors import UserError
from ragas_action.plumbing.digest import digest
from ragas_action.replay.request import ModelRequest
from ragas_action.replay.response import ModelResponse

_FORMAT = 2
_LONGEST_UNCUT = 8192
_SHORTEST_PIECE = 256
"""Far longer than the id that stands for a piece, so that a list of pieces is shorter than its text."""
_LINES_A_PIECE = 8


class ReplayStore:
    def __init__(self, store: Store, name: str) -> None:
        """`name` keeps apart the runs that share a cache."""
        self.trouble = ""
        """Why the cache could not be used, after which every call is live."""
        self._store, self._prefix = store, f"{_FORMAT}/{name}"
        self._pieces: set[str] = set()

    def reply(self, reply_id: str) -> tuple[ModelResponse | None, list[str]]:
        """The reply if the cache has it, and the `key_sources` of the request that got it."""
        if not (entry := self.get(reply_id)):
            return None, []
        head, _, content = entry.partition(b"\n")
        facts, key_sources = json.loads(head)
        return ModelResponse(content, **facts), key_sources

    def put_reply(self, reply_id: str, request: ModelRequest, response: ModelResponse) -> None:
        facts = {name: value for name, value in vars(response).items() if name != "content"}
        self.put(reply_id, json.dumps([facts, request.key_sources]).encode() + b"\n" + response.content)

    def request(self, key: str) -> ModelRequest | None:
        try:
            return ModelRequest(*json.loads(self._text(self.get(key).decode()).replace("\n", "")))
        except LookupError:
            return None

    def put_request(self, request: ModelRequest) -> None:
        """Store it in pieces that requests share, since a conversation's turns repeat the earlier ones."""
        fields = [request.address, request.headers, request.model, request.kind, request.body]
        text = json.dumps([*fields, request.key_sources], separators=(",\n", ":"))
        # JSON has no line break of its own, so those that are added here can all be taken out again.
        self.put(request.key, self._put_text(text.replace("\\n", "\\n\n")).encode())

    def get(self, key: str) -> bytes:
        try:
            entry = None if self.trouble else self._store.get(f"{self._prefix}/{key}")
        except UserError as error:
            self.trouble, entry = error.what, None
        return zlib.decompress(entry) if entry else b""

    def put(self, key: str, value: bytes) -> None:
        try:
            if not self.trouble:
                self._store.put(f"{self._prefix}/{key}", zlib.compress(value, 1))
        except UserError as error:
            self.trouble = error.what

    def _put_text(self, text: str) -> str:
        """Store a text under its digest: as it is after `=`, or as the list of its pieces after `+`."""
        text_id = digest(text, size=8)
        if text_id not in self._pieces:
            self._pieces.add(text_id)
            pieces = list(_pieces_of(text)) if len(text) > _LONGEST_UNCUT else [text]
            if len(pieces) == 1:
                entry = f"={text}"
            else:
                entry = "+" + self._put_text("\n".join(map(self._put_text, pieces)))
            self.put(text_id, entry.encode())
        return text_id

    def _text(self, text_id: str) -> str:
        """The text that `_put_text` stored. Raises a LookupError if the cache has lost a piece."""
        entry = self.get(text_id).decode()
        if entry[0] == "=":
            return entry[1:]
        return "".join(map(self._text, self._text(entry[1:]).split()))


def _pieces_of(text: str) -> Iterator[str]:
    """Cut after lines that their own checksum picks, so that equal stretches of two texts are cut alike."""
    start = end = 0
    for line in text.splitlines(keepends=True):
        end += len(line)
        is_picked = end - start >= _SHORTEST_PIECE and zlib.crc32(line.encode()) % _LINES_A_PIECE == 0
        if is_picked or end == len(text):
            yield text[start:end]
            start = end
