"""The benchmark's targets, on few enough seeded trials to be quick."""

from statistics import fmean

import pytest

from benchmarks.gate import SCENARIOS, measure, noise

HARMLESS = [
    "Harmless, 10 rows",
    "Harmless, 5 slices",
    "Harmless, 5 conversations of 10 turns",
    "Harmless, every row critical",
]


def test_changes_that_do_no_harm_are_rarely_blocked_or_doubted():
    rates = [measure(SCENARIOS[scenario], 30, seed) for seed, scenario in enumerate(HARMLESS)]
    assert fmean(rate.blocked for rate in rates) <= 0.025
    assert fmean(rate.inconclusive for rate in rates) <= 0.05
    assert fmean(rate.extra_scores for rate in rates[:3]) <= 0.3  # a critical row has a second look
    assert min(min(rate.by_tolerance) for rate in rates) > 0.3


@pytest.mark.parametrize(
    "scenario", ["1 row broken", "5 rows fail four times in five", "0.05 lower on every row"]
)
def test_damage_is_blocked(scenario):
    assert measure(SCENARIOS[scenario], 15).blocked >= 0.8


def test_the_simulated_faithfulness_is_as_noisy_as_the_real():
    assert noise("faithfulness", 5000) == pytest.approx((0.93, 0.82, 0.01, 0.25, 0.10), abs=0.015)
