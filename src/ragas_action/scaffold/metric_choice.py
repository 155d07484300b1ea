"""The metrics that a dataset's columns allow."""

from ragas_action.dataset import Dataset
from ragas_action.metrics.catalog import NAMES, SUITES
from ragas_action.metrics.kind import CONVERSATION, QUESTION
from ragas_action.rows import ANSWER_FIELDS, Row

_WITHOUT_A_JUDGE = ("mrr", "ndcg", "passage_recall", "id_based_context_recall", "tool_call_accuracy")
_LAST_RESORTS = ("agent_goal_accuracy_without_reference", "nv_context_relevance", "nv_response_groundedness")


def has_answers(dataset: Dataset) -> bool:
    """Blank answer columns are placeholders for a run to fill."""
    return any(_fields(row) & {*ANSWER_FIELDS, CONVERSATION} for row in dataset.rows)


def scored_fields(dataset: Dataset) -> set[str]:
    """The dataset's own fields, with those that a target will give if it holds no answers."""
    fields = set().union(*map(_fields, dataset.rows))
    if has_answers(dataset):
        return fields
    if "reference_tool_calls" in fields or QUESTION not in fields:
        return fields | {CONVERSATION}
    by_id = "reference_context_ids" in fields and "reference_contexts" not in fields
    return fields | {"response", "retrieved_contexts", *["retrieved_context_ids"] * by_id}


def fitting_metrics(fields: set[str], *, local_judge: bool) -> list[str]:
    """One of them checks the answer against the reference, wherever there are both."""

    def fit(*names: str) -> list[str]:
        return [
            name for name in names if any(map(fields.issuperset, NAMES[name].either or [NAMES[name].needs]))
        ]

    if local_judge:
        return fit(*SUITES["local_rag_default"], "rouge_score", *_WITHOUT_A_JUDGE)
    metrics = fit(*SUITES["ragas_rag_default"]) + (fit("factual_correctness") or fit("agent_goal_accuracy"))
    metrics += fit("topic_adherence", "instance_specific_rubrics", *_WITHOUT_A_JUDGE)
    return metrics or fit(*_LAST_RESORTS)


def _fields(row: Row) -> set[str]:
    """The fields that have a value, as the catalogue names them."""
    fields = {name for name, value in row if value}
    if isinstance(row.user_input, list):
        fields.remove(QUESTION)
        if any(message.type == "ai" for message in row.user_input):
            fields.add(CONVERSATION)
    return fields | {CONVERSATION} if row.messages or row.tool_calls else fields
