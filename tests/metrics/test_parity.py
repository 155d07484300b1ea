"""Where ragas is right, the judge-free metrics give its values."""

import asyncio
import inspect

import pytest
import ragas.metrics as older
from ragas.dataset_schema import SingleTurnSample
from ragas.messages import AIMessage, ToolCall
from ragas.metrics import collections as stock

from ragas_action.project import locate, project_from
from ragas_action.scoring.setup import Setup
from tests.metrics.scores import score

pytestmark = pytest.mark.filterwarnings("ignore")

MADE = [{"name": "book", "args": {"town": "Selm", "seats": 4, "late": True}}, {"name": "list", "args": {}}]
ROW = {
    "response": "The Korvale bridge opened in 1932, and trams were crossing it.",
    "reference": "The Korvale bridge opened to trams in 1932.",
    "retrieved_contexts": ["Geese winter here.", "The bridge opened in 1932 after six years of work."],
    "reference_contexts": ["The bridge opened in 1931 after five years.", "Ferries stopped in autumn."],
    "retrieved_context_ids": ["a", "b", "c", "b"],
    "reference_context_ids": ["b", "z"],
    "tool_calls": MADE,
    "reference_tool_calls": [{"name": "book", "args": {"town": "Selm", "seats": 2}}, MADE[1]],
}
CASES = [
    ("bleu_score", stock.BleuScore, {}),
    ("bleu_score", stock.BleuScore, {"kwargs": {"tokenize": "char", "smooth_method": "add-k"}}),
    ("chrf_score", stock.CHRFScore, {"kwargs": {"char_order": 4}}),
    ("rouge_score", stock.RougeScore, {}),
    ("exact_match", stock.ExactMatch, {}),
    ("string_present", stock.StringPresence, {}),
    *(
        ("string_similarity", stock.NonLLMStringSimilarity, {"distance_measure": measure.value})
        for measure in stock.DistanceMeasure
    ),
    ("non_llm_context_recall", older._NonLLMContextRecall, {}),
    ("non_llm_context_precision", older._NonLLMContextPrecisionWithReference, {"threshold": 0.6}),
    ("id_based_context_recall", older._IDBasedContextRecall, {}),
    ("id_based_context_precision", older._IDBasedContextPrecision, {}),
    ("tool_call_accuracy", stock.ToolCallAccuracy, {}),
    ("tool_call_accuracy", stock.ToolCallAccuracy, {"strict_order": False}),
    ("tool_call_f1", stock.ToolCallF1, {}),
]


async def stock_score(make, options, row):
    if "distance_measure" in options:
        options = {"distance_measure": stock.DistanceMeasure(options["distance_measure"])}
    metric = make(**options)
    if not isinstance(metric, stock.BaseMetric):
        return await metric.single_turn_ascore(SingleTurnSample(**row))
    row = row | {
        "user_input": [AIMessage(content="", tool_calls=row["tool_calls"])],
        "reference_tool_calls": [ToolCall(**call) for call in row["reference_tool_calls"]],
    }
    fields = inspect.signature(metric.ascore).parameters
    return (await metric.ascore(**{field: row[field] for field in fields})).value


@pytest.mark.parametrize(("name", "make", "options"), CASES, ids=[case[0] for case in CASES])
@pytest.mark.parametrize("row", [ROW, ROW | {"reference": "Korvale bridge"}], ids=["partly", "within"])
def test_the_score_is_ragas_own(name, make, options, row):
    expected = asyncio.run(stock_score(make, options, row))

    assert score(name, options, **row) == pytest.approx(expected, abs=1e-6)


# As stored by the release in which ragas computed them.
KEPT = {
    "chrf": "e0c486f6a7e47814",
    "string_similarity": "9f49aa93b631b5c6",
    "id_based_context_recall": "505ab990988be685",
    "id_based_context_precision": "18e32cf9881a58be",
}
CORRECTED = {
    "exact_match": "0b43a800635516da",
    "string_present": "193bc53f3ecb70f0",
    "bleu": "090c1b55a3d12373",
    "rouge": "9700946ffdedc67a",
    "non_llm_context_recall": "7a054a1a3a386780",
    "non_llm_context_precision": "02b5908294dfd23a",
    "tool_call_accuracy": "87c8ceb875c13a8f",
    "tool_call_f1": "ddfc45aa58219f49",
}


def test_only_a_corrected_metric_has_a_new_scorer_digest():
    project = project_from({"dataset": "g.jsonl", "metrics": [*KEPT, *CORRECTED]}, locate("ragas.yml"))

    definitions = Setup.of(project, {}, may_be_public=False).definitions

    assert {name: definitions[name].scorer for name in KEPT} == KEPT
    assert all(
        definitions[name].scorer != old and definitions[name].revision for name, old in CORRECTED.items()
    )
