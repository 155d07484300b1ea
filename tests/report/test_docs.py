import re
from pathlib import Path
from typing import get_args

from ragas_action.report import Report, check_template, render_comment
from ragas_action.report.templates import COMMENT, environment
from ragas_action.report.view import View
from tests.report import stories

PAGE = (Path(__file__).parents[2] / "docs" / "reports.md").read_text(encoding="utf-8")


def field_names(kind):
    own = kind.__annotations__ if hasattr(kind, "_fields") else {}
    return set(own).union(*map(field_names, [*own.values(), *get_args(kind)]))


def test_every_block_and_value_is_documented():
    names = field_names(View) | environment().get_template(COMMENT).blocks.keys()
    assert [name for name in names if f"`{name}`" not in PAGE] == []


def test_the_example_template_works(tmp_path):
    path = tmp_path / "example.j2"
    path.write_text(re.search(r"```jinja\n(.*?)```", PAGE, re.S)[1])
    check_template(path)
    comment = render_comment(Report(stories.failing()), template=path)
    assert "before you change a limit.\n\n<sub>" in comment
