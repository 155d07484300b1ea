"""What ragas is handed as its LLM and its embeddings. Both speak through the session of the current cell."""

from collections import Counter
from contextvars import ContextVar
from functools import partial
from typing import Any, NoReturn

import numpy as np
from pydantic import BaseModel
from ragas.embeddings.base import BaseRagasEmbedding
from ragas.llms.base import InstructorBaseRagasLLM

from ragas_action.judge.request import ChatClient, EmbeddingClient, JudgeReply, JudgeRequest
from ragas_action.judge.tasks import gather_all
from ragas_action.metrics.resolve import Metric
from ragas_action.scoring.ragas.replies import Exchange, Json, check, foregone, given_in

_RAGAS_STRICTNESS = 3


class Session:
    """The calls behind one score. It remembers them, so that a second pass over a metric asks nothing."""

    def __init__(
        self, metric: Metric, draw: int, chat: ChatClient | None, embedder: EmbeddingClient | None
    ) -> None:
        self.exchanges: list[Exchange] = []
        self.vectors: dict[str, Any] = {}
        self.failure: Exception | None = None
        """Kept here because some metrics swallow exceptions."""
        self.calls = self.tokens = 0
        self._metric, self._draw, self._chat, self._embedder = metric, draw, chat, embedder
        self._answered: dict[str, tuple[Json, list[JudgeReply]]] = {}
        self._turns: Counter[str] = Counter()

    def start_over(self) -> None:
        self.exchanges.clear()
        self._turns.clear()

    async def ask(self, prompt: str, schema: type[BaseModel]) -> BaseModel:
        if prompt not in self._answered:
            try:
                self._answered[prompt] = await self._put(prompt, schema)
            except Exception as error:
                self.failure = error
                raise
        given, replies = self._answered[prompt]
        reply = replies[self._turns[prompt] % len(replies)].data
        self._turns[prompt] += 1
        self.exchanges.append(Exchange(schema.__name__, given, reply))
        return schema.model_validate(reply)

    async def embed(self, text: str) -> Any:
        assert self._embedder
        if text not in self.vectors:
            self.vectors[text] = np.frombuffer(await self._embedder.embed(text), "<f4").astype(float)
        return self.vectors[text]

    async def _put(self, prompt: str, schema: type[BaseModel]) -> tuple[Json, list[JudgeReply]]:
        assert self._chat
        name, given = schema.__name__, given_in(prompt)
        if known := foregone(name, given):
            return given, [JudgeReply(known, 0, 0)]
        # Only answer relevancy means a repeated prompt as a new sample; elsewhere it is the same question.
        samples = (
            self._metric.options.get("strictness", _RAGAS_STRICTNESS)
            if name == "AnswerRelevanceOutput" and self._metric.kind.name == "answer_relevancy"
            else 1
        )
        validate = partial(check, self._metric, name, given)
        replies = await self._chat.ask(JudgeRequest(prompt, schema, validate, samples, self._draw))
        self.calls += sum(reply.calls for reply in replies)
        self.tokens += sum(reply.tokens for reply in replies)
        return given, replies


CURRENT: ContextVar[Session] = ContextVar("session")


class SessionLLM(InstructorBaseRagasLLM):  # type: ignore[misc]
    is_async = True

    async def agenerate(self, prompt: str, response_model: type[BaseModel]) -> BaseModel:
        return await CURRENT.get().ask(prompt, response_model)

    def generate(self, prompt: str, response_model: type[BaseModel]) -> NoReturn:
        raise TypeError("The judge is asked asynchronously.")


class SessionEmbeddings(BaseRagasEmbedding):  # type: ignore[misc]
    async def aembed_text(self, text: str, **_: Any) -> Any:
        return await CURRENT.get().embed(text)

    async def aembed_texts(self, texts: list[str], **_: Any) -> list[Any]:
        session = CURRENT.get()
        await gather_all(map(session.embed, set(texts)))
        return [session.vectors[text] for text in texts]

    def embed_text(self, text: str, **_: Any) -> Any:
        """For the metric that embeds synchronously, whose texts are fetched ahead."""
        return CURRENT.get().vectors[text]
