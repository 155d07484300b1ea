"""The comment: the most detail that fits a size limit."""

import re
from collections.abc import Iterator
from pathlib import Path

from jinja2 import Template

from ragas_action.report.markdown import escape, safe
from ragas_action.report.templates import COMMENT, environment, load_override
from ragas_action.report.view import Detail, Report, View, build_view
from ragas_action.text import line

COMMENT_LIMIT = 64_000
_ROOMY = Detail(rows=25, quote=500, names=25)
_SMALLER = [
    Detail(rows=3, quote=140, names=5, lines=20),
    Detail(rows=3, quote=0, names=3, lines=12),
    Detail(rows=0, quote=0, names=1, lines=5),
]


def render_comment(report: Report, *, template: Path | None = None, limit: int = COMMENT_LIMIT) -> str:
    """Markdown of at most `limit` bytes. A much higher limit, such as a job summary has, gets more rows."""
    apology = ""
    if template is not None:
        try:
            if text := _fitted(load_override(template), report, limit):
                return text
            why = "its output is empty or too long"
        except Exception as error:  # a template can raise anything, and the verdict must get out
            why = line(str(error) or type(error).__name__, 200)
        apology = f"\n> {escape(f'The template {template.name} was not used: {why}')}\n"
    if text := _fitted(environment().get_template(COMMENT), report, limit - len(apology.encode())):
        return text + apology
    view = report.view
    return f"### {view.icon} {escape(view.headline)}\n\n{escape(view.accepted)}".strip() + "\n"


def _fitted(layout: Template, report: Report, limit: int) -> str | None:
    """The largest view that fits the limit, rendered."""
    for view in _views(report, limit):
        if text := _render(layout, view, limit):
            return text
    return None


def _views(report: Report, limit: int) -> Iterator[View]:
    if limit >= 4 * COMMENT_LIMIT:
        yield build_view(report, _ROOMY)
    yield report.view
    yield from (build_view(report, detail) for detail in _SMALLER)


def _render(layout: Template, view: View, limit: int) -> str | None:
    """None if the text is empty or too long. A template that would write without end is stopped."""
    parts, length = [], 0
    for part in layout.generate(safe(view)):
        parts.append(part)
        length += len(part)
        if length > 2 * limit:
            return None
    body = re.sub(r"\n{3,}", "\n\n", "".join(parts)).strip()
    return f"{body}\n" if 0 < len(body.encode()) < limit else None
