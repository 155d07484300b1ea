"""Wires the stages together. `evaluate` is the whole of a run."""

from ragas_action.pipeline.evaluation import evaluate
from ragas_action.pipeline.prepare import Request, open_project

__all__ = ["Request", "evaluate", "open_project"]
