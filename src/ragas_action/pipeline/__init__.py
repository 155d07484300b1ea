"""Wires the stages together. `run.evaluate` is the whole of a run, and `boundary` is around every command."""

from ragas_action.pipeline.boundary import Reports, attempt, conclude
from ragas_action.pipeline.prepare import RunOptions, open_project
from ragas_action.pipeline.run import evaluate
from ragas_action.pipeline.stored_scores import compare, merge
from ragas_action.suite.selection import Selection

__all__ = [
    "Reports",
    "RunOptions",
    "Selection",
    "attempt",
    "compare",
    "conclude",
    "evaluate",
    "merge",
    "open_project",
]
