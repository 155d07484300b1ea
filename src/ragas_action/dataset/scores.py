"""Moved to score_tables."""

from ragas_action.score_tables import read_scores

__all__ = ["read_scores"]
