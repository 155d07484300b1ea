"""Finding the result to compare with, and recording the next one."""

from ragas_action.baseline.base import BaseConfig, base_config, head_commit
from ragas_action.baseline.failures import note_failure, recording_failed
from ragas_action.baseline.find import find_baseline
from ragas_action.baseline.paths import is_committed, is_untouched, uncommitted
from ragas_action.baseline.save import check_recordable, record_baseline
from ragas_action.baseline.stored import Found, given_baseline

__all__ = [
    "BaseConfig",
    "Found",
    "base_config",
    "check_recordable",
    "find_baseline",
    "given_baseline",
    "head_commit",
    "is_committed",
    "is_untouched",
    "note_failure",
    "record_baseline",
    "recording_failed",
    "uncommitted",
]
