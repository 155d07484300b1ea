"""Moved to column_names."""

from ragas_action.dataset.column_names import REFERENCE_FIELDS, fold, meaning

__all__ = ["REFERENCE_FIELDS", "fold", "meaning"]
