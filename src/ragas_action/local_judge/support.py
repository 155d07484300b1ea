"""How well the passages support each claim of a text."""

from collections.abc import Sequence
from statistics import fmean
from typing import Literal, NamedTuple, Protocol

from ragas_action.local_judge.passages import Passages, Sentence

_LIKELY = 0.5


class Relation(NamedTuple):
    """Two probabilities. What they leave of 1 is the chance that the premise does not say."""

    entails: float
    contradicts: float


class Model(Protocol):
    def relate(self, premise: str, claim: str) -> Relation | None:
        """None where the two are longer than the model reads. They are never cut."""


class TooLongError(Exception):
    """A claim and a single sentence are more than the model reads."""


class Support(NamedTuple):
    claim: str
    score: float
    bearing: Literal["supports", "contradicts", "closest"]
    source: Sentence | None
    """The sentence of the passages with that bearing on the claim."""

    @property
    def is_doubted(self) -> bool:
        return self.bearing != "supports"


def support_for(claim: str, passages: Passages, model: Model) -> Support:
    """Half the score is the model's, which sees a wrong number or a "not". Half is word overlap, which
    gives credit where the model is too strict, as it is with a summary of several sentences."""
    chosen, overlap = passages.match(claim)
    if not chosen:
        return Support(claim, 0.0, "closest", None)
    relation = _relation(claim, chosen, passages, model)
    score = (relation.entails + overlap) / 2
    if relation.entails >= _LIKELY:
        return Support(claim, score, "supports", chosen[0])
    if relation.contradicts < _LIKELY:
        return Support(claim, score, "closest", chosen[0])
    if len(chosen) > 1:
        chosen = [max(chosen, key=lambda one: _relation(claim, [one], passages, model).contradicts)]
    return Support(claim, score, "contradicts", chosen[0])


def mean_score(supports: Sequence[Support]) -> float:
    """Rounded, so that the last bits of a processor's arithmetic do not show as a change."""
    return round(fmean(support.score for support in supports), 4)


def _relation(claim: str, chosen: Sequence[Sentence], passages: Passages, model: Model) -> Relation:
    for kept in range(len(chosen), 0, -1):
        if relation := model.relate(passages.premise(chosen[:kept]), claim):
            return relation
    raise TooLongError
