"""Makes a metric's independent calls together, where ragas would make them one after another.

Each function here asks the metric's own prompts, and the session keeps the replies. The score always comes
from the metric's `ascore`, which runs afterwards and finds its calls answered.
"""

from collections.abc import Awaitable, Callable
from typing import Any

from ragas_action.judge.errors import Unscored
from ragas_action.judge.request import gather_all
from ragas_action.scoring.backend import Inputs
from ragas_action.scoring.ragas.corrected import NOTHING_EXPECTED, verdicts_on_claims
from ragas_action.scoring.ragas.session import CURRENT, ask

NO_CLAIMS = "The answer makes no claim that can be checked."


async def _each_passage(metric: Any, row: Inputs) -> None:
    fields = {"question": row["user_input"], "answer": row.get("reference") or row["response"]}
    passages = dict.fromkeys(row["retrieved_contexts"])
    await gather_all(ask(metric.prompt, context=passage, **fields) for passage in passages)


async def _both_texts(_: Any, row: Inputs) -> None:
    await gather_all(map(CURRENT.get().embed, (row["response"], row["reference"])))


async def _relevancy(metric: Any, row: Inputs) -> None:
    await gather_all([CURRENT.get().embed(row["user_input"]), ask(metric.prompt, response=row["response"])])


async def _entities(metric: Any, row: Inputs) -> None:
    texts = (row["reference"], "\n".join(row["retrieved_contexts"]))
    await gather_all(ask(metric.prompt, text=text) for text in texts)


async def _both_directions(metric: Any, row: Inputs) -> None:
    pairs = [(row["response"], row["reference"]), (row["reference"], row["response"])]
    if metric.mode == "f1":
        await gather_all(verdicts_on_claims(metric, text, source) for text, source in pairs)


async def _noise(metric: Any, row: Inputs) -> None:
    texts = (row["response"], row["reference"])
    stated, expected = await gather_all(
        ask(metric.statement_prompt, question=row["user_input"], text=text) for text in texts
    )
    if not expected.statements:
        raise Unscored("not_applicable", NOTHING_EXPECTED)
    if not stated.statements:
        raise Unscored("no_claims", NO_CLAIMS)
    checks = [(side, passage) for passage in row["retrieved_contexts"] for side in (expected, stated)]
    checks.append((stated, row["reference"]))
    await gather_all(
        ask(metric.faithfulness_prompt, context=source, statements=side.statements) for side, source in checks
    )


async def _accuracy(metric: Any, row: Inputs) -> None:
    question, response, reference = row["user_input"], row["response"], row["reference"]
    first = ask(metric.judge1_prompt, query=question, user_answer=response, reference_answer=reference)
    second = ask(metric.judge2_prompt, query=question, user_answer=reference, reference_answer=response)
    await gather_all([first, second])


async def _two_ratings(metric: Any, row: Inputs) -> None:
    passages = "\n".join(row["retrieved_contexts"])
    if passages.strip() in row.get("user_input", ""):
        return  # ragas scores 0 without asking
    field = "response" if "response" in row else "user_input"
    prompts = (metric.judge1_prompt, metric.judge2_prompt)
    await gather_all(ask(prompt, context=passages, **{field: row[field]}) for prompt in prompts)


async def _correctness(metric: Any, row: Inputs) -> None:
    prompt, texts = metric.statement_generator_prompt, (row["response"], row["reference"])
    calls = [ask(prompt, question=row["user_input"], answer=text) for text in texts]
    if metric.weights[1]:  # the weight of similarity
        calls.append(_both_texts(metric, row))
    await gather_all(calls)


async def _topics(metric: Any, row: Inputs) -> None:
    conversation = "\n".join(message.pretty_repr() for message in row["user_input"])
    topics = (await ask(metric.topic_extraction_prompt, user_input=conversation)).topics
    if not topics:
        return
    calls = [ask(metric.topic_refused_prompt, user_input=conversation, topic=topic) for topic in topics]
    allowed = row["reference_topics"]
    calls.append(ask(metric.topic_classification_prompt, reference_topics=allowed, topics=topics))
    await gather_all(calls)


async def _summary(metric: Any, row: Inputs) -> None:
    text = "\n".join(row["reference_contexts"])
    keyphrases = (await ask(metric.extract_keyphrases_prompt, text=text)).keyphrases
    if not (await ask(metric.generate_questions_prompt, text=text, keyphrases=keyphrases)).questions:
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
