"""The statistics behind the tests. Rows come in units: those of one group count once."""

from collections.abc import Iterable, Sequence
from functools import cache
from math import comb, exp, fsum, hypot, lgamma, log, log1p, sqrt
from statistics import NormalDist

from ragas_action.gate.policy import CLIP

NO_SPREAD = 1e-5
"""Changes with a smaller standard deviation are only rounding."""
_NO_SIGN = -1.1
"""A z score above this is nowhere near any bound, so the permutations, and numpy, are spared."""
_DRAWS_BITS = 13
"""A permutation test makes two to the power of this many draws."""
_SEED = 20_240_611
_T_975 = (12.706, 4.303, 3.182, 2.776, 2.571)

Alternatives = dict[str, list[float]]
"""For each unit, its equally likely values if nothing changed. The last is the real one."""


def mean(values: Sequence[float]) -> float:
    return fsum(values) / len(values)


def clipped_change(before: Sequence[float], after: Sequence[float], clip: float = CLIP) -> float:
    """The mean difference of a new sample from an old one, each cut off at `clip`. Chance averages 0."""
    steps = [max(-clip, min(clip, new - old)) for old in before for new in after]
    return sum(steps) / len(steps)


def by_unit(values: Iterable[tuple[str, float]]) -> dict[str, float]:
    sums: dict[str, float] = {}
    for unit, value in values:
        sums[unit] = sums.get(unit, 0.0) + value
    return sums


def z_score(changes: Sequence[float]) -> float:
    """The summed change in standard deviations, were each as likely to have gone the other way."""
    spread = hypot(*changes)
    return fsum(changes) / spread if spread > NO_SPREAD else 0.0


def z_for(risk: float) -> float:
    """The z score below which chance falls this often."""
    return NormalDist().inv_cdf(risk)


def standard_error(changes: Sequence[tuple[str, float]]) -> float:
    """The standard error of the rows' mean change. Each change comes with its unit."""
    centre = mean([change for _, change in changes])
    sums = by_unit((unit, change - centre) for unit, change in changes).values()
    squares = fsum(value * value for value in sums)
    return sqrt(squares * len(sums) / max(1, len(sums) - 1)) / len(changes)


def student_975(freedom: int) -> float:
    """The 97.5% point of Student's t: from a table, then from its series, to within 0.003."""
    if freedom <= len(_T_975):
        return _T_975[freedom - 1]
    return 1.95996 + 2.37227 / freedom + 2.8225 / freedom**2 + 2.5558 / freedom**3


@cache
def chance_to_reproduce(samples: int, shown_before: int, reruns: int, reproduced: int) -> float:
    """How often an unchanged row that showed a move once shows it in this many re-runs, or more.

    The baseline has `samples` of the row, of which `shown_before` show the move. The row's rate of showing it
    is unknown. It is taken to be Beta(1, 1/2) before any sample, which leans high and so is cautious.
    """
    shows, misses = 2 + shown_before, 0.5 + samples - shown_before
    return fsum(
        comb(reruns, count)
        * exp(_log_beta(shows + count, misses + reruns - count) - _log_beta(shows, misses))
        for count in range(reproduced, reruns + 1)
    )


def _log_beta(a: float, b: float) -> float:
    return lgamma(a) + lgamma(b) - lgamma(a + b)


def chance_of_at_least(count: int, trials: int, chance: float) -> float:
    """How often at least `count` of so many independent trials succeed."""
    if count <= trials * chance or chance >= 1:
        return 1.0  # about a half or more, which is all that a test needs to know
    return fsum(
        exp(hits * log(chance) + (trials - hits) * log1p(-chance) - _log_beta(hits + 1, trials - hits + 1))
        for hits in range(count, trials + 1)
    ) / (trials + 1)


def p_values(families: Sequence[Alternatives]) -> list[float]:
    """For each sum, how often the lowest of them all is as low by chance (Westfall and Young's max-T test).

    A unit takes the same place among its alternatives in every family, which keeps their correlation.
    """
    real = [_standing(family) for family in families]
    if min((z for z, _ in real), default=0) > _NO_SIGN:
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
    spread = max(sqrt(variance), NO_SPREAD)
    return distance / spread, spread
