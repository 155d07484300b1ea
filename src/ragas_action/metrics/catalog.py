"""Every metric on offer.

A metric that a model scores is an entry below. A plain function is marked `@metric` in its own module.
"""

from typing import Annotated, Any, Literal

from annotated_types import Ge, Gt, Le, MinLen

from ragas_action.metrics import checks, retrieval, similarity, tool_calls
from ragas_action.metrics.kind import CONVERSATION, PASSAGES, QUESTION, REFERENCE, RESPONSE, Kind, Share

_Text = Annotated[str, MinLen(1)]
_Weight = Annotated[float, Ge(0)]
_Beta = Annotated[float, Gt(0)]
_Mode = Literal["precision", "recall", "f1"]
_Level = Literal["low", "high"]
_LANGUAGE = {"language": _Text}
_DIRECTION = {"lower_is_better": bool}
_SCALE = {"scale": tuple[float, float]}
_ANSWER = (RESPONSE, REFERENCE)
_ANYTHING = (QUESTION, PASSAGES, REFERENCE, "reference_contexts")
_NOISE: dict[str, Any] = {
    "ragas": "NoiseSensitivity",
    "needs": (QUESTION, RESPONSE, REFERENCE, PASSAGES),
    "calls": 3,
    "calls_per_passage": 2,
    "lower_is_better": True,
}

# fmt: off
_RAG_DEFAULT = (
    Kind("faithfulness", "Faithfulness", (QUESTION, RESPONSE, PASSAGES), calls=2, options=_LANGUAGE),
    Kind("answer_relevancy", "AnswerRelevancy", (QUESTION, RESPONSE),
         aliases=("response_relevancy", "answer_relevance"), calls=1, embeddings=True,
         options={"strictness": Annotated[int, Ge(1), Le(16)], **_LANGUAGE}),
    Kind("context_precision", "ContextPrecisionWithReference", (QUESTION, REFERENCE, PASSAGES),
         aliases=("context_precision_with_reference", "llm_context_precision_with_reference"),
         calls_per_passage=1, options=_LANGUAGE),
    Kind("context_recall", "ContextRecall", (QUESTION, PASSAGES, REFERENCE),
         aliases=("llm_context_recall",), calls=1, options=_LANGUAGE),
)
_RAG_FULL = (
    *_RAG_DEFAULT,
    Kind("answer_similarity", "SemanticSimilarity", _ANSWER,
         aliases=("semantic_similarity",), embeddings=True, options={"threshold": Share}),
    Kind("context_entity_recall", "ContextEntityRecall", (REFERENCE, PASSAGES), calls=2, revision=1,
         options=_LANGUAGE),
    Kind("factual_correctness", "FactualCorrectness", _ANSWER, calls=4, revision=1,
         options={"mode": _Mode, "beta": _Beta, "atomicity": _Level, "coverage": _Level, **_LANGUAGE}),
    Kind("noise_sensitivity", aliases=("noise_sensitivity_relevant",),
         options={"mode": Literal["relevant", "irrelevant"]}, **_NOISE),
    Kind("nv_accuracy", "AnswerAccuracy", (QUESTION, RESPONSE, REFERENCE),
         aliases=("answer_accuracy",), calls=2, options=_LANGUAGE),
    Kind("nv_context_relevance", "ContextRelevance", (QUESTION, PASSAGES),
         aliases=("context_relevance",), calls=2, options=_LANGUAGE),
    Kind("nv_response_groundedness", "ResponseGroundedness", (RESPONSE, PASSAGES),
         aliases=("response_groundedness",), calls=2, options=_LANGUAGE),
)
KINDS = (
    *_RAG_FULL,
    Kind("correctness", "Correctness", (QUESTION, RESPONSE, REFERENCE), calls=1, options=_LANGUAGE),
    Kind("noise_sensitivity_irrelevant", preset={"mode": "irrelevant"}, **_NOISE),
    Kind("answer_correctness", "AnswerCorrectness", (QUESTION, RESPONSE, REFERENCE), calls=3, embeddings=True,
         options={"weights": tuple[_Weight, _Weight], "beta": _Beta, **_LANGUAGE}),
    Kind("context_precision_without_reference", "ContextPrecisionWithoutReference",
         (QUESTION, RESPONSE, PASSAGES),
         aliases=("llm_context_precision_without_reference", "context_utilization"),
         calls_per_passage=1, options=_LANGUAGE),
    Kind("summary_score", "SummaryScore", ("reference_contexts", RESPONSE), aliases=("summarization_score",),
         calls=3, options={"length_penalty": bool, "coeff": Share, **_LANGUAGE}),
    Kind("domain_specific_rubrics", "DomainSpecificRubrics", (RESPONSE,), also_reads=_ANYTHING,
         aliases=("rubrics", "rubrics_score"), calls=1, scale=(1.0, 5.0),
         options={"rubrics": Annotated[dict[str, str], MinLen(2)], "with_reference": bool,
                  **_SCALE, **_DIRECTION, **_LANGUAGE}),
    Kind("instance_specific_rubrics", "InstanceSpecificRubrics", (RESPONSE, "rubrics"), also_reads=_ANYTHING,
         aliases=("instance_rubrics",), calls=1, scale=(1.0, 5.0),
         options={**_SCALE, **_DIRECTION, **_LANGUAGE}),
    Kind("aspect_critic", "_AspectCritic", (RESPONSE,), also_reads=_ANYTHING, calls=1, legacy=True,
         required=("definition",), options={"definition": _Text, "strictness": int, **_DIRECTION}),
    Kind("simple_criteria", "_SimpleCriteriaScore", (RESPONSE,), also_reads=(QUESTION, PASSAGES, REFERENCE),
         aliases=("simple_criteria_score",), calls=1, legacy=True, scale=(0.0, 5.0), required=("definition",),
         options={"definition": _Text, "strictness": int, **_SCALE, **_DIRECTION}),

    Kind("agent_goal_accuracy", "AgentGoalAccuracyWithReference", (CONVERSATION, REFERENCE),
         aliases=("agent_goal_accuracy_with_reference",), calls=2, options=_LANGUAGE),
    Kind("agent_goal_accuracy_without_reference", "AgentGoalAccuracyWithoutReference", (CONVERSATION,),
         calls=2, options=_LANGUAGE),
    Kind("topic_adherence", "TopicAdherence", (CONVERSATION, "reference_topics"),
         aliases=("topic_adherence_score",), calls=5, revision=1, options={"mode": _Mode, **_LANGUAGE}),

    Kind("local_faithfulness", needs=(RESPONSE, PASSAGES), backend="local", revision=1),
    Kind("local_context_recall", needs=(REFERENCE, PASSAGES), backend="local", revision=1),
    Kind("python", backend="python", options={"reuse": bool, **_SCALE, **_DIRECTION}),

    *(kind for module in (similarity, retrieval, tool_calls, checks)
      for kind in vars(module).values() if isinstance(kind, Kind)),
)
# fmt: on

SUITES = {
    "ragas_rag_default": tuple(kind.name for kind in _RAG_DEFAULT),
    "ragas_rag_full": tuple(kind.name for kind in _RAG_FULL),
    "local_rag_default": ("local_faithfulness", "local_context_recall"),
}
NAMES = {name: kind for kind in KINDS for name in (kind.name, *kind.aliases)}


def _squeezed(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))


_BY_SPELLING = {_squeezed(name): kind for name, kind in NAMES.items()}


def lookup(name: str) -> Kind | None:
    """The metric of that name, old or new, however it is cased and spaced."""
    return _BY_SPELLING.get(_squeezed(name))
