"""Decides whether text may be kept, and lists what a result still holds where it may not."""

from typing import Any, Literal

from ragas_action.plumbing.model import Record
from ragas_action.result.documents import Accepted, DocumentFindings, SourceEdit, StaleRow, Trailers
from ragas_action.result.findings import Changes, Finding, Findings, Move
from ragas_action.result.metrics import MetricResult, ResourceResult, SliceResult
from ragas_action.result.models import Result
from ragas_action.result.rows import Cell, Evidence, Scored, ScoredRow
from ragas_action.result.run import (
    BaselineInfo,
    HistoryPoint,
    Problem,
    ReplayInfo,
    RequestChange,
    RunInfo,
    Shard,
    Usage,
)
from ragas_action.rows import Message, TokenUsage, ToolCall

TextSetting = Literal["auto", "show", "hide"]

_SCORES = "scores cells response_digest context_digests usage cost"
PUBLISHED: dict[type[Record], str] = {
    Result: "format verdict reason error metrics resources findings gate run baseline usage replay notes "
    "history against removed_rows rows documents trailers",
    ScoredRow: "id line user_input conversation_id expect tags group critical "
    f"seconds seconds_again failure replayed before {_SCORES}",
    Scored: _SCORES,
    Cell: "state cause fingerprint basis earlier again rejudged collapsed calls tokens declines resent "
    "alternative failed evidence",
    Evidence: "kind fault",
    Message: "type content",
    TokenUsage: "input_tokens output_tokens",
    MetricResult: "type scorer portless_scorer revision lower_is_better scale limits tags gate check judged "
    "dropped mean scored not_applicable unscored baseline delta paired paired_baseline paired_mean interval "
    "detectable rows_needed below_best improved worsened redefined redefined_as verdict reason",
    SliceResult: "tag metric rows mean baseline delta verdict",
    ResourceResult: "value baseline limits verdict",
    Findings: "reasons broke fixed changes slices fell rose flaky",
    Finding: "code verdict metric tag setting rows value limit reruns",
    Move: "row metric repeated reruns reproduced",
    Changes: "added added_right added_wrong removed edited dropped_metrics loosened incomparable redefined",
    DocumentFindings: "out_of_date misquoted mended retired uncovered",
    StaleRow: "id removed only_quotation edits",
    SourceEdit: "file",
    Trailers: "accepted ignored would_count",
    Accepted: "id reason author",
    Problem: "stage what where fix row",
    RunInfo: "name config dataset dataset_committed commit uncommitted recorded_by created seconds version "
    "command judge embeddings target text reused shard part baseline_failed not_run",
    Shard: "index count whole places",
    BaselineInfo: "source commit behind rejudged",
    Usage: "calls embedding_calls input_tokens output_tokens embedding_tokens cost retries scores_computed "
    "scores_reused calls_saved tokens_saved",
    HistoryPoint: "commit created means",
    ReplayInfo: "replayed live changes recordings",
    RequestChange: "what requests",
}
"""The fields that may be published. Any other field of a record is withheld until it is listed here."""

PUBLISHED_IF_COMMITTED: dict[type[Record], str] = {
    ScoredRow: "reference other_references reference_contexts reference_context_ids reference_context_grades "
    "reference_tool_calls reference_topics rubrics must_contain must_not_contain history extra",
    Scored: "reference",
    Message: "tool_calls",
    ToolCall: "name args",
}
"""The rest of a golden set, which is no secret where the repository holds it."""


def may_keep_text(setting: TextSetting, *, public: bool) -> bool:
    """Whether the application's text may be stored and shown. `setting` is `report.text`."""
    return setting == "show" or (setting == "auto" and not public)


def apply_text_policy(result: Result, setting: TextSetting, *, public: bool) -> Result:
    """The result as it may be stored and shown, with `run.text` saying which it is."""
    if setting == "auto" and result.run.text == "opted_in":
        setting = "show"
    if result.run.text == "withheld" or not may_keep_text(setting, public=public):
        return withhold_text(result)
    return with_run(result, text="opted_in" if setting == "show" else "kept")


def withhold_text(result: Result) -> Result:
    """The result with only the fields that may be published. It still serves as a baseline."""
    committed = result.run.dataset_committed
    allowed: dict[type[Record], set[str]] = {}
    for fields in [PUBLISHED, PUBLISHED_IF_COMMITTED] if committed else [PUBLISHED]:
        for record, names in fields.items():
            allowed.setdefault(record, set()).update(names.split())

    def published(value: Any) -> Any:
        if isinstance(value, list):
            return [published(item) for item in value if _is_kept(item, committed)]
        if isinstance(value, dict):
            return {key: published(item) for key, item in value.items()}
        if not isinstance(value, Record):
            return value
        names = allowed.get(type(value), ())
        given = {name: item for name, item in vars(value).items() if item or name in value.model_fields_set}
        return type(value)(**{name: published(item) for name, item in given.items() if name in names})

    withheld = with_run(published(result), text="withheld")
    return withheld.replace(against=withheld.against and with_run(withheld.against, text="withheld"))


def _is_kept(item: object, committed: bool) -> bool:
    """Of evidence only the word for a fault is left, and of a private conversation only the user's turns."""
    if isinstance(item, Evidence):
        return item.fault is not None
    return committed or not isinstance(item, Message) or item.type == "human"


def with_run(result: Result, **facts: object) -> Result:
    return result.model_copy(update={"run": result.run.model_copy(update=facts)})
