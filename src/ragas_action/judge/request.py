"""What is put to a judge, and what comes back."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeVar

from pydantic import BaseModel
from pydantic_core import from_json

from ragas_action.cache import Store
from ragas_action.plumbing.digest import digest

T = TypeVar("T")


@dataclass(frozen=True)
class JudgeRequest:
    prompt: str
    schema: type[BaseModel]
    check: Callable[[dict[str, Any]], None]
    """Raises BadReply for a reply that fits the schema but not the prompt."""
    samples: int = 1
    draw: int = 0
    """Requests that differ only in this are judged independently."""

    def keys(self, judge: str) -> list[str]:
        """Where the cache holds each sample."""
        stem = digest(judge, self.prompt, self.draw)
        return [f"{stem}.{sample}" for sample in range(self.samples)]


class JudgeReply(NamedTuple):
    data: dict[str, Any]
    calls: int
    """1, or 0 for a further sample of the same call."""
    tokens: int


def cached_replies(store: Store, keys: list[str]) -> dict[str, JudgeReply]:
    return {key: JudgeReply(*from_json(stored)) for key in keys if (stored := store.get(key))}


async def gather_all(calls: Iterable[Awaitable[T]]) -> list[T]:
    """Like `asyncio.gather`, but after a failure the others still finish, since they are being paid for."""
    results = []
    for result in await asyncio.gather(*calls, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result
        results.append(result)
    return results


class ChatClient(Protocol):
    async def ask(self, request: JudgeRequest) -> list[JudgeReply]: ...


class EmbeddingClient(Protocol):
    async def embed(self, text: str) -> bytes:
        """The vector, as little-endian 32-bit floats."""
