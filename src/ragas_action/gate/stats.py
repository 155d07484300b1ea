"""The statistics behind the tests. Rows come in units: those of one group count once."""

from collections.abc import Iterable, Sequence
from math import exp, fsum, sqrt

from ragas_action.gate.policy import CLIP

_DRAWS_BITS = 13
_SEED = 20_240_611
_T_975 = (12.706, 4.303, 3.182, 2.776, 2.571)

Alternatives = dict[str, list[float]]
"""For each unit, its equally likely values if nothing changed. The last is the real one."""


def mean(values: Sequence[float]) -> float:
    return fsum(values) / len(values)


def clipped_change(before: Sequence[float], after: Sequence[float]) -> float:
    """The mean difference of a new sample from an old one, each cut off at CLIP. Chance averages 0."""
    steps = [max(-CLIP, min(CLIP, new - old)) for old in before for new in after]
    return sum(steps) / len(steps)


def by_unit(values: Iterable[tuple[str, float]]) -> dict[str, float]:
    sums: dict[str, float] = {}
    for unit, value in values:
        sums[unit] = sums.get(unit, 0.0) + value
    return sums


def z_score(changes: Iterable[tuple[str, float]]) -> float:
    """The summed change in standard deviations, were each unit as likely to have moved the other way."""
    sums = by_unit(changes).values()
    spread = sqrt(fsum(value * value for value in sums))
    return fsum(sums) / spread if spread > 1e-5 else 0.0


def z_for(risk: float) -> float:
    """The z score below which chance falls this often."""
    from statistics import NormalDist

    return NormalDist().inv_cdf(risk)


def standard_error(changes: Sequence[tuple[str, float]]) -> float:
    """Of the mean change of a row."""
    centre = mean([change for _, change in changes])
    sums = by_unit((unit, change - centre) for unit, change in changes).values()
    squares = fsum(value * value for value in sums)
    return sqrt(squares * len(sums) / max(1, len(sums) - 1)) / len(changes)


def student_975(freedom: int) -> float:
    """The 97.5% point of Student's t: from a table, then from its series, to within 0.003."""
    if freedom <= len(_T_975):
        return _T_975[freedom - 1]
    return 1.95996 + 2.37227 / freedom + 2.8225 / freedom**2 + 2.5558 / freedom**3


def chance_to_last(samples: int, reruns: int) -> float:
    """How often a score that by chance fell below all its baseline samples stays there in every re-run.

    The row's chance of a good score is unknown. It is taken to be Beta(1/2, 1), which leans low.
    """
    chance = 1.0
    for rerun in range(reruns):
        chance *= (2 + rerun) / (samples + 2.5 + rerun)
    return chance


def most_by_chance(expected: float, risk: float) -> int:
    """The count of rare events that chance passes no more often than `risk`."""
    if expected > 100:
        return int(expected - z_for(risk) * sqrt(expected))
    count, term = 0, exp(-expected)
    rest = 1 - term
    while rest > risk:
        count += 1
        term *= expected / count
        rest -= term
    return count


def p_values(families: Sequence[Alternatives]) -> list[float]:
    """For each sum, how often the lowest of them all is as low by chance (Westfall and Young's max-T test).

    A unit takes the same place among its alternatives in every family, which keeps their correlation.
    """
    real = [_standing(family) for family in families]
    if min((z for z, _ in real), default=0) > -1.1:
        return [1.0] * len(families)
    import numpy as np

    draws = np.arange(1 << _DRAWS_BITS)
    sums = np.zeros((len(families), len(draws)))
    generator = np.random.default_rng(_SEED)
    for place, unit in enumerate(sorted(set().union(*families))):
        # The first units take every pattern of signs once, so that the test is exact for few of them.
        luck = generator.random(len(draws))
        luck = ((draws >> place & 1) + luck) / 2 if place < _DRAWS_BITS else luck
        for total, family in zip(sums, families, strict=True):
            if values := family.get(unit):
                total += (np.array(values) - mean(values))[(luck * len(values)).astype(int)]
    lowest = (sums / np.array([[spread] for _, spread in real])).min(axis=0)
    return [float((lowest <= z + 1e-9).mean()) for z, _ in real]


def _standing(family: Alternatives) -> tuple[float, float]:
    """The z score of the real values' sum, and that sum's standard deviation."""
    distance = variance = 0.0
    for values in family.values():
        centre = mean(values)
        distance += values[-1] - centre
        variance += mean([(value - centre) ** 2 for value in values])
    spread = max(sqrt(variance), 1e-5)
    return distance / spread, spread
