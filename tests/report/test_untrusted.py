"""A result from a fork's artifact may hold anything in any string."""

import csv
import json
from xml.etree import ElementTree

from hypothesis import example, given, settings

from ragas_action.report import (
    Links,
    Report,
    badge_svg,
    print_summary,
    render_comment,
    trend_svg,
    write_reports,
)
from ragas_action.result.findings import Changes, Finding, Findings, Move
from ragas_action.result.models import Result
from ragas_action.result.rows import Cell
from ragas_action.rows import Message
from tests.report import stories
from tests.report.github_markdown import TRICKS, Page, hostile

LINKS = Links("https://git.test/blob", "https://git.test/run", "https://git.test/artifact")
ENUMS = {"verdict", "state", "kind", "code", "expect", "inconclusive", "type"}
KEYED_BY_USER = {"metrics", "scores", "cells", "means", "extra"}
EVERY_TRICK = " ".join(TRICKS)


def full_result():
    """A result that fills every part of the comment."""
    head = [
        stories.row(0, "retrieval", critical=True, extra={"team": "x"}),
        stories.row(1, "generation", failure="It hung."),
        stories.row(2),
        stories.row(
            3, scores={"faithfulness": None}, cells={"faithfulness": Cell(state="no_claims", cause="x")}
        ),
    ]
    head.append(stories.row(4, sent_history=[Message(type="ai", content="x")]))
    result = stories.decided(head, stories.rows({2: "retrieval"}, 4), name="x", embeddings="x")
    findings = Findings(
        changes=Changes(**{field: ["q4"] for field in Changes.model_fields}),
        reasons=[Finding(code="drifted_from_best", verdict="pass", metric="faithfulness", value=0.1)],
        broke=["q0", "q4"],
        slices=result.findings.slices[:2],
        flaky=[Move(row="q2", metric="faithfulness")],
    )
    application = {"resources": stories.costly().resources, "replay": stories.costly().replay}
    return stories.changed(result, verdict="fail", findings=findings, notes=["x"], **application)


RESULTS = [full_result().model_dump(mode="json"), stories.error().model_dump(mode="json")]


def poisoned(value, text, key=""):
    if isinstance(value, dict):
        prefix = text if key in KEYED_BY_USER else ""
        return {prefix + name: poisoned(item, text, name) for name, item in value.items()}
    if isinstance(value, list):
        return [poisoned(item, text) for item in value]
    is_enum = key in ENUMS or (key, value) in (("text", "kept"), ("row", ""))
    return text + value if isinstance(value, str) and not is_enum else value


def results_with(text):
    return [Result.model_validate(poisoned(data, text)) for data in RESULTS]


def structure(page):
    """Backticks in advice make code, and the words of an answer decide what its diff marks."""
    return [tag for tag in page.tags if tag.strip("/") not in ("code", "b", "ins", "del")]


@settings(max_examples=25)
@given(hostile.map(lambda text: f"x{text[:25]}x "))
@example("x</details><img src=x>|@a #1 ")
@example("x\n\n# [a](b) <!-- ")
def test_no_string_changes_the_structure_of_the_comment(text):
    for result, harmless in zip(results_with(text), results_with("x "), strict=True):
        comment = render_comment(Report(result, links=LINKS, accepted=text))
        page = Page(comment)
        assert structure(page) == structure(Page(render_comment(Report(harmless, links=LINKS, accepted="x"))))
        assert all(link.startswith("https://git.test/") for link in page.links)
        assert page.linked_later() == []
        assert "<!--" not in comment  # which could pass for another comment's marker


@settings(max_examples=15)
@given(text=hostile)
@example(text=EVERY_TRICK)
@example(text="\x00\x1b\ufffe</script><script>")
@example(text=" =HYPERLINK(1)")
@example(text="\r@SUM(1)")
def test_no_string_breaks_a_file(text, tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    for result in results_with(text):
        write_reports(Report(result), out)
        for document in [(out / "junit.xml").read_bytes(), badge_svg(result), trend_svg(result)]:
            assert not list(ElementTree.fromstring(document).iterfind(".//{*}script"))
        with (out / "rows.csv").open(newline="", encoding="utf-8") as file:
            table = list(csv.reader(file))
        assert [len(cells) for cells in table] == [len(table[0])] * (len(result.rows) + 1)
        for cell in (cell for cells in table for cell in cells):
            assert not cell.lstrip().startswith(("=", "+", "-", "@")) or json.loads(cell) < 0
        page = (out / "report.html").read_text()
        assert page.count("<script") == page.count("</script") == (5 if result.rows else 0)
        assert "<img" not in page


def test_no_string_is_a_command_in_the_log(capsys):
    for result in results_with("\n::error::x ##[group]\x1b[31m\r::stop-commands::x"):
        print_summary(Report(result))
    for stream in capsys.readouterr():
        assert "error::x" in stream
        assert not [line for line in stream.splitlines() if line.lstrip().startswith("::") or "##[" in line]
        assert "\x1b" not in stream
