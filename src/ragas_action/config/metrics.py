"""The `metrics` section."""

from typing import Any

from pydantic import ConfigDict, Field, field_validator

from ragas_action.config.gate import Limits

DEFAULT_SUITE = "default"
"""Stands for the suite that fits the judge."""


class MetricSettings(Limits):
    """Keys other than these are the metric's own options, checked against the catalogue."""

    model_config = ConfigDict(extra="allow")

    type: str | None = Field(None, description="The metric, when the name is your own.")
    python: str | None = Field(None, description="Your own function, as module:function or file.py:function.")
    tags: list[str] | None = Field(None, min_length=1, description="Score only rows with one of these tags.")
    gate: bool = Field(True, description="With false, the metric is reported and never fails the run.")

    @field_validator("tags", mode="before")
    @classmethod
    def _one_tag_as_list(cls, written: Any) -> Any:
        return [tag.strip() for tag in written.split(",")] if isinstance(written, str) else written


def as_map(written: Any) -> Any:
    """A suite's name, a list of names or a map, as a map of name to options."""
    if isinstance(written, str):
        written = [name.strip() for name in written.split(",")]
    if isinstance(written, dict):
        written = [written]
    if not isinstance(written, list):
        return written
    metrics: dict[str, Any] = {}
    for item in written:
        for name, options in item.items() if isinstance(item, dict) else [(item, None)]:
            if metrics.get(str(name)) and item is not written[0]:
                raise ValueError(f"'{name}' is given twice; give one a name of its own, and a `type`")
            metrics[str(name)] = {} if options is None else options
    return metrics
