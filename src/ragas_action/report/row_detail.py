"""All that a result holds of one row, in words. The page and `show` lay it out."""

import json
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from ragas_action.metrics.passages import letter_count, letters_found
from ragas_action.plumbing.word_diff import Span, changed_spans
from ragas_action.report.diagnosis import SPEAKERS, earlier_turns, evidence_clue
from ragas_action.report.ranking import baseline_score
from ragas_action.report.row_diff import changed_stage, missing_spans, passage_diff, retrieval_changed
from ragas_action.report.row_view import score_text
from ragas_action.report.summary import NO_SCORE
from ragas_action.result.metrics import MetricDefinition
from ragas_action.result.models import Result
from ragas_action.result.rows import Cell, Scored, ScoredRow
from ragas_action.rows import Message, ToolCall
from ragas_action.text import count, duration, money


class Item(NamedTuple):
    """A line of text, such as a passage, a turn or a claim. The page's script reads the fields by place."""

    text: str
    label: str = ""
    note: str = ""
    ok: bool | None = None
    """Whether the label is good news."""
    marks: Sequence[Span] = ()
    """The parts of the text that the other side lacks."""


class Section(NamedTuple):
    title: str
    now: Sequence[Item]
    before: Sequence[Item] = ()
    """The baseline's side, where it differs."""
    same: bool = False
    """Whether the baseline is known to have had the same."""
    kind: Literal["", "passages", "command"] = ""


def answer_sections(row: ScoredRow) -> list[Section]:
    """What was asked and expected, and what the application answered. The first holds the row's id."""
    return [*_golden(row), *_output(row)]


def evidence_sections(result: Result, row: ScoredRow) -> list[Section]:
    """The passages, and the reasons for each score."""
    sections = [Section("Expected passages", _expected_passages(row), kind="passages"), _retrieved(row)]
    sections += [_scores(row, name, metric) for name, metric in result.metrics.items()]
    return [section for section in sections if section.now or section.before]


def _golden(row: ScoredRow) -> list[Section]:
    asked = _turns(row.user_input[-1:]) if isinstance(row.user_input, list) else _texts(row.user_input)
    checks = [Item(text, "Must contain") for text in row.must_contain or []]
    checks += [Item(text, "Must not contain") for text in row.must_not_contain or []]
    if row.expect:
        checks.append(Item(row.expect, "Expects"))
    parts = [
        ("Row", _texts(_facts(row))),
        ("Earlier turns", _turns(earlier_turns(row))),
        ("Question", asked),
        ("Reference", _texts(row.reference, *row.other_references or [])),
        ("Expected tool calls", _texts(*_calls(row.reference_tool_calls))),
        ("Checks", checks),
        *((name, _texts(_json(value))) for name, value in row.extra.items()),
    ]
    return [Section(title, items) for title, items in parts if items]


def _facts(row: ScoredRow) -> str:
    """Such as "q7 · line 8 · answered in 1.2 s"."""
    facts = [
        row.id,
        f"line {row.line}" if row.line else "",
        f"conversation {row.conversation_id}" if row.conversation_id else "",
        "" if row.seconds is None else f"answered in {duration(row.seconds)}",
        count(row.usage.input_tokens + row.usage.output_tokens, "token") if row.usage else "",
        "" if row.cost is None else money(row.cost),
        "its model calls were replayed" if row.replayed else "",
    ]
    return " · ".join(filter(None, facts))


def _output(row: ScoredRow) -> list[Section]:
    before = row.before or Scored()
    answer, old_answer = _texts(row.response), _texts(before.response)
    if row.response and before.response:
        old_marks, marks = changed_spans(before.response, row.response)
        answer, old_answer = [Item(row.response, marks=marks)], [Item(before.response, marks=old_marks)]
    parts = [
        ("Answer", answer, old_answer),
        ("Turns", _turns(row.messages), _turns(before.messages)),
        ("Tool calls", _texts(*_calls(row.tool_calls)), _texts(*_calls(before.tool_calls))),
    ]
    same = changed_stage(row) in ("neither", "retrieval")
    sections = [Section(title, now, was, same and not was) for title, now, was in parts if now or was]
    if row.failure:
        sections.insert(0, Section("No answer", _texts(row.failure)))
    if extra := row.answer_extra:
        sections.append(Section("Also returned", [Item(_json(extra[key]), key) for key in extra]))
    return sections


