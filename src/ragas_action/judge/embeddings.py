"""Gathers texts into batches, and has an endpoint embed each text once."""

import asyncio
from base64 import b64decode
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from ragas_action.cache import Store
from ragas_action.judge.connection import Connection
from ragas_action.judge.errors import Fault
from ragas_action.judge.sdks.transport import EMBEDDINGS
from ragas_action.judge.usage import Meter, tokens_used
from ragas_action.plumbing.digest import digest

_LINGER = 0.02
"""Seconds for which a batch waits for more texts."""
_BATCH_CHARACTERS = 200_000


class EmbeddingModel(Protocol):
    batch_size: int

    async def vectors(self, texts: list[str]) -> list[bytes | Exception]:
        """One vector for each text, in order, or the exception for a text that cannot be embedded."""


def vector_key(identity: str, text: str) -> str:
    return digest(identity, text)


class Embedder:
    def __init__(
        self, model: EmbeddingModel, identity: str, store: Store, more_is_coming: Callable[[], bool]
    ) -> None:
        """While `more_is_coming`, a batch waits until it is full. Not the first, so errors show early."""
        self._model, self._identity, self._store = model, identity, store
        self._more_is_coming = more_is_coming
        self._has_sent = False
        self._open_batch: list[str] = []
        """The texts that a further one may join."""
        self._batches: dict[str, asyncio.Task[dict[str, bytes | Exception]]] = {}
        """For each text that is under way, the task that sends its batch."""

    async def embed(self, text: str) -> bytes:
        if text not in self._batches:
            if stored := self._store.get(vector_key(self._identity, text)):
                return stored
            self._add(text)
        vector = (await asyncio.shield(self._batches[text]))[text]
        if isinstance(vector, Exception):
            raise vector
        return vector

    def _add(self, text: str) -> None:
        batch = self._open_batch
        self._batches[text] = self._batches[batch[0]] if batch else asyncio.create_task(self._send(batch))
        batch.append(text)
        if len(batch) >= self._model.batch_size or sum(map(len, batch)) > _BATCH_CHARACTERS:
            self._open_batch = []

    async def _send(self, batch: list[str]) -> dict[str, bytes | Exception]:
        """Wait for the batch to fill, then embed and cache its texts."""
        while batch is self._open_batch:
            await asyncio.sleep(_LINGER)
            if batch is self._open_batch and not (self._has_sent and self._more_is_coming()):
                self._open_batch = []
        self._has_sent = True
        vectors = dict(zip(batch, await self._model.vectors(batch), strict=True))
        for text, vector in vectors.items():
            if isinstance(vector, bytes):
                self._store.put(vector_key(self._identity, text), vector)
            del self._batches[text]
        return vectors


class RemoteEmbeddings:
    def __init__(self, connection: Connection, meter: Meter) -> None:
        self.batch_size = 1 if connection.endpoint.facts.cloud else 128  # Titan and Gemini take one text
        self._connection, self._meter = connection, meter
        self._format = {"encoding_format": "base64"}

    async def vectors(self, texts: list[str]) -> list[bytes | Exception]:
        """A batch that is turned away is halved until it is taken, or the text at fault stands alone."""
        half = (len(texts) + 1) // 2
        if len(texts) <= self.batch_size:
            try:
                return [*await self._connection.run(lambda: self._request(texts))]
            except Fault as fault:
                if len(texts) == 1 or fault.kind not in ("rejected", "filtered", "too_long"):
                    return [self._connection.give_up(fault)] * len(texts)
                if fault.kind == "rejected":
                    self.batch_size = min(self.batch_size, half)
        return await self.vectors(texts[:half]) + await self.vectors(texts[half:])

    async def _request(self, texts: list[str]) -> list[bytes]:
        endpoint = self._connection.endpoint
        body = {"model": endpoint.model, "input": texts, **self._format}
        try:
            reply = await self._connection.send(EMBEDDINGS, body, expect="data")
        except Fault as fault:
            if fault.kind == "rejected" and "encoding_format" in body and "encoding" in fault.message.lower():
                self._format = {}
                return await self._request(texts)
            raise
        self._meter.count(endpoint, tokens_used(reply, sum(map(len, texts))))
        try:
            return _in_order(reply["data"], len(texts))
        except (AttributeError, KeyError, TypeError, ValueError):
            raise Fault("malformed", "it did not give one vector for each text") from None


def _in_order(items: list[Any], count: int) -> list[bytes]:
    """The vectors in the order of their texts. Raises unless each text has one that can be compared."""
    # Gemini leaves out an index of zero, and some servers leave out all of them.
    by_index = dict(enumerate(items))
    if any(item.get("index") for item in items):
        by_index = {item.get("index") or 0: item for item in items}
    written = [by_index[index]["embedding"] for index in range(count)]
    matrix = np.array(
        [np.frombuffer(b64decode(one), "<f4") if isinstance(one, str) else one for one in written], "<f4"
    )
    is_comparable = matrix.ndim == 2 and np.isfinite(matrix).all() and matrix.any(axis=1).all()
    if len(items) != count or not is_comparable:
        raise ValueError
    return [row.tobytes() for row in matrix]
