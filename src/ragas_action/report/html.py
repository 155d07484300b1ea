"""report.html: one file that loads nothing. Jinja lays out the verdict; a script lays out the rows."""

from base64 import b64encode
from collections.abc import Iterator
from hashlib import sha256

from pydantic_core import to_json

from ragas_action.report.diagnosis import cause, question
from ragas_action.report.metrics import series, timeline
from ragas_action.report.ranking import Ranking, baseline_score
from ragas_action.report.row_detail import row_detail
from ragas_action.report.row_diff import changed_stage
from ragas_action.report.row_view import Links
from ragas_action.report.templates import TEMPLATES, environment
from ragas_action.report.view import Detail, build_view
from ragas_action.result.models import Result
from ragas_action.result.rows import ScoredRow
from ragas_action.text import line

_ASSETS = TEMPLATES / "page"
_SCRIPTS = ["dom.js", "charts.js", "detail.js", "filters.js", "rows.js"]
_POOR = 0.25
"""How far from the best, as a share of the scale, a low score is marked."""
_DETAIL = Detail(rows=3, quote=600, names=20, lines=500)


def render_page(result: Result, accepted: str | None = None) -> Iterator[bytes]:
    """The page in parts, so that a large one is never held whole."""
    script = b"".join((_ASSETS / name).read_bytes() for name in _SCRIPTS)
    ranking = Ranking(result)
    yield render_html(
        "report.html.j2",
        **build_view(result, ranking, _DETAIL, Links(), accepted)._asdict(),
        partial=result.run.shard is not None,
        lowest=ranking.worst is ranking.lowest,
        blocks=bool(result.exit_code),
        commit=line((result.run.commit or "")[:7]),
        created=line(result.run.created[:16].replace("T", " ")),
        script_hash=b64encode(sha256(script).digest()).decode(),
    )
    if result.verdict != "error":
        removed = {row.id for row in result.removed_rows}
        rows = result.rows + [ranked.row for ranked in ranking.broken if ranked.row.id in removed]
        index = _index(result, ranking, rows)
        yield b'\n<script type="application/json" id="index">%s</script>\n' % _inert(index)
        yield b"<script>%s</script>\n" % script
        # The bulk comes last, so that the table shows at once. A line is parsed when its row is opened.
        yield b'<script type="text/plain" id="details">'
        yield from (_inert(row_detail(result, row)) + b"\n" for row in rows)
        yield b"</script>\n"


def render_html(template: str, **values: object) -> bytes:
    style = (_ASSETS / "style.css").read_text(encoding="utf-8")
    return environment().get_template(template).render(values, style=style).encode()


def _inert(value: object) -> bytes:
    """JSON that cannot end its script element."""
    return to_json(value).replace(b"<", rb"\u003c")


def _index(result: Result, ranking: Ranking, rows: list[ScoredRow]) -> dict[str, object]:
    """What the script needs to draw the charts, and to filter and sort the rows."""
    places = {ranked.row.id: at for at, ranked in reversed(list(enumerate(ranking.worst + ranking.lower)))}
    weakest = {
        ranked.row.id: ranked.shifts[0].metric for ranked in ranking.lowest if ranked.shifts[0].size >= _POOR
    }
    findings = result.findings
    marked = {
        "broke": {ranked.row.id for ranked in ranking.broken},
        "worse": {ranked.row.id for ranked in ranking.broken + ranking.lower},
        "better": {ranked.row.id for ranked in ranking.better},
        "lowest": set(weakest),
        "known": {ranked.row.id for ranked in ranking.known_failures},
        "new": set(findings.changes.added),
        "removed": {row.id for row in rows[len(result.rows) :]},
        "flaky": {move.row for move in findings.flaky},
    }
    named = marked["worse"] | marked["better"] | set(weakest)
    scored = [name for name, metric in result.metrics.items() if not metric.check]

    def entry(row: ScoredRow) -> dict[str, object]:
        stage = changed_stage(row)
        marks = {mark: row.id in ids for mark, ids in marked.items()} | {
            "retrieval": stage in ("retrieval", "both"),
            "generation": stage == "generation",
            "critical": row.critical,
            "unscored": any(row.scores.get(name, 0) is None for name in scored),
        }
        return {
            "id": row.id,
            "question": question(row, 300),
            "tags": row.tags,
            "marks": [mark for mark, holds in marks.items() if holds],
            "weakest": weakest.get(row.id),
            "rank": places.get(row.id, 2 * len(rows)),
            "cause": cause(row, list(result.metrics)) if row.id in named or row.failure else "",
            "after": [row.scores.get(name) for name in result.metrics],
            "before": [baseline_score(row, name) for name in result.metrics],
        }

    metrics = [
        {
            "name": name,
            "scale": sorted(map(ranking.scales[name].score, (0, 1))),
            "lower": metric.lower_is_better,
            "check": metric.check,
            "means": [] if result.run.part else series(result, name),
        }
        for name, metric in result.metrics.items()
    ]
    runs = [f"{(run.commit or '')[:7]} {run.created[:10]}".strip() for run in timeline(result)]
    return {"metrics": metrics, "runs": runs, "rows": [entry(row) for row in rows]}
