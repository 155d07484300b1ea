"""The conventional names of columns, in ragas old and new, deepeval and their neighbours."""

import re
from functools import lru_cache
from unicodedata import normalize

from ragas_action.rows import ANSWER_FIELDS

_NAMES = {
    # From the surest names to the loosest. Names on one level are equally likely, so two of them are a doubt.
    "id": [],
    "user_input": [
        "question questions",
        "input query queries user_query user_question",
        "prompt inputs",
        "turns conversation",
    ],
    "response": [
        "actual_output actual_answer actual_response generated_answer generated_response "
        "model_response model_output llm_answer llm_response rag_answer predicted_answer prediction responses"
    ],
    "retrieved_contexts": [
        "retrieved_context retrieval_context retrieval_contexts retrieved_documents retrieved_docs "
        "retrieved_passages retrieved_chunks",
        "contexts",
    ],
    "retrieved_context_ids": ["retrieved_ids retrieved_doc_ids context_ids"],
    "tool_calls": ["tools_called"],
    "messages": [],
    "usage": ["token_usage usage_metadata"],
    "cost": ["cost_usd total_cost"],
    "answer_extra": [],
    "reference": [
        "ground_truth",
        "ground_truths references expected_output expected_answer expected_response reference_answer "
        "reference_answers reference_output ground_truth_answer gt_answer gold_answer golden_answer "
        "golden_answers correct_answer ideal_answer generation_gt truth",
        "expected_outcome expected ideal gold",
    ],
    "other_references": ["alternative_answers alternative_references alternate_answers answer_aliases"],
    "reference_contexts": [
        "reference_context ground_truth_context ground_truth_contexts expected_context expected_contexts "
        "gold_context gold_contexts gold_passages"
    ],
    "reference_context_ids": [
        "reference_ids reference_doc_ids expected_doc_ids relevant_doc_ids retrieval_gt"
    ],
    "reference_tool_calls": ["expected_tools expected_tool_calls"],
    "reference_topics": [],
    "rubrics": [],
    "must_contain": ["must_include should_contain"],
    "must_not_contain": ["must_not_include should_not_contain"],
    "expect": [],
    "history": [
        "conversation_history chat_history message_history dialog_history dialogue_history previous_messages"
    ],
    "conversation_id": ["dialog_id dialogue_id"],
    "tags": ["tag"],
    "group": [],
    "critical": [],
    # These two are no fields: what they hold depends on the columns beside them.
    "answer": ["answers", "output outputs"],
    "context": ["passages passage documents document source_documents chunks docs"],
}

FIELDS = tuple(name for name in _NAMES if name not in ("answer", "context"))
REFERENCE_FIELDS = tuple(name for name in FIELDS if name.startswith("reference"))
CHECK_FIELDS = ("must_contain", "must_not_contain", "expect")
_ANSWERS = {*ANSWER_FIELDS, *REFERENCE_FIELDS, *CHECK_FIELDS, "other_references", "answer"}
_GOLDEN_PREFIXES = ("reference", "groundtruth", "expected", "rubric")


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """`User Input`, `userInput` and `user_input` are one name."""
    return re.sub(r"[\W_]+", "", normalize("NFKC", name).casefold())


_MEANINGS = {
    fold(name): (meaning, level)
    for meaning, levels in _NAMES.items()
    for level, names in enumerate([meaning, *levels])
    for name in names.split()
}


TOKEN_COUNTS = {
    fold(name): side
    for side, names in {
        "input": "input_tokens prompt_tokens prompt_token_count prompt_eval_count",
        "output": "output_tokens completion_tokens candidates_token_count eval_count",
        "total": "total_tokens total_token_count",
    }.items()
    for name in names.split()
}


def meaning(name: str) -> str | None:
    """The field that a column's name suggests, or `answer` or `context`."""
    return _MEANINGS.get(fold(name), (None,))[0]


def looseness(name: str) -> int:
    """0 for a field's own name, and more for each less sure one."""
    return _MEANINGS[fold(name)][1]


def gives_answer_away(column: str) -> bool:
    """Whether a column is by its name an answer, a reference or a check, which no application may see."""
    return meaning(column) in _ANSWERS or fold(column).startswith(_GOLDEN_PREFIXES)


def is_plural(name: str) -> bool:
    """Whether a column of references is by its name a list, even when a CSV holds it as text."""
    return fold(name).endswith(("truths", "references", "answers", "generationgt"))
