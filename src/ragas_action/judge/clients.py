"""Opens the judge and the embeddings of a run."""

from ragas_action.cache import Store
from ragas_action.judge.chat import Chat
from ragas_action.judge.connection import Connection
from ragas_action.judge.embeddings import Embedder, Model, RemoteVectors
from ragas_action.judge.errors import Fault
from ragas_action.judge.providers import Endpoint
from ragas_action.judge.rate_limit import Pacer
from ragas_action.judge.usage import Meter
from ragas_action.scoring.setup import Setup

_LONGEST_QUOTE = 300


class Clients:
    def __init__(self, setup: Setup, store: Store, meter: Meter) -> None:
        self.chat: Chat | None = None
        self.embedder: Embedder | None = None
        self._setup, self._meter = setup, meter
        self._connections: list[Connection] = []
        local = setup.embeddings and setup.embeddings.provider == "local" and self._local(setup.embeddings)
        judge = setup.judge and self._connect(setup.judge, None)
        if judge and setup.project.config.judge:
            self.chat = Chat(setup.project.config.judge, setup.judge_identity, judge, store, meter)
        if setup.embeddings:
            # On one server, embeddings and chat compete for the same places.
            shared = judge.pacer if judge and judge.endpoint.origin == setup.embeddings.origin else None
            model = local or RemoteVectors(self._connect(setup.embeddings, shared), meter)
            self.embedder = Embedder(
                model, setup.embeddings_identity, store, lambda: bool(judge and judge.pacer.has_queue)
            )

    async def close(self) -> None:
        for connection in self._connections:
            await connection.close()

    def _local(self, endpoint: Endpoint) -> Model:
        from ragas_action.judge.onnx import LocalVectors

        return LocalVectors(endpoint.model, self._setup.project.location.root)

    def _connect(self, endpoint: Endpoint, shared: Pacer | None) -> Connection:
        pacer = shared or Pacer(endpoint.settings.timeout, endpoint.settings.concurrency)
        self._connections.append(Connection(endpoint, self._meter, pacer, self._quote, guest=bool(shared)))
        return self._connections[-1]

    def _quote(self, fault: Fault) -> str:
        if fault.may_quote_a_row and not self._setup.keep_text:
            return ""
        return " ".join(self._setup.redact(fault.message).split())[:_LONGEST_QUOTE]
