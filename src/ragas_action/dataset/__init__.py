"""Golden sets, in whatever form users keep them, as rows under ragas's field names."""

from ragas_action.dataset.answers import AnswerRecord, load_answers, parse_answer
from ragas_action.dataset.extras import sendable_columns
from ragas_action.dataset.load import Dataset, dataset_from, load_dataset
from ragas_action.dataset.writers import check_writable, write_dataset

__all__ = [
    "AnswerRecord",
    "Dataset",
    "check_writable",
    "dataset_from",
    "load_answers",
    "load_dataset",
    "parse_answer",
    "sendable_columns",
    "write_dataset",
]
