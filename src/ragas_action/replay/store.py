"""Replies and requests in the cache. A cache that cannot be used only costs money, so nothing here raises."""

import json
import re
import zlib
from collections.abc import Iterator
from dataclasses import fields

from ragas_action.cache import Store
from ragas_action.errors import UserError
from ragas_action.plumbing.digest import digest
from ragas_action.replay.request import ModelRequest
from ragas_action.replay.response import ModelResponse

_FORMAT = 3
_LINE_END = re.compile(r"(?<=\\n|\},)")
"""In JSON, the end of a line of a text, or of an object in a list."""
_SHORTEST_PIECE = 1024
"""Characters. A shorter piece would cost more as an entry of the cache than sharing it saves."""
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
        """None if the cache has lost any piece of it."""
        pieces = [self.get(piece_id) for piece_id in self.get(key).decode().split()]
        return ModelRequest(*json.loads(b"".join(pieces))) if pieces and all(pieces) else None

    def put_request(self, request: ModelRequest) -> None:
        """Store it in pieces that requests share, since a conversation's turns repeat the earlier ones."""
        piece_ids = []
        for piece in _pieces_of(json.dumps([getattr(request, field.name) for field in fields(request)])):
            piece_id = digest(piece, size=8)
            piece_ids.append(piece_id)
            if piece_id not in self._pieces:
                self._pieces.add(piece_id)
                self.put(piece_id, piece.encode())
        self.put(request.key, " ".join(piece_ids).encode())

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


def _pieces_of(text: str) -> Iterator[str]:
    """Cut after lines that their own checksum picks, so that equal stretches of two texts are cut alike."""
    piece = ""
    for line in _LINE_END.split(text):
        piece += line
        if len(piece) >= _SHORTEST_PIECE and zlib.crc32(line.encode()) % _LINES_A_PIECE == 0:
            yield piece
            piece = ""
    if piece:
        yield piece
