"""The files of a run."""

from pathlib import Path

from ragas_action.report.comment import render_comment
from ragas_action.report.html import render_page
from ragas_action.report.junit import junit_xml
from ragas_action.report.spreadsheet import write_rows
from ragas_action.result.io import write_result
from ragas_action.result.models import Result

REPORT_FILES = ("result.json", "report.md", "report.html", "junit.xml", "rows.csv")


def write_reports(result: Result, out: Path, *, template: Path | None = None) -> None:
    """Write the record first, so that no fault in a report can lose it."""
    write_result(result, out / "result.json")
    (out / "report.md").write_text(render_comment(result, template=template), encoding="utf-8")
    write_page(result, out / "report.html")
    (out / "junit.xml").write_bytes(junit_xml(result))
    with (out / "rows.csv").open("w", encoding="utf-8", newline="") as table:
        write_rows(result, table)


def write_page(result: Result, path: Path, accepted: str | None = None) -> None:
    """`accepted` is the sentence that says who accepted the result."""
    with path.open("wb") as page:
        page.writelines(render_page(result, accepted))
