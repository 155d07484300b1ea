"""The id of a row that has none. Baselines hold these ids, so the method must never change."""

from collections import defaultdict
from unicodedata import normalize

from ragas_action.dataset.column_names import REFERENCE_FIELDS, meaning
from ragas_action.dataset.table import ParsedRow
from ragas_action.plumbing.digest import digest

_GOLDEN = (*REFERENCE_FIELDS, "rubrics")
_DESCRIPTIVE = ("must_contain", "must_not_contain", "expect", "history", "conversation_id")


def assign_ids(rows: list[ParsedRow]) -> None:
    """Give each row that has no id one that neither the file's order nor an answer can change."""
    taken = {row.fields["id"] for row in rows if "id" in row.fields}
    alike = defaultdict(list)
    for row in rows:
        if "id" not in row.fields:
            alike[_question_digest(row)].append(row)
    for stem, askers in alike.items():
        if len(askers) == 1 and stem not in taken:
            askers[0].fields["id"] = stem
            continue
        counts: dict[str, int] = defaultdict(int)
        for row in sorted(askers, key=_other_columns):
            name = f"{stem}-{_golden_digest(row, size=3)}"
            while "id" not in row.fields or row.fields["id"] in taken:
                counts[name] += 1
                row.fields["id"] = name if counts[name] == 1 else f"{name}-{counts[name]}"
            taken.add(row.fields["id"])


def _question_digest(row: ParsedRow) -> str:
    question = row.fields.get("user_input")
    if isinstance(question, list):
        # The other turns are the agent's, which a change edits.
        question = "\n".join(message.content for message in question if message.type == "human")
    if question is None:
        return _golden_digest(row, size=6)
    return question_id(question)


def question_id(question: str) -> str:
    return digest(" ".join(normalize("NFC", question).split()), size=6)


def _golden_digest(row: ParsedRow, size: int) -> str:
    golden = {name: row.fields[name] for name in _GOLDEN if name in row.fields}
    if "other_references" in row.fields:
        golden["reference"] = "\n".join([golden["reference"], *row.fields["other_references"]])
    if calls := golden.get("reference_tool_calls"):
        golden["reference_tool_calls"] = [{"name": call.name, "args": call.args or {}} for call in calls]
    return digest(golden, size=size)


def _other_columns(row: ParsedRow) -> str:
    """A key that orders rows that are otherwise alike. It leaves out fractions, such as scores or times."""
    cells = row.extra | {name: row.fields.get(name) for name in ("tags", "group", "critical")}
    cells |= {name: cell for name, cell in row.raw.cells.items() if meaning(name) in _DESCRIPTIVE}
    return repr(sorted((name, repr(cell)) for name, cell in cells.items() if not isinstance(cell, float)))
