"""The comment: the most detail that fits a size limit."""

import re
from pathlib import Path

from jinja2 import Template

from ragas_action.report.markdown import escape, safe
from ragas_action.report.ranking import Ranking
from ragas_action.report.row_view import Links
from ragas_action.report.templates import COMMENT, environment, load_override
from ragas_action.report.view import Detail, View, build_view
from ragas_action.result.models import Result
from ragas_action.text import line

COMMENT_LIMIT = 64_000
_ROOMY = Detail(rows=25, quote=500, names=25, lines=200)
_STEPS = [Detail(), Detail(3, 140, 5, 20), Detail(3, 0, 3, 12), Detail(0, 0, 1, 5)]


def render_comment(
    result: Result,
    *,
    template: Path | None = None,
    links: Links | None = None,
    accepted: str | None = None,
    limit: int = COMMENT_LIMIT,
) -> str:
    """Markdown of at most `limit` bytes. A much higher limit, such as a job summary has, gets more rows."""
    steps = [_ROOMY, *_STEPS] if limit >= 4 * COMMENT_LIMIT else _STEPS
    ranking = Ranking(result)

    def fitted(layout: Template, ending: str = "") -> str | None:
        views = (build_view(result, ranking, detail, links or Links(), accepted) for detail in steps)
        return next(filter(None, (_render(layout, view, ending, limit) for view in views)), None)

    apology = ""
    if template is not None:
        try:
            if text := fitted(load_override(template)):
                return text
            why = "its output is empty or too long"
        except Exception as error:  # a template can raise anything, and the verdict must get out
            why = line(str(error) or type(error).__name__, 200)
        apology = f"\n> {escape(f'The template {template.name} was not used: {why}')}\n"
    shipped = fitted(environment().get_template(COMMENT), apology)
    return shipped or _verdict_alone(build_view(result, ranking, steps[-1], Links(), accepted), limit)


def _render(layout: Template, view: View, ending: str, limit: int) -> str | None:
    parts, length = [], 0
    for part in layout.generate(safe(view)):
        parts.append(part)
        if (length := length + len(part)) > 2 * limit:
            return None
    body = re.sub(r"\n{3,}", "\n\n", "".join(parts)).strip()
    text = f"{body}\n{ending}"
    return text if body and len(text.encode()) <= limit else None


def _verdict_alone(view: View, limit: int) -> str:
    texts = (
        f"### {view.icon} {escape(line(view.headline, most))}\n\n{escape(line(view.accepted, most))}".strip()
        + "\n"
        for most in (600, 200, 60)
    )
    return next((text for text in texts if len(text.encode()) <= limit), f"### {view.icon} {view.title}\n")
