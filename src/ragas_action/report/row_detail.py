"""All that a result holds of one row, in words. The page and `show` lay it out."""

import json
from typing import TypedDict

from ragas_action.metrics.passages import letter_count, letters_found
from ragas_action.plumbing.word_diff import Span, changed_spans
from ragas_action.report.commands import run_command
from ragas_action.report.diagnosis import SPEAKERS, earlier_turns, evidence_clue
from ragas_action.report.ranking import baseline_score
from ragas_action.report.row_diff import changed_stage, missing_spans, passage_diff
from ragas_action.report.row_view import score_text
from ragas_action.report.summary import NO_SCORE
from ragas_action.result.metrics import MetricDefinition
from ragas_action.result.models import Result
from ragas_action.result.rows import Cell, Scored, ScoredRow
from ragas_action.rows import Message, ToolCall
from ragas_action.text import count, duration, money


class Item(TypedDict):
    """A line of text, such as a passage, a turn or a claim."""

    label: str
    text: str
    note: str
    ok: bool | None
    """Whether the label is good news."""
    marks: list[Span]
    """The parts of the text that the other side lacks."""


class Section(TypedDict):
    title: str
    kind: str
    """`passages` and `command` are laid out in their own way."""
    now: list[Item]
    before: list[Item] | None
    """The baseline's side, where it differs."""
    same: bool
    """Whether the baseline is known to have had the same."""


def row_detail(result: Result, row: ScoredRow) -> list[Section]:
    return answer_sections(row) + evidence_sections(result, row)


def answer_sections(row: ScoredRow) -> list[Section]:
    """What was asked and expected, and what the application answered. The first holds the row's id."""
    return _filled([*_golden(row), *_output(row)])


def evidence_sections(result: Result, row: ScoredRow) -> list[Section]:
    """The passages, the reasons for each score, and the command that runs the row."""
    sections = [_section("Expected passages", _expected_passages(row), kind="passages"), _retrieved(row)]
    sections += [_scores(row, name, metric) for name, metric in result.metrics.items()]
    removed = any(row is other for other in result.removed_rows)
    if not removed and (command := run_command(result.run, row.id)):
        sections.append(_section("Run it again", [_item(command)], kind="command"))
    return _filled(sections)


def _filled(sections: list[Section]) -> list[Section]:
    return [section for section in sections if section["now"] or section["before"]]


def _golden(row: ScoredRow) -> list[Section]:
    asked = _turns(row.user_input[-1:]) if isinstance(row.user_input, list) else _texts(row.user_input)
    checks = [
        *(_item(text, "Must contain") for text in row.must_contain or []),
        *(_item(text, "Must not contain") for text in row.must_not_contain or []),
        *([_item(row.expect, "Expects")] if row.expect else []),
    ]
    return [
        _section("Row", _texts(" · ".join(_facts(row)))),
        _section("Earlier turns", _turns(earlier_turns(row))),
        _section("Question", asked),
        _section("Reference", _texts(row.reference, *row.other_references or [])),
        _section("Expected tool calls", _texts(*_calls(row.reference_tool_calls))),
        _section("Checks", checks),
        *(_section(name, _texts(_json(value))) for name, value in row.extra.items()),
    ]


def _facts(row: ScoredRow) -> list[str]:
    tokens = row.usage and count(row.usage.input_tokens + row.usage.output_tokens, "token")
    facts = [
        row.id,
        row.line and f"line {row.line}",
        row.conversation_id and f"conversation {row.conversation_id}",
        row.seconds is not None and f"answered in {duration(row.seconds)}",
        tokens,
        row.cost is not None and money(row.cost),
        row.replayed and "its model calls were replayed",
    ]
    return [fact for fact in facts if isinstance(fact, str) and fact]


def _expected_passages(row: ScoredRow) -> list[Item]:
    items = []
    for text in row.reference_contexts or []:
        if row.retrieved_contexts is None or not letter_count(text):
            items.append(_item(text))
            continue
        share = letters_found(text, row.retrieved_contexts) / letter_count(text)
        label = {0.0: "not retrieved", 1.0: "retrieved"}.get(share, f"{min(share, 0.99):.0%} retrieved")
        items.append(_item(text, label, ok=share == 1))
    for key in [] if items else row.reference_context_ids or []:
        found = None if row.retrieved_context_ids is None else key in row.retrieved_context_ids
        items.append(_item(key, {True: "retrieved", False: "not retrieved", None: ""}[found], ok=found))
    return items


