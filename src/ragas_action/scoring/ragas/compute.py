"""Computes one score with ragas."""

import asyncio
import math
import warnings
from typing import Any

import ragas.messages
import ragas.metrics
from langchain_core.callbacks import CallbackManager
from pydantic import BaseModel
from ragas.dataset_schema import MultiTurnSample, SingleTurnSample
from ragas.metrics import collections
from ragas.metrics.base import MetricType
from ragas.prompt.metrics.base_prompt import BasePrompt

from ragas_action.judge.clients import ModelClients
from ragas_action.judge.errors import Unscored
from ragas_action.judge.request import ChatClient, EmbeddingClient
from ragas_action.metrics.kind import CONVERSATION, QUESTION
from ragas_action.metrics.resolve import Metric
from ragas_action.result.rows import Cell
from ragas_action.rows import Message
from ragas_action.scoring.backend import Context, Inputs, Outcome
from ragas_action.scoring.inputs import HISTORY, human_turns
from ragas_action.scoring.ragas import corrected, correctness
from ragas_action.scoring.ragas.corrected import NOTHING_EXPECTED
from ragas_action.scoring.ragas.dry_run import DryRun
from ragas_action.scoring.ragas.prefetch import NO_CLAIMS, PREFETCH
from ragas_action.scoring.ragas.replies import evidence_in
from ragas_action.scoring.ragas.session import CURRENT, Session, SessionEmbeddings, SessionLLM

_DECIMALS = 7
"""ragas adds up to 1e-8 to its denominators, which would leave a perfect score short of 1."""


class RagasBackend:
    def __init__(self, context: Context) -> None:
        self._built: dict[str, asyncio.Task[Any]] = {}
        self._clients = None
        self._chat: ChatClient | None
        self._embedder: EmbeddingClient | None
        if context.dry_run:
            self._chat = self._embedder = DryRun(context)
            return
        setup = context.setup
        self._clients = ModelClients(
            setup.judge,
            setup.embeddings,
            context.cache.texts,
            context.meter,
            root=setup.project.location.root,
            redact=setup.redact,
            keep_text=setup.keep_text,
        )
        self._chat, self._embedder = self._clients.chat, self._clients.embedder

    async def close(self) -> None:
        if self._clients:
            await self._clients.close()

    async def score(self, metric: Metric, inputs: Inputs, draw: int) -> Outcome:
        session = Session(metric, draw, self._chat, self._embedder)
        try:
            value = await self._value(metric, inputs, session)
            cell = Cell(
                evidence=evidence_in(session.exchanges, inputs), calls=session.calls, tokens=session.tokens
            )
            return Outcome(round(value, _DECIMALS), cell)
        except Unscored as unscored:
            return Outcome(None, Cell(state=unscored.state, cause=unscored.cause, calls=session.calls))

    async def _value(self, metric: Metric, inputs: Inputs, session: Session) -> float:
        if metric.name not in self._built:
            self._built[metric.name] = asyncio.create_task(self._build(metric))
        built = await self._built[metric.name]
        CURRENT.set(session)
        row = arguments(metric, inputs)
        try:
            if prefetch := PREFETCH.get(metric.kind.ragas):
                await prefetch(built, row)
                session.start_over()
            if session.failure:
                raise session.failure
            value = await _ascore(metric, built, row)
        except (ArithmeticError, ValueError) as error:
            cause = f"ragas could not score this row ({type(error).__name__})."
            raise session.failure or Unscored("failed", cause) from None
        if session.failure:
            raise session.failure
        if math.isnan(value):
            raise _without_a_score(metric)
        return value

    async def _build(self, metric: Metric) -> Any:
        CURRENT.set(Session(metric, 0, self._chat, self._embedder))  # translating a prompt asks the judge
        return await build(metric)


def _without_a_score(metric: Metric) -> Unscored:
    """Say why ragas returned NaN: the judge found no claims in the reference, or in the answer."""
    if metric.kind.reads == "retrieval":
        return Unscored("not_applicable", NOTHING_EXPECTED)
    return Unscored("no_claims", NO_CLAIMS)


