"""Decides whether text may be kept, and lists what a result still holds where it may not."""

import re
from collections.abc import Callable, Sequence
from typing import Any, Literal

from ragas_action.plumbing.digest import digest
from ragas_action.plumbing.model import Record
from ragas_action.result.documents import Accepted, DocumentFindings, SourceEdit, StaleRow, Trailers
from ragas_action.result.findings import Changes, Finding, Findings, Move
from ragas_action.result.metrics import MetricResult, ResourceResult, SliceResult
from ragas_action.result.models import Result
from ragas_action.result.rows import Cell, Evidence, Scored, ScoredRow, bare, question_of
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
from ragas_action.rows import Message, Row, TokenUsage, ToolCall
from ragas_action.text import LONGEST_TAG, line

TextSetting = Literal["auto", "show", "hide"]

_ALIAS = re.compile(r"#[0-9a-f]{12}")
_SCORES = "scores cells response_digest context_digests usage cost"
PUBLISHED: dict[type[Record], str] = {
    Result: "format verdict reason error metrics resources findings gate run baseline usage replay notes "
    "history against removed_rows rows documents trailers",
    ScoredRow: "id line fingerprint question_digest conversation_id expect tags group critical "
    f"seconds seconds_again failure replayed before {_SCORES}",
    Scored: _SCORES,
    Cell: "state cause fingerprint basis earlier again rejudged collapsed calls tokens declines resent "
    "alternative failed evidence",
    Evidence: "kind fault",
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
    ScoredRow: "user_input history reference other_references reference_contexts reference_context_ids "
    "reference_context_grades reference_tool_calls reference_topics rubrics must_contain must_not_contain "
    "extra",
    Scored: "reference",
    Message: "type content tool_calls",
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
    return result.with_run(text="opted_in" if setting == "show" else "kept")


def withhold_text(result: Result) -> Result:
    """The result with only the fields that may be published. It still serves as a baseline."""
    allowed = {record: set(names.split()) for record, names in PUBLISHED.items()}
    if result.run.dataset_committed:
        for record, names in PUBLISHED_IF_COMMITTED.items():
            allowed.setdefault(record, set()).update(names.split())
    else:
        metrics = [*result.metrics.values(), *(result.against.metrics.values() if result.against else ())]
        result = _with_aliases(result, {tag for metric in metrics for tag in metric.tags})

    def published(value: Any) -> Any:
        if isinstance(value, list):
            return [published(item) for item in value if type(item) is not Evidence or item.fault]
        if isinstance(value, dict):
            return {key: published(item) for key, item in value.items()}
        if isinstance(value, (str, float, int)) or not isinstance(value, Record):  # the first test is quicker
            return value
        names, given = allowed.get(type(value), ()), value.model_fields_set
        fields = vars(value).items()
        return type(value)(
            **{name: published(item) for name, item in fields if (item or name in given) and name in names}
        )

    withheld: Result = published(result).with_run(text="withheld")
    return withheld.replace(against=withheld.against and withheld.against.with_run(text="withheld"))


def recognised(baseline: Result, rows: Sequence[Row]) -> Result:
    """The baseline with the questions and labels that it withholds put back, where `rows` still have them."""
    if baseline.run.has_references:
        return baseline
    labels = {label for row in rows for label in (*row.tags, row.group, row.conversation_id) if label}
    by_alias = {_alias(label): label for label in labels}
    questions = {question_digest(row): row.user_input for row in rows if row.user_input}
    known = []
    for old in baseline.rows:
        question = old.user_input or questions.get(old.question_digest or "")
        known.append(_relabelled(old, lambda label: by_alias.get(label, label), user_input=question))
    return baseline.replace(rows=known)


def _with_aliases(result: Result, in_config: set[str]) -> Result:
    """The result with a digest for each question, tag, group and conversation of a private golden set.

    The gate needs to know only which of them are equal. The tags `in_config` are no secret.
    """

    def alias(label: str) -> str:
        return label if label in in_config or _ALIAS.fullmatch(label) else _alias(label)

    def hidden(rows: list[ScoredRow]) -> list[ScoredRow]:
        return [
            _relabelled(row, alias, question_digest=row.question_digest or question_digest(row))
            for row in rows
        ]

    def reworded(reason: str) -> str:
        for tag in filter(None, (finding.tag for finding in result.findings.reasons)):
            reason = re.sub(rf"(?<=tagged ){re.escape(line(tag, LONGEST_TAG))}(?=[.,]|$)", alias(tag), reason)
        return reason

    findings = result.findings.replace(
        reasons=[one.replace(tag=one.tag and alias(one.tag)) for one in result.findings.reasons],
        slices=[one.replace(tag=alias(one.tag)) for one in result.findings.slices],
    )
    return result.replace(
        reason=reworded(result.reason),
        metrics={name: one.replace(reason=reworded(one.reason)) for name, one in result.metrics.items()},
        findings=findings,
        rows=hidden(result.rows),
        removed_rows=hidden(result.removed_rows),
        against=result.against and _with_aliases(result.against, in_config),
    )


def _relabelled(row: ScoredRow, rename: Callable[[str], str], **changes: object) -> ScoredRow:
    return row.replace(
        tags=[rename(tag) for tag in row.tags],
        group=row.group and rename(row.group),
        conversation_id=row.conversation_id and rename(row.conversation_id),
        **changes,
    )


def _alias(label: str) -> str:
    return f"#{digest(label, size=6)}"


def question_digest(row: Row) -> str:
    return digest(bare(question_of(row)), size=8)
