"""Evidence the result to compare with, and recording the next one."""

from ragas_action.baseline.find import find_baseline
from ragas_action.baseline.paths import is_untouched, uncommitted
from ragas_action.baseline.position import head_commit
from ragas_action.baseline.save import check_recordable, record_baseline
from ragas_action.baseline.stored import Found

__all__ = [
    "Found",
    "check_recordable",
    "find_baseline",
    "head_commit",
    "is_untouched",
    "record_baseline",
    "uncommitted",
]
