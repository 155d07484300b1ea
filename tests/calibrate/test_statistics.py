import numpy as np
import pytest
from scipy import stats

from ragas_action.calibrate.statistics import auroc, auroc_interval, best_threshold, interval, spearman


def test_the_statistics_match_scipy_with_ties():
    scores, labels = np.random.default_rng(0).integers(4, size=(2, 60)).astype(float)
    passes = labels > 1
    assert spearman(scores, labels) == pytest.approx(stats.spearmanr(scores, labels).statistic)
    wins = stats.mannwhitneyu(scores[passes], scores[~passes]).statistic
    assert auroc(scores, passes) == pytest.approx(wins / passes.sum() / (~passes).sum())


def test_copies_of_a_row_in_one_group_do_not_narrow_the_interval():
    values = np.random.default_rng(0).normal(size=30)
    copies = np.repeat(values, 5)
    alone = interval(lambda rows: values[rows].mean(), range(30))
    assert interval(lambda rows: copies[rows].mean(), np.repeat(range(30), 5)) == pytest.approx(alone)


def test_the_interval_of_auroc_covers_the_truth_in_small_samples():
    random, passes, truth = np.random.default_rng(0), np.arange(20) < 15, stats.norm.cdf(2 / 2**0.5)
    found = [auroc_interval(auroc(random.normal(2.0 * passes), passes), passes) for _ in range(300)]
    assert np.mean([low <= truth <= high for low, high in found]) >= 0.93


def test_a_threshold_has_no_more_decimals_than_it_needs():
    passes = np.array([False, False, True, True])
    assert best_threshold(np.array([0.1, 0.41, 0.62, 0.9]), passes) == 0.52
    assert best_threshold(np.array([0.1, 0.411, 0.413, 0.9]), passes) == 0.412