def _expected_passages(row: ScoredRow) -> list[Item]:
    """The expected passages, or else their ids, each labelled with how much of it was retrieved."""
    if row.reference_contexts:
        return [_expected_passage(text, row.retrieved_contexts) for text in row.reference_contexts]
    expected, retrieved = row.reference_context_ids or [], row.retrieved_context_ids
    if retrieved is None:
        return [Item(key) for key in expected]
    return [
        Item(key, "retrieved" if key in retrieved else "not retrieved", ok=key in retrieved)
        for key in expected
    ]


def _expected_passage(text: str, retrieved: list[str] | None) -> Item:
    if retrieved is None or not letter_count(text):
        return Item(text)
    share = letters_found(text, retrieved) / letter_count(text)
    if share == 1:
        return Item(text, "retrieved", ok=True)
    return Item(text, f"{min(share, 0.99):.0%} retrieved" if share else "not retrieved", ok=False)


def _retrieved(row: ScoredRow) -> Section:
    """This run's passages and, where they differ, the baseline's, each labelled with what became of it."""
    before = row.before or Scored()
    if not retrieval_changed(row):
        return Section(
            "Passages", _passages(row, {}), same=before.context_digests is not None, kind="passages"
        )
    diff = passage_diff(row)
    labels = {old: f"now rank {new}" for old, new in diff.sank} | dict.fromkeys(diff.recut, "cut another way")
    was = _passages(before, labels)
    for rank, item in enumerate(was, 1):
        if rank in diff.lost:
            was[rank - 1] = item._replace(label="lost", ok=False)
        elif rank in diff.shortened:
            marks = missing_spans(item.text, row.retrieved_contexts or [])
            was[rank - 1] = item._replace(label="partly lost", ok=False, marks=marks)
    return Section("Passages", _passages(row, dict.fromkeys(diff.new, "new")), was, kind="passages")


def _passages(side: Scored, labels: Mapping[int, str]) -> list[Item]:
    """One side's passages, or else their ids, with the labels of their ranks."""
    if texts := side.retrieved_contexts or side.retrieved_context_ids:
        return [Item(text, labels.get(rank, "")) for rank, text in enumerate(texts, 1)]
    digests = side.context_digests or []
    return [Item("", labels.get(rank, ""), "text not kept") for rank in range(1, len(digests) + 1)]


def _scores(row: ScoredRow, name: str, metric: MetricDefinition) -> Section:
    """A metric's score and its reasons, beside the baseline's where they differ."""
    cell, value, was = row.cells.get(name) or Cell(), row.scores.get(name), baseline_score(row, name)
    does_not_apply = cell.state == "not_applicable" or (metric.check and cell.state == "scored")
    if value is None and was is None and does_not_apply:
        return Section(name, [])
    now = _judgement(value, cell, metric, _samples("re-runs", cell.again, metric))
    old = row.before.cells.get(name) if row.before else None
    if was in (None, value) and (old is None or (old.state, old.evidence) == (cell.state, cell.evidence)):
        return Section(name, now, same=was is not None)
    earlier = _samples("other samples", (old or cell).earlier, metric)
    return Section(name, now, _judgement(was, old or Cell(), metric, earlier))


def _samples(what: str, scores: Sequence[float | None], metric: MetricDefinition) -> str:
    return f"{what}: {', '.join(score_text(score, metric) for score in scores)}" if scores else ""


def _judgement(value: float | None, cell: Cell, metric: MetricDefinition, samples: str) -> list[Item]:
    """The score, and then each piece of evidence for it."""
    notes = [cell.cause or NO_SCORE.get(cell.state), samples]
    items = [Item("", score_text(value, metric), " · ".join(filter(None, notes)))]
    for said in cell.evidence:
        clue = evidence_clue(said, metric)
        # A question that the answer seems to reply to is neither right nor wrong.
        ok = None if said.kind == "question" else said.ok
        text, note = (clue.text, clue.note) if clue.text else (clue.note, "")
        items.append(Item(text, clue.label, note, ok))
    return items


def _texts(*texts: str | None) -> list[Item]:
    return [Item(text, "", "" if text else "empty") for text in texts if text is not None]


def _turns(turns: list[Message] | None) -> list[Item]:
    return [
        Item(turn.content, SPEAKERS[turn.type], " ".join(_calls(turn.tool_calls))) for turn in turns or []
    ]


def _calls(calls: list[ToolCall] | None) -> list[str]:
    return [f"{call.name}({_json(call.args)})" for call in calls or []]


def _json(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
