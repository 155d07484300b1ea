"""The LLM and the embeddings that ragas is given. They pass each call to the current score's session."""

from collections import Counter
from contextvars import ContextVar
from functools import partial
from typing import Any, NoReturn

import numpy as np
from pydantic import BaseModel
from ragas.embeddings.base import BaseRagasEmbedding
from ragas.llms.base import InstructorBaseRagasLLM

from ragas_action.judge.request import ChatClient, EmbeddingClient, JudgeReply, JudgeRequest, gather_all
from ragas_action.metrics.resolve import Metric
from ragas_action.scoring.ragas.replies import Exchange, Json, check, prompt_input, reply_without_asking

_RAGAS_STRICTNESS = 3
"""The number of questions that answer relevancy generates by default."""


class Session:
    """Makes the calls behind one score, and remembers the replies.

    Prefetching makes the calls first. When ragas then makes the same ones, they are answered from here.
    """

    def __init__(
        self, metric: Metric, draw: int, chat: ChatClient | None, embedder: EmbeddingClient | None
    ) -> None:
        self.exchanges: list[Exchange] = []
        self.vectors: dict[str, Any] = {}
        self.failure: Exception | None = None
        """The error of a call that failed. It is kept because some of ragas's metrics swallow errors."""
        self.calls = self.tokens = 0
        self._metric, self._draw, self._chat, self._embedder = metric, draw, chat, embedder
        self._answered: dict[str, tuple[Json, list[JudgeReply]]] = {}
        self._turns: Counter[str] = Counter()

    def start_over(self) -> None:
        """Forget the order of the calls so far, so that `exchanges` lists them in the order of ragas."""
        self.exchanges.clear()
        self._turns.clear()

    async def ask(self, prompt: str, schema: type[BaseModel]) -> BaseModel:
        if prompt not in self._answered:
            try:
                self._answered[prompt] = await self._ask_judge(prompt, schema)
            except Exception as error:
                self.failure = error
                raise
        given, replies = self._answered[prompt]
        # A prompt with several samples gets the next one each time that it is asked.
        reply = replies[self._turns[prompt] % len(replies)].data
        self._turns[prompt] += 1
        self.exchanges.append(Exchange(schema.__name__, given, reply))
        return schema.model_validate(reply)

    async def embed(self, text: str) -> Any:
        assert self._embedder
        if text not in self.vectors:
            self.vectors[text] = np.frombuffer(await self._embedder.embed(text), "<f4").astype(float)
        return self.vectors[text]

    async def _ask_judge(self, prompt: str, schema: type[BaseModel]) -> tuple[Json, list[JudgeReply]]:
        assert self._chat
        name, given = schema.__name__, prompt_input(prompt)
        if known := reply_without_asking(name, given):
            return given, [JudgeReply(known, 0, 0)]
        samples = 1
        # Only answer relevancy means a repeated prompt as a new sample; elsewhere it is the same question.
        if name == "AnswerRelevanceOutput" and self._metric.kind.name == "answer_relevancy":
            samples = self._metric.options.get("strictness", _RAGAS_STRICTNESS)
        validate = partial(check, self._metric, name, given)
        replies = await self._chat.ask(JudgeRequest(prompt, schema, validate, samples, self._draw))
        self.calls += sum(reply.calls for reply in replies)
        self.tokens += sum(reply.tokens for reply in replies)
        return given, replies


CURRENT: ContextVar[Session] = ContextVar("session")


async def ask(prompt: Any, /, **fields: Any) -> Any:
    """Fill in one of ragas's prompts, and return the judge's reply as the prompt's output model."""
    return await CURRENT.get().ask(prompt.to_string(prompt.input_model(**fields)), prompt.output_model)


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
        """Return a prefetched vector. SemanticSimilarity calls this, and cannot wait for a request."""
        return CURRENT.get().vectors[text]
