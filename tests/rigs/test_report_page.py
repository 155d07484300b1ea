"""report.html in Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from ragas_action.report import write_page
from ragas_action.report.candidates import Candidate, write_candidates
from ragas_action.report.verdict import title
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

    def open_page(result, accepted=None, **options):
        write_page(result, tmp_path / "report.html", accepted)
        page = browser.new_page(offline=True, **options)
        page.on("pageerror", faults.append)
        page.on("console", faults.append)
        page.on("request", lambda request: request.url.startswith(address) or faults.append(request))
        page.goto(address)
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []


def questions(page):
    return page.locator("tr.row button")


CUT_OFF = """() => [document.documentElement, ...document.querySelectorAll("header, article, .detail *")]
    .filter((node) => Math.max(node.getBoundingClientRect().right, node.scrollWidth) > innerWidth + 1)
    .map((node) => node.outerHTML.slice(0, 80))"""


@pytest.mark.parametrize("story", stories.STORIES)
def test_every_kind_of_run_shows_its_verdict_and_its_rows_at_every_width(show, story):
    result = stories.STORIES[story]()
    page = show(result)
    expect(page.locator("h1")).to_contain_text(title(result))
    expect(page.locator("header")).to_contain_text(result.reason)
    merge = "Blocks the merge" if result.exit_code else "Does not block the merge"
    expect(page.locator("header")).to_contain_text(f"{merge} · commit c0ffee1 · 2026-03-09 10:00 UTC")
    expect(page.locator(".histogram")).to_have_count(len(result.metrics))
    for question in questions(page).all()[:2]:
        question.click()
    expect(page.locator(".detail")).to_have_count(2 if result.rows else 0)
    for width in (390, 640, 900, 1280):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate(CUT_OFF) == []


def test_the_sides_stack_on_a_phone(show):
    page = show(stories.nine_metrics(), viewport={"width": 390, "height": 800})
    questions(page).first.click()
    before, after = (page.locator(f".side:has({tag})").bounding_box() for tag in ("del", "ins"))
    assert (after["x"], after["y"] >= before["y"] + before["height"]) == (before["x"], True)
    assert (
        page.locator("#slices td").first.evaluate("(cell) => getComputedStyle(cell).overflowWrap") == "normal"
    )


def test_an_accepted_run_says_who_accepted_it(show):
    page = show(stories.failing(), "octocat accepted this result.")
    expect(page.locator("header")).to_contain_text(
        "octocat accepted this result. Accepted, so the merge is not"
    )


def test_the_address_keeps_the_row_the_filters_and_the_order(show):
    page = show(stories.failing())
    page.get_by_label("Tag").select_option("orders")
    page.get_by_role("button", name="relevancy").click()
    page.get_by_label("Search").fill("ship")
    questions(page).nth(2).click()
    expect(page.locator(".detail")).to_have_count(1)
    listed, opened = questions(page).all_inner_texts(), page.locator(".detail").inner_text()
    page.reload()
    for _ in range(2):
        expect(questions(page)).to_have_text(listed)
        assert page.locator(".detail").inner_text() == opened
        expect(page.get_by_label("Search")).to_have_value("ship")
        page.get_by_label("Tag").select_option("returns")
        page.go_back()
        expect(page.get_by_label("Tag")).to_have_value("orders")


def test_a_link_to_a_row_on_a_later_page_opens_it(show):
    page = show(stories.failing())
    page.goto(f"{page.url}#row=q39")
    page.reload()
    expect(page.locator(".detail")).to_contain_text("q39 · line 40")
    expect(page.locator("[aria-expanded=true]")).to_be_in_viewport()


def test_the_header_leads_to_the_questions_that_broke(show):
    page = show(stories.failing())
    page.get_by_role("link", name="return a stove").click()
    expect(page.locator(".detail")).to_contain_text("q4 · line 5")
    expect(page.locator(".detail")).to_be_in_viewport()


def test_next_shows_the_top_of_the_new_rows(show):
    page = show(stories.decided(stories.rows(count=80)))
    page.get_by_role("button", name="Next").click()
    expect(questions(page).first).to_be_in_viewport()


def test_a_first_run_names_and_marks_its_lowest_scores(show):
    page = show(stories.first_run())
    expect(page.get_by_role("heading", name="Lowest scores")).to_be_visible()
    expect(page.locator(".row .worse").first).to_have_text("0.00")
    questions(page).first.click()
    expect(page.locator("b", has_text="reads as a reply to")).to_have_class("")


def test_history_reads_from_first_to_last(show):
    expect(show(stories.failing()).locator(".history").last).to_contain_text("1.00 → 0.82")


def test_an_unchanged_answer_is_said_to_be_the_same(show):
    page = show(stories.costly())
    questions(page).first.click()
    expect(page.locator("h4:text-is('Answer') + .side")).to_contain_text("Same in both")


@pytest.mark.parametrize("search", ["cafe", "TENT café", "receipts thirty"])
def test_search_takes_words_in_any_order_without_accents_on_both_sides(show, search):
    head = [stories.row(0, user_input="Is the tent café open?"), stories.row(1)]
    page = show(stories.decided(head, [stories.row(0, response="Thirty receipts."), stories.row(1)]))
    page.get_by_label("Search").fill(search)
    expect(questions(page)).to_have_text(["Is the tent café open?"])


def test_the_worst_row_is_first_with_its_diff_passages_and_verdicts(show):
    page = show(stories.failing())
    questions(page).first.press("Enter")
    expect(page.locator("del")).to_have_text("30")
    expect(page.locator("ins")).to_have_text("14")
    for label in ("lost", "not retrieved"):
        expect(page.locator(f"summary:has(.tag:text-is('{label}'))")).to_contain_text(
            "returned within 30 days"
        )
    expect(page.locator(".detail b.better")).to_have_count(4)
    expect(page.locator("p:has(b.worse)").first).to_contain_text("14 days. · Judge: No passage says so.")
    questions(page).first.click()
    expect(page.locator(".detail")).to_have_count(0)


def test_rows_are_filtered_and_sorted(show):
    page = show(stories.failing())
    page.get_by_label("Show").select_option(label="Got worse (8)")
    expect(questions(page)).to_have_count(8)
    page.get_by_label("Tag").select_option("orders")
    expect(page.get_by_label("Show").locator(":checked")).to_have_text("Got worse (2)")
    expect(questions(page)).to_have_count(2)
    by_recall = page.get_by_role("button", name="recall")
    by_recall.click()
    by_recall.click()
    expect(questions(page).first).to_contain_text("tent")
    page.get_by_label("Search").fill("KAYAK always")
    expect(questions(page)).to_have_count(1)
    page.get_by_label("Search").fill("zebra")
    expect(page.get_by_role("status")).to_have_text("No row matches")


def test_candidates_fit_a_phone_and_lead_to_their_own_pages(browser, tmp_path):
    results = {"small chunks": stories.failing(), "<i>reranker": stories.costly(), "typo": stories.error()}
    candidates = [Candidate(name, results[name], tmp_path / f"{at}.html") for at, name in enumerate(results)]
    write_candidates("main", candidates, tmp_path / "report.html")
    write_page(candidates[1].result, candidates[1].page)
    page = browser.new_page(offline=True, viewport={"width": 390, "height": 800})
    page.goto((tmp_path / "report.html").as_uri())
    assert page.evaluate(CUT_OFF) == []
    expect(page.locator("#means")).to_contain_text("0.825 (−0.175)")
    page.get_by_role("link", name="<i>reranker").click()
    expect(page.locator("h1")).to_contain_text("latency")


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
    assert "−0.18" in show(stories.failing(), java_script_enabled=False).inner_text("#metrics")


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
