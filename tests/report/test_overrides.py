import pytest

from ragas_action.errors import ConfigError
from ragas_action.report import Report, check_template, render_comment
from ragas_action.report.templates import COMMENT, TEMPLATES
from tests.report import stories
from tests.report.github_markdown import Page

EXTENDS = '{% extends "comment.md.j2" %}\n'


@pytest.fixture
def template(tmp_path):
    def write(text):
        path = tmp_path / "mine.j2"
        path.write_text(text)
        return path

    return write


def test_one_block_is_replaced_and_the_rest_stays(template):
    path = template(EXTENDS + "{% block footer %}Ask the search team. {{ super() }}{% endblock %}")
    check_template(path)
    comment = render_comment(Report(stories.failing()), template=path)
    assert comment.startswith("### ❌ Blocked")
    assert "Ask the search team. <sub>40 rows" in comment


def test_the_blocks_that_change_places_can_be_replaced(template):
    path = template(EXTENDS + "{% block rows %}ROWS{% endblock %}{% block application %}APP{% endblock %}")
    for story in (stories.failing, stories.passing, stories.costly):
        comment = render_comment(Report(story()), template=path)
        assert (comment.count("ROWS"), comment.count("APP"), comment.count("Answer now")) == (1, 1, 0)


def test_a_whole_replacement_gets_values_that_are_already_safe(template):
    path = template("{{ reason | safe }}{% for m in metrics %} {{ m.name }}={{ m.current }}{% endfor %}")
    check_template(path)
    result = stories.failing().model_copy(update={"reason": "<img src=x> @octocat"})
    page = Page(render_comment(Report(result), template=path))
    assert page.text.startswith("<img src=x> @octocat faithfulness=0.90")
    assert (page.tags, page.linked_later()) == (["p", "/p"], [])


@pytest.mark.parametrize(
    "text",
    [
        (TEMPLATES / COMMENT).read_text(),
        "{% set n = namespace(x=0) %}{% for m in metrics %}{% set n.x = loop.index %}{% endfor %}{{ n.x }}",
        "{% set words = {'fail': 'No'} %}{{ words.fail }} {{ words.get(verdict) }} {{ range(2) | list }}",
        EXTENDS + "{% macro mine() %}x{% endmacro %}{% block footer %}{{ mine() }}{% endblock %}",
        EXTENDS + "{% block changes %}{% for c in changes %}{{ callout(c) }}{% endfor %}{% endblock %}",
        "{{ (metrics | selectattr('name', 'eq', 'faithfulness') | first).current }} {{ metrics[1].name }}",
        "{{ {'faithfulness': 'Ann'}[metrics[0].name] }}",
    ],
    ids=[
        "a copy of the shipped one",
        "namespace",
        "dict",
        "own macro",
        "shipped macro",
        "by name",
        "own key",
    ],
)
def test_ordinary_jinja_is_accepted(template, text):
    check_template(template(text))
    assert "was not used" not in render_comment(Report(stories.changed_test()), template=template(text))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n{% if %}", "mine.j2:2: The template is not valid Jinja"),
        ("{{ title | shout }}", "No filter named 'shout'"),
        ("{{ titel }}", "no value 'titel'.\nDid you mean 'title'?"),
        ("{{ metrics[0].curent }}", "no field 'curent'.\nDid you mean 'current'?"),
        (EXTENDS + "{% block foter %}{% endblock %}", "mine.j2:2: There is no block 'foter'"),
        ('{% extends "comment.md" %}', "Did you mean 'comment.md.j2'?"),
        ('{% include "part.j2" %}', "no template 'part.j2'"),
        ("{{ title.__class__ }}", "leaves Jinja's sandbox"),
        ("{% if verdict == 'error' %}\n{{ error.wat }}{% endif %}", "mine.j2:2: There is no field 'wat'"),
    ],
)
def test_a_broken_template_is_refused_before_the_run(template, text, message):
    with pytest.raises(ConfigError) as refusal:
        check_template(template(text))
    assert message in str(refusal.value)


def test_a_missing_template_is_refused(tmp_path):
    with pytest.raises(ConfigError, match="cannot be read"):
        check_template(tmp_path / "none.j2")


@pytest.mark.parametrize(
    "text",
    [
        "{{ 1 / 0 }}",
        "{{ error.what }}",
        "{{ title['__class__'] }}",
        "{% include '../pyproject.toml' %}",
        "{% for _ in range(99999) %}{{ reason }}{% endfor %}",
        "",
    ],
)
def test_a_template_that_fails_late_loses_neither_report_nor_verdict(template, text):
    comment = render_comment(Report(stories.failing()), template=template(text))
    assert comment.startswith(render_comment(Report(stories.failing())))
    assert "The template mine.j2 was not used" in comment