_OUR_OPTIONS = ("language", "scale", "lower_is_better")
_MESSAGES = {
    "human": ragas.messages.HumanMessage,
    "ai": ragas.messages.AIMessage,
    "tool": ragas.messages.ToolMessage,
}


async def build(metric: Metric) -> Any:
    """Create ragas's object for this metric, with its prompts in the metric's language."""
    kind = metric.kind
    options = {key: value for key, value in metric.options.items() if key not in _OUR_OPTIONS}
    if kind.judge:
        options["llm"] = SessionLLM()
    if metric.embeddings:
        options["embeddings"] = SessionEmbeddings()
    if kind.name.startswith("nv_"):
        options["max_retries"] = 1  # the client has already retried
    if kind.legacy:
        # With no columns named, ragas takes a sample as it is. Otherwise it validates a copy, and refuses
        # conversations that we accept, such as one with a tool's result but not its call.
        options["required_columns"] = {MetricType.SINGLE_TURN: set(), MetricType.MULTI_TURN: set()}
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            metric_class = getattr(ragas.metrics, kind.ragas.removeprefix("_"))
    else:
        metric_class = (vars(collections) | vars(corrected) | vars(correctness))[kind.ragas]
    built = metric_class(name=kind.name, **options)
    for attribute, prompt in list(vars(built).items()):
        if isinstance(prompt, BasePrompt):
            setattr(built, attribute, await _prepared(prompt, metric.options.get("language")))
    return built


class _NoInput(BaseModel):
    pass


async def _prepared(prompt: Any, language: str | None) -> Any:
    """Translate the prompt if need be, and make it render its fixed text only once.

    ragas renders the schema and the examples anew for every row, which costs more CPU than the request.
    """
    if language and language.lower() != prompt.language:
        prompt = await prompt.adapt(language, SessionLLM())
    if type(prompt).to_string is BasePrompt.to_string:
        before, _, after = prompt.to_string(_NoInput()).rpartition("{}")
        prompt.to_string = lambda data: before + data.model_dump_json(indent=4, exclude_none=True) + after
    return prompt


def arguments(metric: Metric, inputs: Inputs) -> Inputs:
    """Convert a row's inputs to the names and types that ragas takes."""
    converted = dict(inputs)
    if history := converted.pop(HISTORY, None):
        if CONVERSATION in converted:
            first, *rest = converted[CONVERSATION]
            opening = Message(type="human", content=_follow_up(metric, history, first.content))
            converted[CONVERSATION] = [opening, *rest]
        else:
            converted[QUESTION] = _follow_up(metric, history, converted[QUESTION])
    if CONVERSATION in converted:
        messages = [_message(message) for message in converted.pop(CONVERSATION)]
        converted["user_input"] = messages
        if metric.kind.also_reads and not metric.kind.legacy:  # the rubric metrics take only text
            converted["user_input"] = "\n".join(message.pretty_repr() for message in messages)
    return converted


def _follow_up(metric: Metric, history: list[Message], question: str) -> str:
    """Return the question with the earlier turns, which the judge needs to understand it."""
    if metric.kind.name == "answer_relevancy":  # it embeds the question, which a transcript would drown
        return " ".join([*human_turns(history)[-1:], question])
    speakers = {"human": "User", "ai": "Assistant"}
    lines = [f"{speakers[turn.type]}: {turn.content}" for turn in history if turn.type in speakers]
    return "\n".join(["Earlier in the conversation:", *lines, "", f"The user now asks: {question}"])


async def _ascore(metric: Metric, built: Any, row: Inputs) -> float:
    if not metric.kind.legacy:
        return float((await built.ascore(**row)).value)
    untraced = CallbackManager(handlers=[])  # ragas's default is a trace that the environment may send away
    if isinstance(row.get("user_input"), list):
        sample = MultiTurnSample.model_construct(user_input=row["user_input"], reference=row.get("reference"))
        return float(await built.multi_turn_ascore(sample, untraced))
    return float(await built.single_turn_ascore(SingleTurnSample(**row), untraced))


def _message(message: Message) -> Any:
    return _MESSAGES[message.type](**message.model_dump(exclude_none=True))
