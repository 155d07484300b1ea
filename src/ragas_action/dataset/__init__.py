"""Golden sets, in whatever form users keep them, as rows under ragas's field names."""

from ragas_action.dataset.aliases import gives_answer_away
from ragas_action.dataset.answers import AnswerRecord, load_answers, parse_answer
from ragas_action.dataset.load import Dataset, dataset_from, load_dataset

__all__ = [
    "AnswerRecord",
    "Dataset",
    "dataset_from",
    "gives_answer_away",
    "load_answers",
    "load_dataset",
    "parse_answer",
]
