"""Makes a metric's independent calls together, where ragas would make them one after another.

Each function here only fills the session, through the metric's own steps. The score always comes from
ragas's `ascore`, which runs afterwards and finds its calls answered.
"""

from collections.abc import Awaitable, Callable
from typing import Any

from ragas_action.judge.errors import Unscored
from ragas_action.judge.tasks import gather_all
from ragas_action.scoring.backend import Inputs
from ragas_action.scoring.ragas.corrected import NOTHING_EXPECTED
from ragas_action.scoring.ragas.session import CURRENT

NO_CLAIMS = "The answer makes no claim that can be checked."


async def _ask(prompt: Any, **fields: str) -> None:
    await CURRENT.get().ask(prompt.to_string(prompt.input_model(**fields)), prompt.output_model)


async def _each_passage(metric: Any, row: Inputs) -> None:
    fields = {"question": row["user_input"], "answer": row.get("reference") or row["response"]}
    passages = dict.fromkeys(row["retrieved_contexts"])
    await gather_all(_ask(metric.prompt, context=passage, **fields) for passage in passages)


async def _both_texts(_: Any, row: Inputs) -> None:
    await gather_all(map(CURRENT.get().embed, (row["response"], row["reference"])))


async def _relevancy(metric: Any, row: Inputs) -> None:
    await gather_all([CURRENT.get().embed(row["user_input"]), _ask(metric.prompt, response=row["response"])])


async def _entities(metric: Any, row: Inputs) -> None:
    await gather_all(map(metric._extract_entities, (row["reference"], "\n".join(row["retrieved_contexts"]))))


async def _both_directions(metric: Any, row: Inputs) -> None:
    pairs = [(row["response"], row["reference"]), (row["reference"], row["response"])]
    if metric.mode == "f1":
        await gather_all(metric._decompose_and_verify_claims(*pair) for pair in pairs)


async def _noise(metric: Any, row: Inputs) -> None:
    texts = (row["response"], row["reference"])
    claims, expected = await gather_all(
        metric._decompose_answer_into_statements(text, row["user_input"]) for text in texts
    )
    if not expected:
        raise Unscored("not_applicable", NOTHING_EXPECTED)
    if not claims:
        raise Unscored("no_claims", NO_CLAIMS)
    checks = [(side, passage) for passage in row["retrieved_contexts"] for side in (expected, claims)]
    await gather_all(
        metric._evaluate_statement_faithfulness(*check) for check in [*checks, (claims, row["reference"])]
    )


async def _accuracy(metric: Any, row: Inputs) -> None:
    question, response, reference = row["user_input"], row["response"], row["reference"]
    first = metric._get_judge_rating(metric.judge1_prompt, question, response, reference)
    await gather_all([first, metric._get_judge_rating(metric.judge2_prompt, question, reference, response)])


async def _two_ratings(metric: Any, row: Inputs) -> None:
    passages = "\n".join(row["retrieved_contexts"])
    if passages.strip() not in row.get("user_input", ""):  # else ragas scores 0 without asking
        text = row.get("response") or row["user_input"]
        prompts = (metric.judge1_prompt, metric.judge2_prompt)
        await gather_all(metric._get_judge_rating(prompt, text, passages) for prompt in prompts)


async def _correctness(metric: Any, row: Inputs) -> None:
    calls = [metric._generate_statements(row["user_input"], row[side]) for side in ("response", "reference")]
    await gather_all([*calls, _both_texts(metric, row)] if metric.weights[1] else calls)


async def _topics(metric: Any, row: Inputs) -> None:
    conversation = metric._format_conversation(row["user_input"])
    if topics := await metric._extract_topics(conversation):
        each = [metric._check_topics_answered(conversation, [topic]) for topic in topics]
        await gather_all([*each, metric._classify_topics(row["reference_topics"], topics)])


async def _summary(metric: Any, row: Inputs) -> None:
    text = "\n".join(row["reference_contexts"])
    if not await metric._generate_questions(text, await metric._extract_keyphrases(text)):
        raise Unscored("not_applicable", NOTHING_EXPECTED)


PREFETCH: dict[str, Callable[[Any, Inputs], Awaitable[None]]] = {
    "AnswerAccuracy": _accuracy,
    "AnswerCorrectness": _correctness,
    "AnswerRelevancy": _relevancy,
    "ContextEntityRecall": _entities,
    "ContextPrecisionWithReference": _each_passage,
    "ContextPrecisionWithoutReference": _each_passage,
    "ContextRelevance": _two_ratings,
    "FactualCorrectness": _both_directions,
    "NoiseSensitivity": _noise,
    "ResponseGroundedness": _two_ratings,
    "SemanticSimilarity": _both_texts,
    "SummaryScore": _summary,
    "TopicAdherence": _topics,
}
