"""The numbers that several of the gate's rules hang on. Sizes are shares of a metric's scale."""

from ragas_action.config import gate

TOLERANCE = gate.TOLERANCE
VISIBLE = 0.05
"""A change that a reader would notice. Samples that lie further apart than this are noisy."""
FAR = 0.25
"""A score this far from its baseline samples is re-run. It is one step of most judges' ratings."""
LOSS = 0.5
"""By this much the worse answers must outweigh the better ones to block: one answer that lost half."""
TOO_MANY = 0.2
"""No gain makes up for this share of the answers breaking."""
CLIP = 0.1
"""In the test of a small drop no row's change counts for more, so that a few wild rows do not hide it."""

RISK_MEANS = 0.012
"""Of taking chance for a drop of any mean. It is lower in fact, since a mean must first look suspicious."""
RISK_SINGLE_RUN = 0.036
"""The same where rows cannot be re-run. With less, one sample could show only the plainest drops."""
LIKELY = -1.96
"""The z score that chance gives one time in forty."""

SAMPLES_WANTED = 4
"""Of each score in a baseline. With fewer, a lucky baseline cannot be told from a broken row."""
SAMPLES_KEPT = 8
"""Checks and critical rows have this many from the start, to show a fault that comes and goes."""
COMPARED = 0.5
"""The share of the baseline's scores that a change must still be compared on."""
