"""Every report. Each renders from a result alone, and trusts no string in it."""

from ragas_action.report.comment import render_comment
from ragas_action.report.svg import badge_svg, trend_svg
from ragas_action.report.templates import check_template
from ragas_action.report.terminal import print_summary
from ragas_action.report.view import Links
from ragas_action.report.worst_rows import WorstRow, something_moved, worst_rows
from ragas_action.report.write import write_reports

__all__ = [
    "Links",
    "WorstRow",
    "badge_svg",
    "check_template",
    "print_summary",
    "render_comment",
    "something_moved",
    "trend_svg",
    "worst_rows",
    "write_reports",
]
