"""The rules of the gate: the `gate` and `resources` sections, and the limits that a metric may carry."""

from typing import Literal

from pydantic import Field

from ragas_action.plumbing.model import Settings

TOLERANCE = 1e-6
"""Scores this close are equal: ragas gives 0.9999999999 for a perfect context precision."""


class Limits(Settings):
    min: float | None = Field(None, description="The lowest mean that passes.")
    max: float | None = Field(None, description="The highest mean that passes, where lower is better.")
    max_drop: float | None = Field(None, ge=0, description="How far the mean may worsen from the baseline.")

    def admit(self, mean: float) -> bool:
        """Whether a mean lies between `min` and `max`."""
        too_low = self.min is not None and mean < self.min - TOLERANCE
        too_high = self.max is not None and mean > self.max + TOLERANCE
        return not (too_low or too_high)


class GateSettings(Settings):
    inconclusive: Literal["pass", "fail"] = Field(
        "pass", description="With fail, a trade-off or a doubtful drop blocks too."
    )
    tests: bool = Field(True, description="With false, only limits and row checks can block.")
    ask_again: bool = Field(True, description="With false, the application is never run a second time.")
    min_effect: float = Field(
        0.02, ge=0, le=1, description="The smallest drop of a mean that can block, as a share of the scale."
    )


class ResourceLimits(Settings):
    max: float | None = Field(None, gt=0, description="The highest value that passes.")
    max_increase: float | None = Field(
        None, ge=0, description="How far it may rise above the baseline: 0.5 is 50%."
    )


class ResourceSettings(Settings):
    latency: ResourceLimits | None = Field(None, description="The 95th percentile of a row's seconds.")
    tokens: ResourceLimits | None = Field(None, description="The mean tokens of a row, input and output.")
    cost: ResourceLimits | None = Field(None, description="The mean US dollars of a row.")
