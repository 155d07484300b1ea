"""ragas's metrics where its formula is wrong, and two of its prompts used alone. All prompts stay its own."""

from typing import Any

from ragas.metrics import collections
from ragas.metrics.collections.answer_relevancy.util import (
    AnswerRelevanceInput,
    AnswerRelevanceOutput,
    AnswerRelevancePrompt,
)
from ragas.metrics.result import MetricResult

from ragas_action.judge.errors import Unscored
from ragas_action.scoring.ragas.session import CURRENT

_NO_CLAIMS_IN_EITHER = "Neither the answer nor the reference makes a claim that can be checked."
NOTHING_EXPECTED = "The judge found nothing to check in the reference."


class FactualCorrectness(collections.FactualCorrectness):  # type: ignore[misc]
    """ragas's recall divides a count of the answer's claims by a count that mixes in the reference's."""

    async def ascore(self, response: str, reference: str) -> MetricResult:
        stated: Any = ()
        expected: Any = ()
        if self.mode != "recall":
            stated = await self._decompose_and_verify_claims(response, reference)
        if self.mode != "precision" or not len(stated):
            expected = await self._decompose_and_verify_claims(reference, response)
        if not len(stated) and not len(expected):
            if self.mode == "recall":
                raise Unscored("not_applicable", NOTHING_EXPECTED)
            raise Unscored("no_claims", _NO_CLAIMS_IN_EITHER)
        precision, recall = (sum(side) / max(len(side), 1) for side in (stated, expected))
        weight = self.beta**2
        both = (1 + weight) * precision * recall / (weight * precision + recall or 1)
        return MetricResult(value=round({"precision": precision, "recall": recall, "f1": both}[self.mode], 2))


class AnswerCorrectness(collections.AnswerCorrectness):  # type: ignore[misc]
    """ragas gives full factual credit to an answer that states nothing."""

    async def ascore(self, user_input: str, response: str, reference: str) -> MetricResult:
        result = await super().ascore(user_input, response, reference)
        stated, expected = (exchange.reply["statements"] for exchange in CURRENT.get().exchanges[:2])
        if not stated and not expected:
            raise Unscored("no_claims", _NO_CLAIMS_IN_EITHER)
        return result if stated else MetricResult(value=result.value - self.weights[0] / sum(self.weights))


class ContextEntityRecall(collections.ContextEntityRecall):  # type: ignore[misc]
    """ragas gives 0 where the reference names no entity."""

    def _compute_recall_score(self, reference_entities: list[str], context_entities: list[str]) -> Any:
        if not reference_entities:
            raise Unscored("not_applicable", "The reference names no entity.")
        return super()._compute_recall_score(reference_entities, context_entities)


class TopicAdherence(collections.TopicAdherence):  # type: ignore[misc]
    """ragas gives 0 where every topic was off topic and was rightly declined."""

    def _compute_score(self, topic_answered: Any, topic_classifications: Any) -> Any:
        if not topic_answered.any() and not topic_classifications.any():
            return 1.0
        return super()._compute_score(topic_answered, topic_classifications)


class Noncommittal(collections.BaseMetric):  # type: ignore[misc]
    """1 where the prompt of answer relevancy calls a text evasive."""

    def __init__(self, llm: Any, name: str) -> None:
        self.llm, self.prompt = llm, AnswerRelevancePrompt()
        super().__init__(name=name)

    async def ascore(self, response: str) -> MetricResult:
        prompt = self.prompt.to_string(AnswerRelevanceInput(response=response))
        return MetricResult(value=(await self.llm.agenerate(prompt, AnswerRelevanceOutput)).noncommittal)


class Claimless(collections.Faithfulness):  # type: ignore[misc]
    """1 where the first prompt of faithfulness finds no claim in a text."""

    async def ascore(self, user_input: str, response: str) -> MetricResult:
        return MetricResult(value=not await self._create_statements(user_input, response))
