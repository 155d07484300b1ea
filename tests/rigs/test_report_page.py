"""report.html in Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from ragas_action.report import write_reports
from ragas_action.result.models import Result
from tests.report import stories
from tests.report.github_markdown import TRICKS

pytestmark = pytest.mark.rig

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "chromium is not on PATH: run .ci/rigs/chromium.sh"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a result's page. A script error, or a request for anything but the page, fails the test."""
    address, faults, pages = (tmp_path / "report.html").as_uri(), [], []

    def open_page(result, **options):
        write_reports(result, tmp_path)
        page = browser.new_page(offline=True, **options)
        page.on("pageerror", faults.append)
        page.on("console", faults.append)
        page.on("request", lambda request: request.url == address or faults.append(request))
        page.goto(address)
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []


def questions(page):
    return page.locator("tr.row button")


@pytest.mark.parametrize("story", stories.STORIES)
def test_every_kind_of_run_shows_its_verdict_and_opens_its_rows(show, story):
    result = stories.STORIES[story]()
    page = show(result)
    expect(page.locator("header")).to_contain_text(result.reason)
    expect(page.locator(".histogram")).to_have_count(len(result.metrics))
    expect(page.locator(".history")).to_have_count(len(result.metrics) if result.history else 0)
    for question in questions(page).all()[:4]:
        question.click()
    expect(page.locator(".detail")).to_have_count(4 if result.rows else 0)


def test_the_worst_row_is_first_with_its_diff_passages_and_verdicts(show):
    page = show(stories.failing())
    questions(page).first.press("Enter")
    expect(page.locator("del")).to_have_text("30")
    expect(page.locator("ins")).to_have_text("14")
    expect(page.locator("summary:has(.lost)")).to_contain_text("returned within 30 days")
    expect(page.locator(".verdicts .yes")).to_have_count(4)
    expect(page.locator(".verdicts .no").first).to_contain_text("14 days. · No passage says so.")
    questions(page).first.click()
    expect(page.locator(".detail")).to_have_count(0)


def test_rows_are_filtered_and_sorted(show):
    page = show(stories.failing())
    page.get_by_label("Show").select_option(label="Got worse (8)")
    expect(questions(page)).to_have_count(8)
    page.get_by_label("Tag").select_option("orders")
    expect(questions(page)).to_have_text(
        ["What does it cost to ship a kayak?", "What does it cost to ship a tent?"]
    )
    by_recall = page.get_by_role("button", name="recall")
    by_recall.click()
    by_recall.click()
    expect(questions(page).first).to_contain_text("tent")
    page.get_by_label("Search").fill("KAYAK always")
    expect(questions(page)).to_have_count(1)
    page.get_by_label("Search").fill("zebra")
    expect(page.get_by_role("status")).to_have_text("No row matches")


def test_text_stays_text(show):
    text = " ".join(trick for trick in TRICKS if trick.isprintable()) + " <script>alert(1)</script>"
    head = stories.row(
        0, "retrieval", id=text, user_input=text, response=text, tags=[text], extra={text: text}
    )
    page = show(stories.decided([head], [stories.row(0, id=text, user_input=text)], name=text))
    questions(page).first.click()
    expect(page.locator(".detail")).to_contain_text(text)
    expect(page.locator("img, a")).to_have_count(0)


def test_a_bare_result_opens(show):
    bare = {"verdict": "pass", "metrics": {"f": {"mean": 4}}, "rows": [{"id": "q1", "scores": {"f": 4}}]}
    page = show(Result.model_validate(bare))
    questions(page).first.click()
    expect(page.locator(".detail")).to_contain_text("4.00")


def test_it_follows_the_colour_scheme_and_reads_without_scripts(show):
    for scheme, paper in [("light", "rgb(255, 255, 255)"), ("dark", "rgb(13, 17, 23)")]:
        expect(show(stories.failing(), color_scheme=scheme).locator("body")).to_have_css(
            "background-color", paper
        )
    assert "−0.17" in show(stories.failing(), java_script_enabled=False).inner_text("#metrics")


def test_ten_thousand_rows_are_searched_sorted_and_paged(show):
    result = stories.failing()
    passages = [f"{rank} " + "lorem ipsum " * 85 for rank in range(5)]
    rows = [
        result.rows[number % 40].model_copy(update={"id": f"row-{number}.", "retrieved_contexts": passages})
        for number in range(10_000)
    ]
    page = show(result.model_copy(update={"rows": rows}))
    page.get_by_role("button", name="relevancy").click()
    page.get_by_role("button", name="Next").click()
    expect(page.get_by_role("status")).to_have_text("26 to 50 of 10000")
    page.get_by_label("Search").fill("row-9999.")
    expect(questions(page)).to_have_count(1)
    questions(page).click()
    expect(page.locator(".detail")).to_contain_text("row-9999.")
