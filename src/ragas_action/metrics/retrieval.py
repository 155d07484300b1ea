"""Metrics that compare what was retrieved with gold passages or their ids."""

import operator
from collections.abc import Callable, Iterable
from math import log2
from typing import Annotated, Any

from annotated_types import Ge

from ragas_action.metrics.kind import PASSAGES, Share, metric
from ragas_action.metrics.passages import holds, letter_count, letters_found, lies_in, overlaps
from ragas_action.metrics.quotations import as_retrieved
from ragas_action.plumbing import packages

_IDS = ("retrieved_context_ids", "reference_context_ids")
_TEXTS = (PASSAGES, "reference_contexts")
_TOP = {"k": Annotated[int, Ge(1)]}
_RANKED: dict[str, Any] = {"either": (_IDS, _TEXTS), "revision": 1, "options": _TOP}


@metric(*_IDS, ragas="_IDBasedContextRecall")
def id_based_context_recall(retrieved_context_ids: list[str], reference_context_ids: list[str]) -> float:
    return len({*retrieved_context_ids} & {*reference_context_ids}) / len({*reference_context_ids})


@metric(*_IDS, ragas="_IDBasedContextPrecision")
def id_based_context_precision(retrieved_context_ids: list[str], reference_context_ids: list[str]) -> float:
    return len({*retrieved_context_ids} & {*reference_context_ids}) / len({*retrieved_context_ids})


@metric(*_TEXTS, revision=2, options={"threshold": Share})
def non_llm_context_recall(
    retrieved_contexts: list[str], reference_contexts: list[str], threshold: float = 0.5
) -> float:
    def is_found(gold: str) -> bool:
        if any(_resembles(passage, gold, threshold) for passage in retrieved_contexts):
            return True
        pieces = [passage for passage in retrieved_contexts if overlaps(passage, gold)]
        return bool(pieces) and letters_found(gold, retrieved_contexts) == letter_count(gold)

    golds = _golds(reference_contexts, retrieved_contexts)
    return sum(map(is_found, golds)) / len(golds)


@metric(*_TEXTS, aliases=("non_llm_context_precision",), revision=2, options={"threshold": Share})
def non_llm_context_precision_with_reference(
    retrieved_contexts: list[str], reference_contexts: list[str], threshold: float = 0.5
) -> float:
    """Average precision, over the relevant passages that were retrieved."""
    golds = _golds(reference_contexts, retrieved_contexts)
    ranks = [
        rank
        for rank, passage in enumerate(retrieved_contexts, 1)
        if any(lies_in(passage, gold) or _resembles(passage, gold, threshold) for gold in golds)
    ]
    return sum(hits / rank for hits, rank in enumerate(ranks, 1)) / max(len(ranks), 1)


def _resembles(passage: str, gold: str, threshold: float) -> bool:
    packages.require("overlap")
    from rapidfuzz.distance import Levenshtein

    # Rounded, or a similarity of 1 - 8/10 would fall short of a threshold of 0.2.
    return holds(passage, gold) or round(Levenshtein.normalized_similarity(passage, gold), 9) >= threshold


@metric(*_TEXTS, revision=1, options=_TOP)
def passage_recall(
    retrieved_contexts: list[str], reference_contexts: list[str], k: int | None = None
) -> float:
    golds, top = _golds(reference_contexts, retrieved_contexts), retrieved_contexts[:k]
    if total := sum(map(letter_count, golds)):
        return sum(letters_found(gold, top) for gold in golds) / total
    return sum(any(holds(passage, gold) for passage in top) for gold in golds) / len(golds)  # only symbols


@metric(*_IDS, *_TEXTS, aliases=("mean_reciprocal_rank",), **_RANKED)
def mrr(k: int | None = None, **row: Any) -> float:
    gains, _ = _gains(k, **row)
    return 1 / min(gains) if gains else 0.0


@metric(*_IDS, *_TEXTS, **_RANKED)
def hit_rate(k: int | None = None, **row: Any) -> float:
    gains, _ = _gains(k, **row)
    return float(bool(gains))


@metric(*_IDS, *_TEXTS, also_reads=("reference_context_grades",), **_RANKED)
def ndcg(k: int | None = None, **row: Any) -> float:
    gains, missed = _gains(k, **row)
    ideal = enumerate(sorted([*gains.values(), *missed], reverse=True)[:k], 1)
    return _discounted(gains.items()) / _discounted(ideal)


def _discounted(gains: Iterable[tuple[int, float]]) -> float:
    return sum(gain / log2(rank + 1) for rank, gain in gains)


def _gains(
    k: int | None,
    retrieved_context_ids: list[str] | None,
    reference_context_ids: list[str] | None,
    retrieved_contexts: list[str] | None,
    reference_contexts: list[str] | None,
    reference_context_grades: dict[str, float] | None = None,
) -> tuple[dict[int, float], list[float]]:
    """The gain at each of the first k ranks that brings a new gold item, and the grades of those missed."""
    matches: Callable[[str, str], bool]
    if reference_context_ids and retrieved_context_ids is not None:
        results, matches = retrieved_context_ids, operator.eq
        missing = dict(reference_context_grades or dict.fromkeys(_not_blank(reference_context_ids), 1))
    else:
        results, matches = retrieved_contexts or [], overlaps
        missing = dict.fromkeys(_golds(reference_contexts or [], results), 1)
    gains = {}
    for rank, result in enumerate(results[:k], 1):
        if brought := [gold for gold in missing if matches(result, gold)]:
            gains[rank] = max(missing.pop(gold) for gold in brought)
    return gains, list(missing.values())


def _golds(gold_passages: list[str], retrieved: list[str]) -> list[str]:
    """The gold passages, each with the light edits that the retrieved text shows."""
    golds = _not_blank(gold_passages)
    others = [passage for passage in retrieved if passage not in golds]
    return [gold if gold in retrieved else as_retrieved(gold, others) for gold in golds]


def _not_blank(texts: list[str]) -> list[str]:
    return [text for text in texts if text.strip()]
