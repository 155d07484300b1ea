"""Chooses the few metrics that `init` writes, from a dataset's columns."""

from ragas_action.dataset import Dataset
from ragas_action.dataset.table import quoted
from ragas_action.errors import DataError
from ragas_action.metrics.catalog import NAMES
from ragas_action.metrics.kind import CONVERSATION, QUESTION, REFERENCE
from ragas_action.rows import ANSWER_FIELDS, Row

_MOST_CALLS = 5
"""The judge calls that a new row may cost."""
# Each line is one thing to measure, the most important first. Of its metrics, the first that fits is taken.
_WITH_A_JUDGE = (
    ("correctness", "agent_goal_accuracy", "factual_correctness"),
    ("faithfulness", "nv_response_groundedness"),
    ("instance_specific_rubrics",),
    ("tool_call_accuracy",),
    ("passage_recall", "id_based_context_recall", "context_recall", "nv_context_relevance"),
    ("topic_adherence",),
)
_WITH_THE_LOCAL_JUDGE = (
    ("rouge_score",),
    ("local_faithfulness",),
    ("tool_call_accuracy",),
    ("passage_recall", "id_based_context_recall", "local_context_recall"),
)
_LAST_RESORTS = ("answer_relevancy", "agent_goal_accuracy_without_reference")
"""For answers that nothing else can score. They have nothing to compare with, and move with the wording."""
_RANKING = ("mrr", "ndcg")
_BY_RECALL = ("factual_correctness", "rouge_score")
"""In their default mode, these mark down further true detail."""


def has_answers(dataset: Dataset) -> bool:
    """Whether any row holds an answer. Blank answer columns are placeholders for a run to fill."""
    return any(_fields(row) & {*ANSWER_FIELDS, CONVERSATION} for row in dataset.rows)


def scored_fields(dataset: Dataset) -> set[str]:
    """The dataset's own fields, with those that a target will give if it holds no answers."""
    fields = set().union(*map(_fields, dataset.rows))
    if has_answers(dataset):
        return fields
    if "reference_tool_calls" in fields or QUESTION not in fields:
        return fields | {CONVERSATION}
    if "reference_context_ids" in fields and "reference_contexts" not in fields:
        fields.add("retrieved_context_ids")
    return fields | {"response", "retrieved_contexts"}


def fitting_metrics(dataset: Dataset, *, local_judge: bool) -> dict[str, str]:
    """Each metric with its settings in YAML. Ranking blocks a merge only where no answer is scored."""
    fields = scored_fields(dataset)
    chosen: list[str] = []
    for names in _WITH_THE_LOCAL_JUDGE if local_judge else _WITH_A_JUDGE:
        chosen += _affordable(names, chosen, fields)[:1]
    if not (local_judge or _scores_answers(chosen)):
        chosen += _affordable(_LAST_RESORTS, chosen, fields)[:1]
    metrics = {name: "{mode: recall}" if name in _BY_RECALL else "" for name in chosen}
    for name in _affordable(_RANKING, [], fields):
        metrics[name] = "{gate: false}" if _scores_answers(chosen) else ""
    if not metrics:
        what = f"No metric can be computed from the fields {quoted(dataset.columns)}."
        fix = "Name the other columns, like --columns reference=COLUMN"
        fix += ", or leave out --judge local." if local_judge else "."
        raise DataError(what, where=dataset.source, fix=fix)
    return metrics


def _affordable(names: tuple[str, ...], chosen: list[str], fields: set[str]) -> list[str]:
    """Those of the metrics that the fields allow, and for which the chosen ones leave enough calls."""
    return [name for name in names if _fits(name, fields) and _calls([*chosen, name], fields) <= _MOST_CALLS]


def _scores_answers(names: list[str]) -> bool:
    return any(NAMES[name].reads != "retrieval" for name in names)


def _fits(name: str, fields: set[str]) -> bool:
    kind = NAMES[name]
    return any(fields.issuperset(needs) for needs in kind.either or [kind.needs])


def _calls(names: list[str], fields: set[str]) -> int:
    """The judge calls for one row, allowing for a second reference and for asking if the answer declines."""
    kinds = [NAMES[name] for name in names]
    calls = sum(kind.calls for kind in kinds)
    if "other_references" in fields:
        calls += sum(kind.calls for kind in kinds if REFERENCE in kind.needs + kind.also_reads)
    return calls + 1 if "expect" in fields else calls


def _fields(row: Row) -> set[str]:
    """The fields that have a value, as the catalogue names them."""
    fields = {name for name, value in row if value}
    if isinstance(row.user_input, list):
        if not row.response:  # With one, the last turn is scored as the question.
            fields.remove(QUESTION)
        if any(message.type == "ai" for message in row.user_input):
            fields.add(CONVERSATION)
    return fields | {CONVERSATION} if row.messages or row.tool_calls else fields
