"""The numbers that the gate's rules hang on. Sizes are shares of a metric's scale."""

from ragas_action.config import gate

TOLERANCE = gate.TOLERANCE
VISIBLE = 0.05
"""A drop of a mean that is worth telling even where it is not significant."""

# The test of means. Evidence is a z score: see `stats.z_score`.
CLIP = 0.1
"""No row's change counts for more than this as evidence, so that a few wild rows hide no steady drop."""
SUSPICIOUS = (-1.4, -0.8, -1.4, -1.8)
"""The z score below which a mean is re-run a first, second, third and fourth time."""
SUSPICIOUS_SLICE = -2.3
DOUBTFUL = -1.96
RISK_MEANS = 0.012
RISK_SLICES = 0.02
"""Shared among the metrics, or the slices. The real risk is lower: a mean must first look suspicious."""

# The test of rows.
FAR = 0.25
"""A score this far beyond its baseline samples' mean, and beyond each of them, is re-run."""
LOSS = 0.5
"""By this much the reproduced drops must outweigh the gains to block."""
CLEAR_GAIN = 3
"""Gains of this many times the loss pass. Less is a trade-off."""
RISK_ROWS = 0.004
"""Of taking chance for a broken row, and likewise for a fixed one."""
FEW_RERUNS, USUAL_RERUNS, MOST_RERUNS = 4, 16, 48

# Where rows cannot be re-run.
RISK_SINGLE_RUN = 0.036
RISK_SINGLE_RUN_SLICES = 0.007
RISK_SMALL_STEPS = 0.002
"""For a second look at the same means, with each row's change clipped."""
RISK_DOUBT = 0.13
"""With no re-run to clear it, a visible drop that chance gives this seldom is inconclusive."""
DETERMINISTIC = 0.9
"""Where this share of the rows is identical on every metric, a visible drop needs no test."""
COLLAPSE = 0.4
"""A drop of a mean that never needs one."""

SAMPLES_WANTED, SAMPLES_KEPT = 4, 8
"""Of each score in a baseline."""
COMPARED = 0.5
"""The share of the baseline's scores that a change must still be compared on."""
