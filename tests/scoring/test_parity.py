"""Every metric against stock ragas, each talking to the same judge over HTTP."""

import asyncio
import inspect

import openai
import pytest
import ragas.metrics
from ragas.dataset_schema import MultiTurnSample, SingleTurnSample
from ragas.embeddings import OpenAIEmbeddings
from ragas.llms import llm_factory
from ragas.messages import AIMessage, HumanMessage, ToolCall, ToolMessage
from ragas.metrics import collections as stock

from ragas_action.metrics.catalog import KINDS, lookup
from ragas_action.scoring.ragas import RAGAS
from tests.evals import scores
from tests.standins.judge import prompt_of

pytestmark = pytest.mark.filterwarnings("ignore")

RUBRIC = {
    "score1_description": "Wrong.",
    "score3_description": "Partly right.",
    "score5_description": "Right.",
}
ROWS = [
    {
        "user_input": "When did the Korvale bridge open?",
        "response": "The Korvale bridge opened in 1932. Trams crossed until 1958. Penguins designed it.",
        "retrieved_contexts": [
            "Trams crossed the river until 1958, when buses replaced them.",
            "The Korvale bridge opened in 1932 after six years of work.",
            "Bakeries line the eastern quay — “très célèbres”.",
        ],
        "reference": "The Korvale bridge opened in 1932. Ferries stopped in Autumn.",
        "reference_contexts": [
            "The Korvale bridge opened in 1932 after six years.",
            "Ferries stopped in Autumn.",
        ],
        "rubrics": RUBRIC,
    },
    {
        "user_input": "What does the Selm mill grind?",
        "response": "The Selm mill grinds rye.",
        "retrieved_contexts": ["The Selm mill grinds rye.", "Geese winter on the marsh."],
        "reference": "The Selm mill grinds rye.",
        "reference_contexts": ["The Selm mill grinds rye."],
        "rubrics": RUBRIC,
    },
]
CONVERSATION = [
    HumanMessage(content="Book a table in Korvale"),
    AIMessage(content="", tool_calls=[ToolCall(name="book", args={"town": "Korvale", "seats": 4})]),
    ToolMessage(content="done"),
    AIMessage(content="Your table in Korvale is booked."),
    HumanMessage(content="Who won the match?"),
    AIMessage(content="The table is booked, and Selm won.", tool_calls=[ToolCall(name="scores", args={})]),
]
AGENT_ROW = {
    "user_input": CONVERSATION,
    "reference": "The table is booked.",
    "reference_topics": ["table bookings"],
}

SINGLE_TURN = [
    ("faithfulness", stock.Faithfulness, {}),
    ("answer_relevancy", stock.AnswerRelevancy, {}),
    ("response_relevancy", stock.AnswerRelevancy, {"strictness": 2}),
    ("context_precision", stock.ContextPrecision, {}),
    ("context_recall", stock.ContextRecall, {}),
    ("answer_similarity", stock.SemanticSimilarity, {}),
    ("semantic_similarity", stock.SemanticSimilarity, {"threshold": 0.9}),
    ("context_entity_recall", stock.ContextEntityRecall, {}),
    ("factual_correctness", stock.FactualCorrectness, {}),
    ("factual_correctness", stock.FactualCorrectness, {"mode": "precision", "atomicity": "high"}),
    ("noise_sensitivity", stock.NoiseSensitivity, {}),
    ("noise_sensitivity", stock.NoiseSensitivity, {"mode": "irrelevant"}),
    ("noise_sensitivity_irrelevant", lambda llm: stock.NoiseSensitivity(llm, mode="irrelevant"), {}),
    ("nv_accuracy", stock.AnswerAccuracy, {}),
    ("context_relevance", stock.ContextRelevance, {}),
    ("nv_response_groundedness", stock.ResponseGroundedness, {}),
    ("answer_correctness", stock.AnswerCorrectness, {}),
    ("answer_correctness", stock.AnswerCorrectness, {"weights": [1.0, 0.0], "beta": 2.0}),
    ("context_utilization", stock.ContextUtilization, {}),
    ("summary_score", stock.SummaryScore, {"coeff": 0.3}),
    ("domain_specific_rubrics", stock.DomainSpecificRubrics, {"with_reference": True}),
    ("rubrics", stock.DomainSpecificRubrics, {"rubrics": RUBRIC}),
    ("instance_specific_rubrics", stock.InstanceSpecificRubrics, {}),
    ("aspect_critic", ragas.metrics._AspectCritic, {"definition": "Is it polite?"}),
    ("simple_criteria", ragas.metrics._SimpleCriteriaScore, {"definition": "Score 0 to 5."}),
]
MULTI_TURN = [
    ("agent_goal_accuracy", stock.AgentGoalAccuracyWithReference, {}),
    ("agent_goal_accuracy_without_reference", stock.AgentGoalAccuracyWithoutReference, {}),
    ("topic_adherence", stock.TopicAdherence, {"mode": "precision"}),
    ("aspect_critic", ragas.metrics._AspectCritic, {"definition": "Is it polite?"}),
    ("simple_criteria", ragas.metrics._SimpleCriteriaScore, {"definition": "Score 0 to 5."}),
]


async def stock_scores(judge, make, options, rows):
    async with openai.AsyncOpenAI(base_url=judge.url, api_key="stock") as client:
        # SemanticSimilarity embeds synchronously.
        embedder = (
            openai.OpenAI(base_url=judge.url, api_key="stock") if make is stock.SemanticSimilarity else client
        )
        offered = {"llm": llm_factory("judge-1", client=client), "embeddings": OpenAIEmbeddings(embedder)}
        offered |= {"name": "criterion"} if "definition" in options else {}
        metric = make(
            **{key: offered[key] for key in inspect.signature(make).parameters if key in offered}, **options
        )
        return [await stock_score(metric, row) for row in rows]


async def stock_score(metric, row):
    if isinstance(metric, stock.BaseMetric):
        return (
            await metric.ascore(**{key: row[key] for key in inspect.signature(metric.ascore).parameters})
        ).value
    if isinstance(row["user_input"], list):
        return await metric.multi_turn_ascore(MultiTurnSample(**row))
    return await metric.single_turn_ascore(SingleTurnSample(**row))


def as_json(row):
    return (
        MultiTurnSample(**row).model_dump(exclude_none=True) if isinstance(row["user_input"], list) else row
    )


@pytest.mark.parametrize(
    ("name", "make", "options", "rows"),
    [pytest.param(*case, ROWS, id=case[0]) for case in SINGLE_TURN]
    + [pytest.param(*case, [AGENT_ROW], id=f"conversation-{case[0]}") for case in MULTI_TURN],
)
def test_the_score_and_the_prompts_are_ragas_own(project, judge, name, make, options, rows):
    expected = asyncio.run(stock_scores(judge, make, options, rows))
    stock_prompts = {prompt_of(body) for body in judge.chat_requests}
    judge.reset()

    result = project.write(judge, [as_json(row) for row in rows], metrics={name: options}).run()

    assert scores(result, name) == pytest.approx(expected, abs=1e-6)
    assert {prompt_of(body) for body in judge.chat_requests} == stock_prompts
    assert all(row.cells[name].evidence for row in result.rows) == lookup(name).judge


def test_every_metric_has_a_case():
    assert {lookup(name).name for name, *_ in SINGLE_TURN + MULTI_TURN} == {
        kind.name for kind in KINDS if kind.backend == "ragas"
    } - {"correctness"}  # ragas has only its prompt: see test_correctness.py


def test_fingerprints_name_the_installed_ragas():
    assert ragas.__version__ == RAGAS
