"""Gathers texts into batches, and has an endpoint embed each text once."""

import asyncio
from base64 import b64decode
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from ragas_action.cache import Store
from ragas_action.judge.connection import Connection
from ragas_action.judge.errors import Fault, Rejected, Unscored
from ragas_action.judge.sdks.transport import EMBEDDINGS, Body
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
        """While `more_is_coming`, a batch waits until it is full.

        The first does not, so errors show early.
        """
        self._model = model
        self._identity = identity
        self._store = store
        self._more_is_coming = more_is_coming
        self._wanted: dict[str, asyncio.Future[bytes]] = {}
        self._batch: list[str] = []
        self._characters = 0
        self._has_sent = False
        self._timer: asyncio.TimerHandle | None = None
        self._sending: set[asyncio.Task[None]] = set()

    async def embed(self, text: str) -> bytes:
        if text not in self._wanted:
            if stored := self._store.get(vector_key(self._identity, text)):
                return stored
            self._wanted[text] = asyncio.get_running_loop().create_future()
            self._add(text)
        return await self._wanted[text]

    def _add(self, text: str) -> None:
        self._batch.append(text)
        self._characters += len(text)
        if len(self._batch) >= self._model.batch_size or self._characters > _BATCH_CHARACTERS:
            self._flush()
        elif not self._timer:
            self._linger()

    def _linger(self) -> None:
        self._timer = asyncio.get_running_loop().call_later(_LINGER, self._flush_unless_more_is_coming)

    def _flush_unless_more_is_coming(self) -> None:
        if self._has_sent and self._more_is_coming():
            self._linger()
        else:
            self._flush()

    def _flush(self) -> None:
        if self._timer:
            self._timer.cancel()
        task = asyncio.create_task(self._send(self._batch))
        self._sending.add(task)
        task.add_done_callback(self._sending.discard)
        self._batch, self._characters, self._timer, self._has_sent = [], 0, None, True

    async def _send(self, texts: list[str]) -> None:
        try:
            vectors = await self._model.vectors(texts)
            for text, vector in zip(texts, vectors, strict=True):
                if isinstance(vector, bytes):
                    self._store.put(vector_key(self._identity, text), vector)
        except Exception as error:  # handed on to every cell that waits for this batch
            vectors = [error] * len(texts)
        for text, vector in zip(texts, vectors, strict=True):
            waiting = self._wanted.pop(text)
            if waiting.done():
                continue
            if isinstance(vector, bytes):
                waiting.set_result(vector)
            else:
                waiting.set_exception(vector)


class RemoteEmbeddings:
    def __init__(self, connection: Connection, meter: Meter) -> None:
        self.batch_size = 1 if connection.endpoint.facts.cloud else 128  # Titan and Gemini take one text
        self._connection = connection
        self._meter = meter
        self._format = {"encoding_format": "base64"}

    async def vectors(self, texts: list[str]) -> list[bytes | Exception]:
        """A batch that is turned away is halved until it is taken, or the text at fault stands alone."""
        if len(texts) > self.batch_size:
            return await self._in_halves(texts)
        try:
            return [*await self._request(texts)]
        except Rejected as rejected:
            if len(texts) == 1:
                return [self._connection.give_up(rejected.fault)]
            if rejected.fault.kind == "rejected":
                self.batch_size = min(self.batch_size, (len(texts) + 1) // 2)
        except Unscored as unscored:
            return [unscored] * len(texts)
        return await self._in_halves(texts)

    async def _in_halves(self, texts: list[str]) -> list[bytes | Exception]:
        middle = (len(texts) + 1) // 2
        if len(texts) > self.batch_size * 2 or not self._connection.health.has_succeeded:
            return await self.vectors(texts[:middle]) + await self.vectors(texts[middle:])
        first, second = await asyncio.gather(self.vectors(texts[:middle]), self.vectors(texts[middle:]))
        return first + second

    def _without_base64(self, fault: Fault, body: Body) -> bool:
        if is_blamed := "encoding_format" in body and "encoding" in fault.message.lower():
            self._format = {}
        return is_blamed

    async def _request(self, texts: list[str]) -> list[bytes]:
        model = self._connection.endpoint.model
        reply = await self._connection.post(
            EMBEDDINGS,
            lambda: {"model": model, "input": texts, **self._format},
            expect="data",
            amend=self._without_base64,
        )
        self._meter.count(self._connection.endpoint, tokens_used(reply, sum(map(len, texts))))
        try:
            vectors = _in_order(reply["data"], len(texts))
        except (AttributeError, KeyError, TypeError, ValueError):
            raise self._connection.give_up(
                Fault("transient", "it did not give one vector for each text")
            ) from None
        self._connection.health.delivered()
        return vectors


def _in_order(items: list[Any], count: int) -> list[bytes]:
    # Gemini leaves out an index of zero, and some servers leave out all of them.
    by_index = dict(enumerate(items))
    if any(item.get("index") for item in items):
        by_index = {item.get("index") or 0: item for item in items}
    written = [by_index[index]["embedding"] for index in range(count)]
    matrix = np.array(
        [np.frombuffer(b64decode(one), "<f4") if isinstance(one, str) else one for one in written], "<f4"
    )
    if (
        len(items) != count
        or matrix.ndim != 2
        or not np.isfinite(matrix).all()
        or not matrix.any(axis=1).all()
    ):
        raise ValueError
    return [row.tobytes() for row in matrix]
