"""Computes one score with ragas, and corrects it where ragas is known to be wrong."""

import asyncio
import math
import warnings
from types import SimpleNamespace
from typing import Any

import ragas.messages
import ragas.metrics
from langchain_core.callbacks import CallbackManager
from ragas.dataset_schema import MultiTurnSample, SingleTurnSample
from ragas.metrics import collections
from ragas.prompt.metrics.base_prompt import BasePrompt

from ragas_action.errors import ConfigError
from ragas_action.judge.clients import Clients
from ragas_action.judge.errors import Unscored
from ragas_action.judge.question import Asks, Embeds
from ragas_action.metrics.kind import CONVERSATION
from ragas_action.metrics.resolve import Metric
from ragas_action.result.rows import Cell
from ragas_action.rows import Message
from ragas_action.scoring.backend import Context, Inputs, Outcome
from ragas_action.scoring.ragas.dry_run import DryRun
from ragas_action.scoring.ragas.prefetch import AHEAD, NO_CLAIMS, NOTHING_EXPECTED
from ragas_action.scoring.ragas.replies import evidence_in
from ragas_action.scoring.ragas.session import CURRENT, Session, SessionEmbeddings, SessionLLM

_DECIMALS = 7
"""ragas adds up to 1e-8 to its denominators, which would leave a perfect score short of 1."""

warnings.filterwarnings("ignore", module=r"ragas\.metrics\.collections\.tool_call")  # the score says as much


class RagasBackend:
    def __init__(self, context: Context) -> None:
        self._built: dict[str, asyncio.Task[Any]] = {}
        self._clients = None if context.dry_run else Clients(context, context.store, context.meter)
        self._chat: Asks | None
        self._embedder: Embeds | None
        if self._clients:
            self._chat, self._embedder = self._clients.chat, self._clients.embedder
        else:
            self._chat = self._embedder = DryRun(context)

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
            if ahead := AHEAD.get(metric.kind.ragas):
                await ahead(built, row)
                session.start_over()
            if session.failure:
                raise session.failure
            value = await _ascore(metric, built, row)
        except (ArithmeticError, EOFError, TypeError, ValueError) as error:
            if "kwargs" in metric.options:
                where, fix = f"metrics.{metric.name}.kwargs", "See sacrebleu's options."
                raise ConfigError(f"sacrebleu refused the options: {error}.", where=where, fix=fix) from None
            if isinstance(error, TypeError):  # no row causes this, so it is reported whole, as a bug
                raise
            raise Unscored("failed", f"ragas could not score this row ({type(error).__name__}).") from None
        if session.failure:
            raise session.failure
        return _corrected(metric, built, value, session)

    async def _build(self, metric: Metric) -> Any:
        CURRENT.set(Session(metric, 0, self._chat, self._embedder))  # translating a prompt asks the judge
        return await build(metric)


def _corrected(metric: Metric, built: Any, value: float, session: Session) -> float:
    if math.isnan(value):
        if metric.kind.reads == "retrieval":
            raise Unscored("not_applicable", NOTHING_EXPECTED)
        raise Unscored("no_claims", NO_CLAIMS)
    if metric.kind.name == "answer_correctness" and not session.exchanges[0].reply["statements"]:
        # ragas gives full factual credit to an answer that states nothing.
        return value - float(built.weights[0] / sum(built.weights))
    return value


_OUR_OPTIONS = ("language", "scale", "lower_is_better")
_MESSAGES = {
    "human": ragas.messages.HumanMessage,
    "ai": ragas.messages.AIMessage,
    "tool": ragas.messages.ToolMessage,
}


async def build(metric: Metric) -> Any:
    kind = metric.kind
    options = {key: value for key, value in metric.options.items() if key not in _OUR_OPTIONS}
    if "distance_measure" in options:
        options["distance_measure"] = collections.DistanceMeasure(options["distance_measure"])
    if kind.judge:
        options["llm"] = SessionLLM()
    if metric.embeddings:
        options["embeddings"] = SessionEmbeddings()
    if kind.name.startswith("nv_"):
        options["max_retries"] = 1  # the client has already retried
    built = getattr(ragas.metrics if kind.legacy else collections, kind.ragas)(name=kind.name, **options)
    for attribute, prompt in list(vars(built).items()):
        if isinstance(prompt, BasePrompt):
            setattr(built, attribute, await _prepared(prompt, metric.options.get("language")))
    return built


async def _prepared(prompt: Any, language: str | None) -> Any:
    if language and language.lower() != prompt.language:
        prompt = await prompt.adapt(language, SessionLLM())
    # ragas would render this schema again for every prompt, which costs more than the request.
    schema = prompt.output_model.model_json_schema()
    prompt.output_model = SimpleNamespace(model_json_schema=lambda: schema)
    return prompt


def arguments(metric: Metric, inputs: Inputs) -> Inputs:
    """The inputs under ragas's names and types."""
    converted = dict(inputs)
    if CONVERSATION in converted:
        messages = [_message(message) for message in converted.pop(CONVERSATION)]
        as_text = metric.kind.also_reads and not metric.kind.legacy  # as ragas's older rubric metrics did
        converted["user_input"] = (
            "\n".join(message.pretty_repr() for message in messages) if as_text else messages
        )
    if "reference_tool_calls" in converted:
        converted["reference_tool_calls"] = [
            ragas.messages.ToolCall(**dict(call)) for call in inputs["reference_tool_calls"]
        ]
    return converted


async def _ascore(metric: Metric, built: Any, row: Inputs) -> float:
    if not metric.kind.legacy:
        return float((await built.ascore(**row)).value)
    # The inner methods, since the outer ones open a LangChain trace that the environment may send away.
    if isinstance(row.get("user_input"), list):
        sample = MultiTurnSample.model_construct(user_input=row["user_input"], reference=row.get("reference"))
        return float(await built._multi_turn_ascore(sample, _untraced()))
    return float(await built._single_turn_ascore(SingleTurnSample(**row), _untraced()))


def _untraced() -> Any:
    return CallbackManager(handlers=[])


def _message(message: Message) -> Any:
    return _MESSAGES[message.type](**message.model_dump(exclude_none=True))
