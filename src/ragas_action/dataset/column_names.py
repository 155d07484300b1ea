"""The conventional names of columns, in ragas old and new, deepeval and their neighbours."""

import re
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from typing import Any
from unicodedata import normalize

from ragas_action.rows import ANSWER_FIELDS, EXPECTATIONS


def _combined(qualifiers: str, nouns: str) -> str:
    """`true` and `answer` give true_answer, true_answers and answer_true."""
    pairs = [
        (first, f"{noun}{s}") for first in qualifiers.split() for noun in nouns.split() for s in ("", "s")
    ]
    return " ".join(f"{first}_{noun} {noun}_{first}" for first, noun in pairs)


_RIGHT = "reference ref ground_truth gt true gold golden correct expected ideal target desired human expert"
RIGHT_PASSAGE = "reference ground_truth gt true gold golden correct expected relevant"
ACTUAL = "actual generated predicted llm rag bot chatbot assistant ai"
_ANSWER = "answer response output reply completion"
_PASSAGE = "context passage document doc chunk"
_PASSAGE_ID = "context_id passage_id document_id doc_id chunk_id"

_NAMES = {
    # From the surest names to the loosest. Names on one level are equally likely, so two of them are a doubt.
    "id": [],
    "user_input": [
        "question questions",
        "input query queries user_query user_question",
        "prompt inputs",
        "turns conversation",
        "question_text query_text user_message user_prompt user_content",
        "request",
    ],
    "response": [
        "actual_output actual_answer actual_response generated_answer generated_response "
        "model_response model_output llm_answer llm_response rag_answer predicted_answer prediction "
        "responses",
        f"{_combined(ACTUAL, _ANSWER)} model_responses model_outputs predictions",
    ],
    "retrieved_contexts": [
        "retrieved_context retrieval_context retrieval_contexts retrieved_documents retrieved_docs "
        "retrieved_passages retrieved_chunks",
        "contexts",
        f"{_combined('retrieved', _PASSAGE)} retrieval_results retrieved_results",
    ],
    "retrieved_context_ids": [
        "retrieved_ids retrieved_doc_ids context_ids",
        _combined("retrieved", _PASSAGE_ID),
    ],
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
        f"{_combined(_RIGHT, _ANSWER)} right_answer accepted_answers acceptable_answers answer_key",
        "expected_result reference_text gt",
    ],
    "other_references": ["alternative_answers alternative_references alternate_answers answer_aliases"],
    "reference_contexts": [
        "reference_context ground_truth_context ground_truth_contexts expected_context expected_contexts "
        "gold_context gold_contexts gold_passages",
        # A reference document is more often the name of a file than its text.
        f"{_combined(RIGHT_PASSAGE, 'context passage chunk')} ground_truth_documents ground_truth_docs",
    ],
    "reference_context_ids": [
        "reference_ids reference_doc_ids expected_doc_ids relevant_doc_ids retrieval_gt",
        f"{_combined(RIGHT_PASSAGE, _PASSAGE_ID)} expected_ids relevant_ids qrels",
    ],
    "reference_tool_calls": ["expected_tools expected_tool_calls", "reference_tools"],
    "reference_topics": [],
    "rubrics": [],
    "must_contain": ["must_include should_contain"],
    "must_not_contain": ["must_not_include should_not_contain"],
    "expect": ["is_impossible unanswerable should_refuse"],
    "history": [
        "conversation_history chat_history message_history dialog_history dialogue_history previous_messages"
    ],
    "conversation_id": ["dialog_id dialogue_id metadata_conversation_id"],
    "tags": ["tag"],
    "group": [],
    "critical": [],
    # These two are no fields: what they hold depends on the columns beside them.
    "answer": ["answers", "output outputs", "final_response"],
    "context": ["passages passage documents document source_documents chunks docs"],
}

FIELDS = tuple(name for name in _NAMES if name not in ("answer", "context"))
REFERENCE_FIELDS = tuple(name for name in FIELDS if name.startswith("reference"))
GOLDEN_FIELDS = (*EXPECTATIONS, "other_references")
"""What a row says of the right answer."""

