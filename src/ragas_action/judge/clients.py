"""Opens the judge and the embeddings of a run."""

from collections.abc import Callable
from pathlib import Path

from ragas_action import packages, text
from ragas_action.cache import Store
from ragas_action.config.judge import JudgeSettings
from ragas_action.judge.chat import Chat
from ragas_action.judge.connection import Connection
from ragas_action.judge.embeddings import Embedder, EmbeddingModel, RemoteEmbeddings
from ragas_action.judge.errors import Fault
from ragas_action.judge.providers import Endpoint
from ragas_action.judge.rate_limit import RateLimiter
from ragas_action.judge.usage import Meter

_LONGEST_QUOTE = 300


class ModelClients:
    def __init__(
        self,
        judge: Endpoint | None,
        embeddings: Endpoint | None,
        store: Store,
        meter: Meter,
        *,
        root: Path,
        redact: Callable[[str], str],
        keep_text: bool,
    ) -> None:
        """A local model's folder is relative to `root`. Quoting a server takes `keep_text`."""
        self.chat: Chat | None = None
        self.embedder: Embedder | None = None
        self._meter, self._redact, self._keep_text = meter, redact, keep_text
        self._connections: list[Connection] = []
        local = embeddings and embeddings.provider == "local" and _local_embeddings(embeddings, root)
        chat = None
        if judge and isinstance(judge.settings, JudgeSettings) and not judge.settings.is_local:
            chat = self._connect(judge)
            self.chat = Chat(judge.settings, chat, store, meter)
        if embeddings:
            # On one server, embeddings and chat compete for the same places. A cloud limits each model.
            is_shared = chat and chat.endpoint.origin == embeddings.origin and not embeddings.facts.cloud
            shared = chat.limiter if chat and is_shared else None
            model = local or RemoteEmbeddings(self._connect(embeddings, shared), meter)
            self.embedder = Embedder(
                model, embeddings.identity, store, lambda: bool(chat and chat.limiter.has_queue)
            )

    async def close(self) -> None:
        for connection in self._connections:
            await connection.close()

    def _connect(self, endpoint: Endpoint, shared: RateLimiter | None = None) -> Connection:
        self._connections.append(Connection(endpoint, self._meter, self._quote, shared))
        return self._connections[-1]

    def _quote(self, fault: Fault) -> str:
        if fault.status and not self._keep_text:
            return ""
        return text.line(self._redact(fault.message), _LONGEST_QUOTE)


def _local_embeddings(endpoint: Endpoint, root: Path) -> EmbeddingModel:
    packages.require("embeddings")
    from ragas_action.judge.onnx import LocalEmbeddings

    return LocalEmbeddings(endpoint.model, root)
