"""To accept a new look, run with UPDATE_SNAPSHOTS=1 and read the diff."""

import os
from pathlib import Path

import pytest

from ragas_action.report import (
    Links,
    Report,
    badge_svg,
    print_summary,
    render_comment,
    trend_svg,
    write_reports,
)
from tests.report import stories

LINKS = Links("https://git.test/o/r/blob/c0ffee1", "https://git.test/run", "https://git.test/artifact")


def assert_snapshot(name, text):
    path = Path(__file__).parent / "snapshots" / name
    if os.environ.get("UPDATE_SNAPSHOTS"):
        path.write_text(text, encoding="utf-8")
    assert text == path.read_text(encoding="utf-8")


@pytest.mark.parametrize("story", [story for story in stories.STORIES if story != "nine_metrics"])
def test_comment(story):
    assert_snapshot(f"{story}.md", render_comment(Report(stories.STORIES[story](), links=LINKS)))


def test_log(capsys):
    print_summary(Report(stories.failing()))
    assert_snapshot("failing.log.txt", capsys.readouterr().out)


def test_junit(tmp_path):
    write_reports(Report(stories.inconclusive()), tmp_path)
    assert_snapshot("inconclusive.junit.xml", (tmp_path / "junit.xml").read_text())


def test_pictures():
    assert_snapshot("badge.svg", badge_svg(stories.failing()))
    assert_snapshot("trend.svg", trend_svg(stories.failing()))