def _output(row: ScoredRow) -> list[Section]:
    before, stage = row.before or Scored(), changed_stage(row)

    def both(title: str, now: list[Item], was: list[Item]) -> Section:
        section = _section(title, now, was)
        section["same"] = not was and stage in ("neither", "retrieval")
        return section

    answer, old_answer = _texts(row.response), _texts(before.response)
    if answer and old_answer:
        old_answer[0]["marks"], answer[0]["marks"] = changed_spans(old_answer[0]["text"], answer[0]["text"])
    return [
        _section("No answer", _texts(row.failure)),
        both("Answer", answer, old_answer),
        both("Turns", _turns(row.messages or []), _turns(before.messages or [])),
        both("Tool calls", _texts(*_calls(row.tool_calls)), _texts(*_calls(before.tool_calls))),
        _section(
            "Also returned", [_item(_json(value), key) for key, value in (row.answer_extra or {}).items()]
        ),
    ]


def _retrieved(row: ScoredRow) -> Section:
    """This run's passages and, where they differ, the baseline's, each labelled with what became of it."""
    before, diff = row.before or Scored(), passage_diff(row)
    if changed_stage(row) not in ("retrieval", "both"):
        same = before.context_digests is not None
        return _section("Passages", _passages(row, {}), kind="passages") | {"same": same}
    labels: dict[int, tuple[str, bool | None]] = {old: (f"now rank {new}", None) for old, new in diff.sank}
    labels |= dict.fromkeys(diff.recut, ("cut another way", None))
    labels |= dict.fromkeys(diff.shortened, ("partly lost", False))
    labels |= dict.fromkeys(diff.lost, ("lost", False))
    was = _passages(before, labels)
    for item in (was[rank - 1] for rank in diff.shortened):
        item["marks"] = missing_spans(item["text"], row.retrieved_contexts or [])
    return _section("Passages", _passages(row, dict.fromkeys(diff.new, ("new", None))), was, "passages")


def _passages(side: Scored, labels: dict[int, tuple[str, bool | None]]) -> list[Item]:
    texts = side.retrieved_contexts or side.retrieved_context_ids or []
    notes = [] if texts else ["text not kept"] * len(side.context_digests or [])
    items = [_item(text) for text in texts] + [_item("", note=note) for note in notes]
    for rank, item in enumerate(items, 1):
        item["label"], item["ok"] = labels.get(rank, ("", None))
    return items


def _scores(row: ScoredRow, name: str, metric: MetricDefinition) -> Section:
    cell, value, was = row.cells.get(name) or Cell(), row.scores.get(name), baseline_score(row, name)
    if (
        value is None
        and was is None
        and (cell.state == "not_applicable" or (metric.check and cell.state == "scored"))
    ):
        return _section(name, [])
    old = row.before.cells.get(name) if row.before else None
    now = _judgement(value, cell, metric, "re-runs", cell.again)
    if was in (None, value) and (old is None or (old.state, old.evidence) == (cell.state, cell.evidence)):
        return _section(name, now) | {"same": was is not None}
    return _section(name, now, _judgement(was, old or Cell(), metric, "other samples", (old or cell).earlier))


def _judgement(
    value: float | None,
    cell: Cell,
    metric: MetricDefinition,
    what: str,
    samples: list[float] | list[float | None],
) -> list[Item]:
    others = ", ".join(score_text(sample, metric) for sample in samples)
    notes = [cell.cause or NO_SCORE.get(cell.state), others and f"{what}: {others}"]
    items = [_item("", score_text(value, metric), " · ".join(filter(None, notes)))]
    for said in cell.evidence:
        clue = evidence_clue(said, metric)
        # A question that the answer seems to reply to is neither right nor wrong.
        ok = None if said.kind == "question" else said.ok
        items.append(_item(clue.text or clue.note, clue.label, clue.text and clue.note, ok))
    return items


def _section(title: str, now: list[Item], before: list[Item] | None = None, kind: str = "") -> Section:
    return {"title": title, "kind": kind, "now": now, "before": before or None, "same": False}


def _item(text: str, label: str = "", note: str = "", ok: bool | None = None) -> Item:
    return {"label": label, "text": text, "note": note, "ok": ok, "marks": []}


def _texts(*texts: str | None) -> list[Item]:
    return [_item(text, note="" if text else "empty") for text in texts if text is not None]


def _turns(turns: list[Message]) -> list[Item]:
    return [_item(turn.content, SPEAKERS[turn.type], " ".join(_calls(turn.tool_calls))) for turn in turns]


def _calls(calls: list[ToolCall] | None) -> list[str]:
    return [f"{call.name}({_json(call.args)})" for call in calls or []]


def _json(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