# What a member of an object cell means depends on the object: `expected_output.answer` is the reference.
# Members are listed by their own meaning, and `text` is one whose name says nothing.
_MEMBERS = {
    "user_input": {name: name for name in _NAMES if name not in ("id", "group", "critical")}
    | {"text": "user_input"},
    "answer": {name: name for name in (*GOLDEN_FIELDS, *ANSWER_FIELDS, "usage", "cost", "answer", "context")}
    | {"response": "answer", "text": "answer"},
    "response": {name: name for name in (*ANSWER_FIELDS, "usage", "cost")}
    | {"answer": "response", "text": "response", "context": "retrieved_contexts"},
    "reference": {name: name for name in GOLDEN_FIELDS}
    | dict.fromkeys(("answer", "response", "text"), "reference")
    | dict.fromkeys(("context", "retrieved_contexts"), "reference_contexts")
    | {"retrieved_context_ids": "reference_context_ids", "tool_calls": "reference_tool_calls"},
}
_WRAPPERS = {"vars": "user_input", "item": "user_input", "expectations": "reference", "assert": "reference"}
_TEXT_MEMBERS = ("text", "content", "result", "message", "value")
_MEMBER_LEVEL = 10
_DOTTED = re.compile(r"(.{1,200})\.([^.]*)")
# LangSmith's CSV joins an object's name to its member's.
_JOINED = re.compile(r"(inputs?(?=_(?:question|query|input|prompt)$)|outputs?)_(.+)", re.IGNORECASE)


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """`User Input`, `userInput` and `user_input` are one name."""
    return re.sub(r"[\W_]+", "", normalize("NFKC", name).casefold())


def member(holder: Mapping[Any, Any], names: Iterable[str]) -> Any:
    """The object's value under the first of these folded names that has one, or None."""
    given = {fold(str(name)): value for name, value in holder.items() if value is not None}
    return next((given[name] for name in names if name in given), None)


def words(name: str) -> list[str]:
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name).lower().split()


_MEANINGS = {
    name.replace("_", ""): (meaning, level)
    for meaning, levels in _NAMES.items()
    for level, names in reversed(list(enumerate([meaning, *levels])))
    for name in names.split()
}


@lru_cache(maxsize=4096)
def _lookup(name: str) -> tuple[str | None, int]:
    """The name's meaning, and its looseness. A member of an object is looser than any column."""
    if parts := _DOTTED.fullmatch(name) or _JOINED.fullmatch(name):
        holder, inner = holder_meaning(parts[1]), fold(parts[2])
        own, level = ("text", _MEMBER_LEVEL - 1) if inner in _TEXT_MEMBERS else _MEANINGS.get(inner, ("", 0))
        if holder and own in _MEMBERS[holder]:
            return _MEMBERS[holder][own], _MEMBER_LEVEL + level
    return _MEANINGS.get(fold(name), (None, 0))


def meaning(name: str) -> str | None:
    """The field that a column's name suggests, or `answer` or `context`."""
    return _lookup(name)[0]


def looseness(name: str) -> int:
    """0 for a field's own name, and more for each less sure one."""
    return _lookup(name)[1]


def holder_meaning(name: str) -> str | None:
    """For a column whose objects may hold several fields, such as `inputs`: the field that it is about."""
    meant = _WRAPPERS.get(fold(name)) or meaning(name)
    return meant if meant in _MEMBERS else None


def is_plural(name: str) -> bool:
    """Whether a column of references is by its name a list, even when a CSV holds it as text."""
    return fold(name).endswith(("truths", "references", "answers", "responses", "generationgt"))


def has_any(columns: Iterable[str], names: str) -> bool:
    """Whether a column has one of these names, which have spaces between them."""
    return not set(map(fold, names.split())).isdisjoint(map(fold, columns))


def is_deepeval(columns: Collection[str]) -> bool:
    outputs = "actual_output expected_output expected_outcome retrieval_context"
    return has_any(columns, "input turns scenario") and has_any(columns, outputs)
