"""Opens the judge and the embeddings of a run."""

from collections.abc import Callable
from pathlib import Path

from ragas_action import text
from ragas_action.cache import Store
from ragas_action.config.judge import JudgeSettings
from ragas_action.judge.chat import Chat
from ragas_action.judge.connection import Connection
from ragas_action.judge.embeddings import Embedder, EmbeddingModel, RemoteEmbeddings
from ragas_action.judge.errors import Fault
from ragas_action.judge.providers import Endpoint
from ragas_action.judge.rate_limit import RateLimiter
from ragas_action.judge.usage import Meter
from ragas_action.plumbing import packages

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
        """A local model's folder is relative to `root`. Only with `keep_text` do errors quote a server."""
        self.chat: Chat | None = None
        self.embedder: Embedder | None = None
        self._meter, self._redact, self._keep_text = meter, redact, keep_text
        self._connections: list[Connection] = []
        chat = None
        if judge and isinstance(judge.settings, JudgeSettings) and not judge.settings.is_local:
            chat = self._connect(judge)
            self.chat = Chat(judge.settings, chat, store, meter)
        if embeddings:
            model = self._embedding_model(embeddings, chat, root)
            self.embedder = Embedder(
                model, embeddings.identity, store, lambda: bool(chat and chat.limiter.has_queue)
            )

    def _embedding_model(self, endpoint: Endpoint, chat: Connection | None, root: Path) -> EmbeddingModel:
        if endpoint.provider == "local":
            packages.require("embeddings")
            from ragas_action.local_judge.embeddings import LocalEmbeddings

            return LocalEmbeddings(endpoint.model, root)
        # On one server, embeddings and chat compete for the same places. A cloud limits each model.
        if chat and chat.endpoint.origin == endpoint.origin and not endpoint.facts.cloud:
            return RemoteEmbeddings(self._connect(endpoint, chat.limiter), self._meter)
        return RemoteEmbeddings(self._connect(endpoint), self._meter)

    async def close(self) -> None:
        for connection in self._connections:
            await connection.close()

    def _connect(self, endpoint: Endpoint, host: RateLimiter | None = None) -> Connection:
        self._connections.append(Connection(endpoint, self._meter, self._quote, host))
        return self._connections[-1]

    def _quote(self, fault: Fault) -> str:
        if fault.status and not self._keep_text:
            return ""
        return text.line(self._redact(fault.message), _LONGEST_QUOTE)
