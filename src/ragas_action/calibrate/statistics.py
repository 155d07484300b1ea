"""Agreement between scores and labels. Each statistic is NaN where it is not defined."""

import math
from collections.abc import Callable, Hashable, Sequence

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float64]
Flags = NDArray[np.bool_]
Places = NDArray[np.intp]

_RESAMPLES = 1000


def spearman(scores: Numbers, labels: Numbers) -> float:
    first, second = (_ranks(values) - (len(values) + 1) / 2 for values in (scores, labels))
    spread = math.sqrt((first**2).sum() * (second**2).sum())
    return float((first * second).sum() / spread) if spread else math.nan


def auroc(scores: Numbers, passes: Flags) -> float:
    """The chance that a row labelled pass scores higher than one labelled fail. A tie counts half."""
    good, bad = int(passes.sum()), int((~passes).sum())
    if not (good and bad):
        return math.nan
    return float((_ranks(scores)[passes].sum() - good * (good + 1) / 2) / (good * bad))


def auroc_interval(value: float, passes: Flags) -> tuple[float, float]:
    """The 95% score interval of Newcombe (2006), which holds in small samples and near 1."""
    true = np.linspace(0, 1, 1001)
    spread = 1 + (len(passes) / 2 - 1) * ((1 - true) / (2 - true) + true / (1 + true))
    variance = true * (1 - true) * spread / (passes.sum() * (~passes).sum())
    plausible = np.append(true[(true - value) ** 2 <= 1.96**2 * variance], value)
    return float(plausible.min()), float(plausible.max())


def reversals(scores: Numbers, labels: Numbers) -> list[int]:
    """For each row, how many others have a better label and a worse score, or the other way round."""
    rows = zip(scores, labels, strict=True)
    return [int(((scores - score) * (labels - label) < 0).sum()) for score, label in rows]


def _ranks(values: Numbers) -> Numbers:
    """From 1. Equal values share the mean of their ranks."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks: Numbers = (np.cumsum(counts) - (counts - 1) / 2)[places]
    return ranks


def interval(statistic: Callable[[Places], float], groups: Sequence[Hashable]) -> tuple[float, float]:
    """The 95% bootstrap interval. A group's rows are drawn together, as they are not independent."""
    numbers: dict[Hashable, int] = {}
    group_of = np.array([numbers.setdefault(group, len(numbers)) for group in groups])
    rows, random = np.arange(len(groups)), np.random.default_rng(0)
    values = []
    for _ in range(_RESAMPLES):
        times = np.bincount(random.integers(len(numbers), size=len(numbers)), minlength=len(numbers))
        if not math.isnan(value := statistic(np.repeat(rows, times[group_of]))):
            values.append(value)
    low, high = np.percentile(values, [2.5, 97.5]) if values else (math.nan, math.nan)
    return float(low), float(high)


def best_threshold(scores: Numbers, passes: Flags) -> float:
    """The lowest passing score that makes the sum of the two error rates smallest, in few decimals."""
    values = np.unique(scores)
    caught = np.searchsorted(np.sort(scores[~passes]), values[1:]) / (~passes).sum()
    false_alarms = np.searchsorted(np.sort(scores[passes]), values[1:]) / passes.sum()
    place = int(np.argmax(caught - false_alarms))
    low, high = float(values[place]), float(values[place + 1])
    rounded = (round((low + high) / 2, digits) for digits in range(2, 12))
    return next((threshold for threshold in rounded if low < threshold <= high), high)
