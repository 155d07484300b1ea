"""The files of a run."""

from pathlib import Path

from ragas_action.report.comment import render_comment
from ragas_action.report.html import write_page
from ragas_action.report.junit import junit_xml
from ragas_action.report.spreadsheet import write_rows
from ragas_action.report.view import Report
from ragas_action.result.io import write_result

REPORT_FILES = ("result.json", "report.md", "report.html", "junit.xml", "rows.csv")


def write_reports(report: Report, out: Path, *, template: Path | None = None) -> None:
    """Write the record first, so that no fault in a report can lose it."""
    write_result(report.result, out / "result.json")
    (out / "report.md").write_text(render_comment(report, template=template), encoding="utf-8")
    write_page(report, out / "report.html")
    (out / "junit.xml").write_bytes(junit_xml(report))
    write_rows(report.result, out / "rows.csv")
