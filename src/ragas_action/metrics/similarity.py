"""Metrics that compare the answer's text with the reference. Their libraries are imported on first use."""

from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import pairwise
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, ValidationError

from ragas_action.metrics.checks import says
from ragas_action.metrics.kind import REFERENCE, RESPONSE, metric
from ragas_action.metrics.reading import reader_text
from ragas_action.metrics.words import normalized, spaced, words
from ragas_action.plumbing import packages
from ragas_action.plumbing.model import Settings


class _BleuOptions(Settings):
    smooth_method: Literal["none", "floor", "add-k", "exp"] = "exp"
    smooth_value: float | None = Field(None, ge=0)
    force: bool = False
    lowercase: bool = False
    tokenize: str | None = None
    use_effective_order: bool = True


class _ChrfOptions(Settings):
    char_order: int = Field(6, ge=0)
    word_order: int = Field(0, ge=0)
    beta: float = Field(2, ge=0)
    remove_whitespace: bool = True
    eps_smoothing: bool = False


def _sacrebleu_options(model: type[Settings]) -> dict[str, Any]:
    """The `kwargs` option. It is checked, and kept as written because the scorer digest holds it."""

    def checked(written: dict[str, Any]) -> dict[str, Any]:
        try:
            model.model_validate(written, strict=True)
        except ValidationError as error:
            key, known = error.errors()[0]["loc"][0], ", ".join(model.model_fields)
            raise ValueError(f"sacrebleu does not take this `{key}`; its options are {known}") from None
        return written

    return {"kwargs": Annotated[dict[str, Any], AfterValidator(checked)]}


@metric(RESPONSE, REFERENCE, aliases=("bleu",), revision=1, options=_sacrebleu_options(_BleuOptions))
def bleu_score(response: str, reference: str, kwargs: dict[str, Any] | None = None) -> float:
    packages.require("overlap")
    from sacrebleu.compat import corpus_bleu

    options = _BleuOptions(**kwargs or {})
    if not options.tokenize:
        response, reference = spaced(response), spaced(reference)
    return corpus_bleu([response], [[reference]], **options.model_dump(exclude_none=True)).score / 100


@metric(RESPONSE, REFERENCE, ragas="CHRFScore", aliases=("chrf",), options=_sacrebleu_options(_ChrfOptions))
def chrf_score(response: str, reference: str, kwargs: dict[str, Any] | None = None) -> float:
    packages.require("overlap")
    from sacrebleu.compat import corpus_chrf

    return corpus_chrf([response], [[reference]], **kwargs or {}).score / 100


@metric(
    RESPONSE,
    REFERENCE,
    aliases=("rouge",),
    revision=1,
    options={
        "rouge_type": Literal["rouge1", "rouge2", "rougeL"],
        "mode": Literal["fmeasure", "precision", "recall"],
    },
)
def rouge_score(response: str, reference: str, rouge_type: str = "rougeL", mode: str = "fmeasure") -> float:
    packages.require("overlap")
    from rapidfuzz.distance import LCSseq

    given, wanted = _rouge_units(response, rouge_type), _rouge_units(reference, rouge_type)
    if not (given and wanted):  # too short for a pair of words, or only symbols
        return float((words(response) or normalized(response)) == (words(reference) or normalized(reference)))
    if rouge_type == "rougeL":
        shared = LCSseq.similarity(given, wanted)
    else:
        shared = (Counter(given) & Counter(wanted)).total()
    totals = {"precision": len(given), "recall": len(wanted), "fmeasure": (len(given) + len(wanted)) / 2}
    return shared / totals[mode]


def _rouge_units(text: str, rouge_type: str) -> Sequence[str]:
    stems = [_stem(word) for word in words(text)]
    return [" ".join(pair) for pair in pairwise(stems)] if rouge_type == "rouge2" else stems


@lru_cache(maxsize=100_000)
def _stem(word: str) -> str:
    """As in Google's rouge-score, which ragas calls. The stemmer knows only English."""
    return _stemmer().stem(word) if len(word) > 3 and word.isascii() else word


@cache
def _stemmer() -> Any:
    packages.require("overlap")
    from nltk.stem.porter import PorterStemmer

    return PorterStemmer()


@metric(RESPONSE, REFERENCE, ragas="ExactMatch", revision=1, options={"normalize": bool})
def exact_match(response: str, reference: str, normalize: bool = False) -> float:
    if normalize:
        response, reference = (normalized(reader_text(text)) for text in (response, reference))
    return float(response == reference)


@metric(
    RESPONSE,
    REFERENCE,
    ragas="StringPresence",
    aliases=("string_presence",),
    revision=1,
    options={"normalize": bool},
)
def string_present(response: str, reference: str, normalize: bool = False) -> float:
    return float(says(response, reference) if normalize else reference in response)


@metric(
    RESPONSE,
    REFERENCE,
    ragas="NonLLMStringSimilarity",
    aliases=("string_similarity",),
    options={"distance_measure": Literal["levenshtein", "hamming", "jaro", "jaro_winkler"]},
)
def non_llm_string_similarity(response: str, reference: str, distance_measure: str = "levenshtein") -> float:
    packages.require("overlap")
    from rapidfuzz import distance

    measure = getattr(distance, distance_measure.title().replace("_", ""))
    return float(measure.normalized_similarity(reference, response))
