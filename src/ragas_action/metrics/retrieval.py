"""Metrics that compare what was retrieved with gold passages or their ids."""

from math import log2
from typing import Annotated, Any

from annotated_types import Ge

from ragas_action import packages
from ragas_action.metrics.kind import PASSAGES, Share, metric
from ragas_action.metrics.passages import holds, letter_count, letters_found, lies_in, overlaps

_IDS = ("retrieved_context_ids", "reference_context_ids")
_TEXTS = (PASSAGES, "reference_contexts")
_TOP = {"k": Annotated[int, Ge(1)]}
_RANKED: dict[str, Any] = {"either": (_IDS, _TEXTS), "options": _TOP}


@metric(*_IDS, ragas="_IDBasedContextRecall")
def id_based_context_recall(retrieved_context_ids: list[str], reference_context_ids: list[str]) -> float:
    return len({*retrieved_context_ids} & {*reference_context_ids}) / len({*reference_context_ids})


@metric(*_IDS, ragas="_IDBasedContextPrecision")
def id_based_context_precision(retrieved_context_ids: list[str], reference_context_ids: list[str]) -> float:
    return len({*retrieved_context_ids} & {*reference_context_ids}) / len({*retrieved_context_ids})


@metric(*_TEXTS, revision=1, options={"threshold": Share})
def non_llm_context_recall(
    retrieved_contexts: list[str], reference_contexts: list[str], threshold: float = 0.5
) -> float:
    def is_found(gold: str) -> bool:
        if any(_resembles(passage, gold, threshold) for passage in retrieved_contexts):
            return True
        pieces = [passage for passage in retrieved_contexts if overlaps(passage, gold)]
        return bool(pieces) and letters_found(gold, retrieved_contexts) == letter_count(gold)

    golds = _not_blank(reference_contexts)
    return sum(map(is_found, golds)) / len(golds)


@metric(*_TEXTS, aliases=("non_llm_context_precision",), revision=1, options={"threshold": Share})
def non_llm_context_precision_with_reference(
    retrieved_contexts: list[str], reference_contexts: list[str], threshold: float = 0.5
) -> float:
    """Average precision, over the relevant passages that were retrieved."""
    golds = _not_blank(reference_contexts)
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


@metric(*_TEXTS, options=_TOP)
def passage_recall(
    retrieved_contexts: list[str], reference_contexts: list[str], k: int | None = None
) -> float:
    golds, top = _not_blank(reference_contexts), retrieved_contexts[:k]
    if total := sum(map(letter_count, golds)):
        return sum(letters_found(gold, top) for gold in golds) / total
    return sum(any(holds(passage, gold) for passage in top) for gold in golds) / len(golds)  # only symbols


@metric(*_IDS, *_TEXTS, aliases=("mean_reciprocal_rank",), **_RANKED)
def mrr(k: int | None = None, **row: list[str] | None) -> float:
    ranks, _ = _hits(k, **row)
    return 1 / ranks[0] if ranks else 0.0


@metric(*_IDS, *_TEXTS, **_RANKED)
def hit_rate(k: int | None = None, **row: list[str] | None) -> float:
    ranks, _ = _hits(k, **row)
    return float(bool(ranks))


@metric(*_IDS, *_TEXTS, **_RANKED)
def ndcg(k: int | None = None, **row: list[str] | None) -> float:
    ranks, missed = _hits(k, **row)
    ideal = range(1, len(ranks) + missed + 1)[:k]
    return sum(1 / log2(rank + 1) for rank in ranks) / sum(1 / log2(rank + 1) for rank in ideal)


def _hits(
    k: int | None,
    retrieved_context_ids: list[str] | None,
    reference_context_ids: list[str] | None,
    retrieved_contexts: list[str] | None,
    reference_contexts: list[str] | None,
) -> tuple[list[int], int]:
    """The ranks among the first k that bring a new gold item, and how many gold items none brings."""
    by_id = bool(reference_context_ids) and retrieved_context_ids is not None
    missing = set(_not_blank((reference_context_ids if by_id else reference_contexts) or []))
    ranks = []
    for rank, item in enumerate(((retrieved_context_ids if by_id else retrieved_contexts) or [])[:k], 1):
        if brought := missing & {item} if by_id else {gold for gold in missing if overlaps(item, gold)}:
            ranks.append(rank)
            missing -= brought
    return ranks, len(missing)


def _not_blank(texts: list[str]) -> list[str]:
    return [text for text in texts if text.strip()]
