import pytest
from hypothesis import assume, given, settings

from ragas_action.report.markdown import escape
from ragas_action.report.markup import Advice, Block, Code
from ragas_action.text import line, printable
from tests.report.github_markdown import TRICKS, Page, hostile

PLACES = [
    "{}",
    "above\n{}\nbelow",
    "### {}",
    "> {}",
    "- {}\n- next",
    "| a | b |\n| - | - |\n| {} | z |",
    "<details><summary>{}</summary></details>",
    "<ul>\n<li>{}</li>\n</ul>",
    "{}[log](https://log.test)",
    "{0} and {0}",
]


def assert_stays_text(value, places=PLACES):
    for place in places:
        page, harmless = (Page(place.format(escape(text))) for text in (value, type(value)("WORD")))
        assert page.tags == harmless.tags
        assert page.links == harmless.links
        assert page.linked_later() == []
        expected = harmless.text.replace("WORD", printable(value).replace("\u200b", ""))
        assert page.text == " ".join(expected.split())


@settings(max_examples=200)
@given(hostile)
def test_any_text_stays_text_wherever_a_template_puts_it(text):
    assume(line(text))
    assert_stays_text(line(text))
    assert_stays_text(Code(line(text)))


def test_each_known_trick_stays_text():
    for trick in filter(line, TRICKS):
        assert_stays_text(line(trick))
        assert_stays_text(Code(line(trick)))


@given(hostile)
def test_a_block_keeps_its_lines_and_nothing_breaks_out(text):
    assume(text)
    assert_stays_text(Block(text), ["{}", "<details><summary>s</summary>\n\n{}\n\n</details>"])
    assert "".join(Page(escape(Block(text))).parts) == printable(text) + "\n"


@given(hostile)
def test_advice_can_mark_code_and_nothing_else(text):
    page = Page("Do: " + escape(Advice(line(text))))
    assert set(page.tags) <= {"p", "/p", "code", "/code"}
    assert page.linked_later() == []


@pytest.mark.parametrize("trick", ["@octocat", "\\@octocat", "&#35;123", "GH-7", ":tada:", "$x^2$"])
def test_the_proof_notices_text_that_github_would_link(trick):
    assert Page(trick).linked_later()


def test_ordinary_text_stays_readable_in_the_source():
    text = "context_recall fell by 0.20 (from 0.90): it's 1,000,000 or 20240101, isn't it?"
    assert escape(text) == text


def test_an_id_can_be_copied_from_the_page():
    assert "".join(Page(escape(Code("9f86d081884c#2"))).parts).strip() == "9f86d081884c#2"
