"""report.html: one file that loads nothing. Jinja lays out the verdict; a script lays out the rows."""

from base64 import b64encode
from collections.abc import Iterator
from hashlib import sha256

from pydantic_core import to_json

from ragas_action.report.diagnosis import headline_cause, movement, question
from ragas_action.report.metrics import series, timeline
from ragas_action.report.ranking import baseline_score, better_rows, moved_rows
from ragas_action.report.templates import TEMPLATES, environment
from ragas_action.report.view import Detail, Links, build_view
from ragas_action.report.worst_rows import featured
from ragas_action.result.models import Result
from ragas_action.result.rows import ScoredRow

_SCRIPTS = ["dom.js", "diff.js", "charts.js", "detail.js", "rows.js"]
_DETAIL = Detail(rows=0, quote=0, names=20, lines=500)
_UNREAD = {"fingerprint", "basis"}
_LEFT_OUT = {"cells": {"__all__": _UNREAD}, "before": {"cells": {"__all__": _UNREAD}}}


def render_page(result: Result) -> Iterator[bytes]:
    """The page in parts, so that a large one is never held whole."""
    assets = TEMPLATES / "page"
    script = b"".join((assets / name).read_bytes() for name in _SCRIPTS)
    shell = (
        environment()
        .get_template("report.html.j2")
        .render(
            build_view(result, _DETAIL, Links())._asdict(),
            style=(assets / "style.css").read_text(encoding="utf-8"),
            partial=result.run.shard is not None,
            script_hash=b64encode(sha256(script).digest()).decode(),
        )
    )
    yield shell.encode()
    if result.verdict != "error":
        yield b'\n<script type="application/json" id="index">%s</script>\n' % _inert(to_json(_index(result)))
        yield b"<script>%s</script>\n" % script
        # The bulk comes last, so that the table shows at once. A line is parsed when its row is opened.
        yield b'<script type="text/plain" id="details">'
        for row in result.rows:
            yield _inert(row.model_dump_json(exclude=_LEFT_OUT, exclude_defaults=True).encode()) + b"\n"  # type: ignore[arg-type]
        yield b"</script>\n"


def _inert(data: bytes) -> bytes:
    """JSON that cannot end its script element."""
    return data.replace(b"<", rb"\u003c")


def _index(result: Result) -> dict[str, object]:
    """What the script needs to draw the charts, and to filter and sort the rows."""
    worst = {suspect.row.id: place for place, suspect in enumerate(featured(result))}
    worse = {suspect.row.id for suspect in moved_rows(result)}
    better = {suspect.row.id for suspect in better_rows(result)}
    flaky = {move.row for move in result.findings.flaky}

    def entry(row: ScoredRow) -> dict[str, object]:
        side = movement(row).side
        marks = {
            "worse": row.id in worse,
            "better": row.id in better,
            "retrieval": side in ("retrieval", "both"),
            "generation": side == "generation",
            "new": result.baseline is not None and row.before is None,
            "flaky": row.id in flaky,
            "critical": row.critical,
            "unscored": None in row.scores.values(),
        }
        return {
            "id": row.id,
            "question": question(row, 300),
            "tags": row.tags,
            "marks": [mark for mark, holds in marks.items() if holds],
            "rank": worst.get(row.id, len(worst)),
            "cause": headline_cause(row, list(result.metrics)) if side != "neither" else "",
            "after": [row.scores.get(name) for name in result.metrics],
            "before": [baseline_score(row, name) for name in result.metrics],
        }

    metrics = [
        {"name": name, "scale": metric.scale, "lower": metric.lower_is_better, "means": series(result, name)}
        for name, metric in result.metrics.items()
    ]
    runs = [f"{(run.commit or '')[:7]} {run.created[:10]}".strip() for run in timeline(result)]
    return {"metrics": metrics, "runs": runs, "rows": [entry(row) for row in result.rows]}
