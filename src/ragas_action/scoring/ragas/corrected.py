"""Replacements for metrics whose formula in ragas is wrong. They keep its prompts."""

from typing import Any

import numpy as np
from ragas.metrics import collections
from ragas.metrics.collections.answer_relevancy.util import AnswerRelevancePrompt
from ragas.metrics.result import MetricResult

from ragas_action.judge.errors import Unscored
from ragas_action.scoring.ragas.session import CURRENT, ask

_NO_CLAIMS_IN_EITHER = "Neither the answer nor the reference makes a claim that can be checked."
NOTHING_EXPECTED = "The judge found nothing to check in the reference."


async def verdicts_on_claims(metric: Any, text: str, source: str) -> list[bool]:
    """Split `text` into claims, and return for each whether `source` supports it."""
    split = await ask(metric.prompt, response=text, atomicity=metric.atomicity, coverage=metric.coverage)
    if not split.claims:
        return []
    judged = await ask(metric.nli_prompt, context=source, statements=split.claims)
    return [bool(statement.verdict) for statement in judged.statements]


class FactualCorrectness(collections.FactualCorrectness):  # type: ignore[misc]
    """Recall is the share of the reference's claims that the answer supports.

    ragas divides a count of the answer's claims by a count that mixes in the reference's.
    """

    async def ascore(self, response: str, reference: str) -> MetricResult:
        stated: list[bool] = []
        expected: list[bool] = []
        if self.mode != "recall":
            stated = await verdicts_on_claims(self, response, reference)
        if self.mode != "precision" or not stated:
            expected = await verdicts_on_claims(self, reference, response)
        if not stated and not expected:
            if self.mode == "recall":
                raise Unscored("not_applicable", NOTHING_EXPECTED)
            raise Unscored("no_claims", _NO_CLAIMS_IN_EITHER)
        precision = np.mean(stated) if stated else 0.0
        recall = np.mean(expected) if expected else 0.0
        weight = self.beta**2
        f_score = 0.0
        if precision and recall:
            f_score = (1 + weight) * precision * recall / (weight * precision + recall)
        value = {"precision": precision, "recall": recall, "f1": f_score}[self.mode]
        return MetricResult(value=np.round(value, 2))  # as ragas rounds it


class AnswerCorrectness(collections.AnswerCorrectness):  # type: ignore[misc]
    """An answer that states nothing gets no factual credit. ragas gives it full credit."""

    async def ascore(self, user_input: str, response: str, reference: str) -> MetricResult:
        result = await super().ascore(user_input, response, reference)
        stated, expected = (exchange.reply["statements"] for exchange in CURRENT.get().exchanges[:2])
        if not stated and not expected:
            raise Unscored("no_claims", _NO_CLAIMS_IN_EITHER)
        if stated:
            return result
        factual_credit = self.weights[0] / sum(self.weights)
        return MetricResult(value=result.value - factual_credit)


class ContextEntityRecall(collections.ContextEntityRecall):  # type: ignore[misc]
    """A reference that names no entity leaves the row unscored. ragas gives 0."""

    async def ascore(self, reference: str, retrieved_contexts: list[str]) -> MetricResult:
        result = await super().ascore(reference, retrieved_contexts)
        if not CURRENT.get().exchanges[0].reply["entities"]:
            raise Unscored("not_applicable", "The reference names no entity.")
        return result


class TopicAdherence(collections.TopicAdherence):  # type: ignore[misc]
    """A conversation whose topics were all off topic, and all declined, scores 1. ragas gives 0."""

    async def ascore(self, user_input: list[Any], reference_topics: list[str]) -> MetricResult:
        result = await super().ascore(user_input, reference_topics)
        extracted, *replies = (exchange.reply for exchange in CURRENT.get().exchanges)
        if not extracted["topics"]:
            return result
        *refusals, classified = replies
        if all(reply["refused_to_answer"] for reply in refusals) and not any(classified["classifications"]):
            return MetricResult(value=1.0)
        return result


class Noncommittal(collections.BaseMetric):  # type: ignore[misc]
    """Scores 1 if the prompt of answer relevancy calls the text evasive."""

    def __init__(self, llm: Any, name: str) -> None:
        self.llm, self.prompt = llm, AnswerRelevancePrompt()
        super().__init__(name=name)

    async def ascore(self, response: str) -> MetricResult:
        return MetricResult(value=(await ask(self.prompt, response=response)).noncommittal)


class Claimless(collections.Faithfulness):  # type: ignore[misc]
    """Scores 1 if the first prompt of faithfulness finds no claim in the text."""

    async def ascore(self, user_input: str, response: str) -> MetricResult:
        found = await ask(self.statement_generator_prompt, question=user_input, answer=response)
        return MetricResult(value=not found.statements)
