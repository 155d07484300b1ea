"""report.html: one file that loads nothing. Jinja lays out the verdict; a script lays out the rows."""

from base64 import b64encode
from collections.abc import Iterator, Sequence
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from pydantic_core import to_json

from ragas_action.report import markup
from ragas_action.report.commands import run_command
from ragas_action.report.diagnosis import cause, question
from ragas_action.report.groups import Group, groups
from ragas_action.report.ranking import baseline_score
from ragas_action.report.row_detail import Item, Section, answer_sections, evidence_sections
from ragas_action.report.tables import series, timeline
from ragas_action.report.templates import TEMPLATES, render
from ragas_action.report.view import Report
from ragas_action.result.models import Result
from ragas_action.result.rows import ScoredRow
from ragas_action.text import line

_ASSETS = TEMPLATES / "page"
_SCRIPTS = ["dom.js", "charts.js", "detail.js", "search.js", "filters.js", "rows.js"]
_MOST_BYTES = 24_000_000
"""For all the rows' data. With its top, the page stays under the 25 MB that mail and GitHub attach."""
_LEAST_DETAIL = 4_000_000
"""The bytes kept for the first rows' details where the table alone fills the page."""
_ANSWERS_SHARE = 2 / 3
"""The most that answers may take of the room for details, so that the first rows keep their passages."""


class Comparison(NamedTuple):
    """Where a page stands among those of `compare`'s candidates."""

    candidate: str
    base: str
    overview: str
    """The relative address of the page that shows all the candidates."""


class _Details(NamedTuple):
    """Lines of JSON. Line N of `answers` and of `evidence` is of row N; the last rows may have none."""

    answers: list[bytes]
    evidence: list[bytes]
    passages: list[bytes]
    """Each text once. `evidence` gives a passage as its place here."""


def write_page(report: Report, path: Path, comparison: Comparison | None = None) -> None:
    with path.open("wb") as page:
        page.writelines(render_page(report, comparison))


def render_page(report: Report, comparison: Comparison | None = None) -> Iterator[bytes]:
    """The page in parts: its top, the table's data, the script, and then what opened rows show."""
    script = b"".join((_ASSETS / name).read_bytes() for name in _SCRIPTS)
    result = report.result
    found = groups(result, report.ranking)
    rows = [] if result.verdict == "error" else _in_order(result, found)
    index = _json_line(_index(report, found, rows))
    details = _details(result, rows, max(_MOST_BYTES - len(index), _LEAST_DETAIL))
    yield render_html(
        "report.html.j2",
        **report.view._asdict(),
        comparison=comparison,
        groups=found,
        rows={markup.name(row.id): row for row in rows},
        question=question,
        with_answers=len(details.answers),
        with_evidence=len(details.evidence),
        total=len(rows),
        partial=result.run.shard is not None,
        blocks=bool(result.exit_code),
        commit=line((result.run.commit or "")[:7]),
        created=line(result.run.created[:16].replace("T", " ")),
        script_hash=b64encode(sha256(script).digest()).decode(),
    )
    if result.verdict != "error":
        yield b'\n<script type="application/json" id="index">%s</script>\n' % index
        yield b"<script>%s</script>\n" % script
        # The bulk comes last, so that the table shows at once. A line is parsed when its row is opened.
        for part, lines in details._asdict().items():
            yield b'<script type="text/plain" id="%s">' % part.encode()
            yield from lines
            yield b"</script>\n"


def render_html(template: str, **values: object) -> bytes:
    style = (_ASSETS / "style.css").read_text(encoding="utf-8")
    return render(template, **values, style=style).encode()


def _json_line(value: object) -> bytes:
    """A line of JSON that cannot end its script element."""
    return to_json(value).replace(b"<", rb"\u003c") + b"\n"


def _in_order(result: Result, found: list[Group]) -> list[ScoredRow]:
    """The rows of each group in turn, and then the rest as in the golden set."""
    grouped = dict.fromkeys(key for group in found for key in group.ids)
    places = {key: place for place, key in enumerate(grouped)}
    return sorted([*result.rows, *result.removed_rows], key=lambda row: places.get(row.id, len(places)))


def _index(report: Report, found: list[Group], rows: list[ScoredRow]) -> dict[str, object]:
    """What the script needs to draw the charts, and to filter and sort the rows."""
    result = report.result
    members = {group.key: set(group.ids) for group in found}
    with_cause = {key for group in found if group.with_cause for key in group.ids}

    def entry(row: ScoredRow) -> dict[str, object]:
        return {
            "id": row.id,
            "question": question(row, 300),
            "tags": row.tags,
            "marks": [key for key, ids in members.items() if row.id in ids],
            "cause": cause(row, list(result.metrics)) if row.id in with_cause or row.failure else "",
            "after": [row.scores.get(name) for name in result.metrics],
            "before": [baseline_score(row, name) for name in result.metrics],
        }

    metrics = [
        {
            "name": name,
            "scale": sorted(map(report.ranking.scales[name].score, (0, 1))),
            "lower": metric.lower_is_better,
            "check": metric.check,
            "means": [] if result.run.part else series(result, name),
        }
        for name, metric in result.metrics.items()
    ]
    return {
        "metrics": metrics,
        "runs": [{"commit": (run.commit or "")[:7], "date": run.created[:10]} for run in timeline(result)],
        "groups": [{"key": group.key, "label": group.label, "badge": group.badge} for group in found],
        "rows": [entry(row) for row in rows],
    }


def _details(result: Result, rows: list[ScoredRow], room: int) -> _Details:
    """What the rows show when opened, for as many of the first rows as fit in `room` bytes."""
    details = _Details([], [], [])
    used = 0
    for row in rows:
        answer = _json_line(answer_sections(row))
        if used + len(answer) > room * _ANSWERS_SHARE:
            break
        details.answers.append(answer)
        used += len(answer)
    places: dict[str, int] = {}
    removed = {row.id for row in result.removed_rows}
    for row in rows[: len(details.answers)]:
        sections = evidence_sections(result, row)
        if row.id not in removed and (command := run_command(result.run, row.id)):
            sections.append(Section("Run it again", [Item(command)], kind="command"))
        evidence, passages = _evidence_lines(sections, places)
        used += len(evidence) + sum(map(len, passages))
        if used > room:
            break
        details.evidence.append(evidence)
        details.passages.extend(passages)
    return details


def _evidence_lines(sections: list[Section], places: dict[str, int]) -> tuple[bytes, list[bytes]]:
    """The sections with each passage as its place, and a line for each passage that this adds to `places`."""
    passages = []

    def placed(items: Sequence[Item]) -> list[object]:
        for item in items:
            if item.text not in places:
                places[item.text] = len(places)
                passages.append(_json_line(item.text))
        return [(places[item.text], *item[1:]) for item in items]

    packed: list[object] = []
    for section in sections:
        title, now, before, same, kind = section
        packed.append((title, placed(now), placed(before), same, kind) if kind == "passages" else section)
    return _json_line(packed), passages
