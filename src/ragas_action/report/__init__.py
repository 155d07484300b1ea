"""Every report. Each renders from a result alone, and trusts no string in it."""

from ragas_action.report.comment import render_comment
from ragas_action.report.ranking import rows_to_rerun, something_moved
from ragas_action.report.row_view import Links, worst_rows
from ragas_action.report.svg import badge_svg, trend_svg
from ragas_action.report.templates import check_template
from ragas_action.report.terminal import print_summary
from ragas_action.report.view import Report
from ragas_action.report.write import REPORT_FILES, write_reports

__all__ = [
    "REPORT_FILES",
    "Links",
    "Report",
    "badge_svg",
    "check_template",
    "print_summary",
    "render_comment",
    "rows_to_rerun",
    "something_moved",
    "trend_svg",
    "worst_rows",
    "write_reports",
]
