"""A table of scores, such as ragas's `to_pandas()` gives, as a result that the gate can compare."""

from ragas_action.score_tables.definitions import ScoreOptions
from ragas_action.score_tables.read import read_scores

__all__ = ["ScoreOptions", "read_scores"]
