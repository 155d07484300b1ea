"""report.html in Chromium."""

import shutil
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Event, Thread

import pytest
from playwright.sync_api import expect, sync_playwright

from ragas_action.report import Report
from ragas_action.report.candidates import Candidate, write_candidates
from ragas_action.report.html import render_page, write_page
from ragas_action.report.verdict import title
from ragas_action.result.metrics import MetricResult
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
        write_page(Report(result), tmp_path / "report.html")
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


# Whatever reaches past the window, or holds more than its own width shows.
CUT_OFF = """() => [document.documentElement, ...document.querySelectorAll("body *:not(svg *, select *)")]
    .filter((node) => node.getBoundingClientRect().right > innerWidth + 1
        || (node.clientWidth && !node.matches("input") && node.scrollWidth > node.clientWidth + 1))
    .map((node) => node.outerHTML.slice(0, 80))"""
# The figures that are not drawn, or that have neither a heading above them nor a name of their own.
HIDDEN_FIGURES = """() => [...document.querySelectorAll("[data-label]")]
    .filter((cell) => !cell.checkVisibility() || (getComputedStyle(cell).display !== "table-cell"
        && getComputedStyle(cell, "::before").content === "none"))
    .map((cell) => cell.outerHTML)"""


def assert_all_is_in_view(page):
    for width in (375, 640, 900, 1280):
        page.set_viewport_size({"width": width, "height": 800})
        assert (width, page.evaluate(CUT_OFF), page.evaluate(HIDDEN_FIGURES)) == (width, [], [])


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
    assert_all_is_in_view(page)


def test_long_names_and_large_scores_stay_in_view(show):
    metrics = {f"{'m' * 70}{number}": MetricResult() for number in range(14)}
    head, base = (
        [stories.row(0, tags=["t" * 80], scores=dict.fromkeys(metrics, score))] for score in (1e9, 2e9)
    )
    assert_all_is_in_view(show(stories.decided(head, base, metrics=metrics)))


def test_the_sides_stack_on_a_phone(show):
    page = show(stories.nine_metrics(), viewport={"width": 390, "height": 800})
    questions(page).first.click()
    before, after = (page.locator(f".side:has({tag})").bounding_box() for tag in ("del", "ins"))
    assert (after["x"], after["y"] >= before["y"] + before["height"]) == (before["x"], True)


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
    expect(page.locator("#rows thead")).to_be_in_viewport(ratio=0.9)


@pytest.mark.parametrize(
    ("address", "said"),
    [
        ("row=gone", "no row “gone”"),
        ("mark=flaky", "no rows in the group “flaky”"),
        ("tag=gone&sort=old", "no tag “gone”. This report has no metric “old”"),
        ("page=9", "no page 9"),
        ("mark=broke&row=q39", "would hide the row “q39”"),
    ],
)
def test_an_address_of_another_run_says_what_is_not_here(show, address, said):
    page = show(stories.failing())
    page.goto(f"{page.url}#{address}")
    expect(page.get_by_role("alert")).to_contain_text(said)
    expect(page.get_by_role("alert")).to_be_in_viewport()
    expect(page.get_by_role("status")).to_contain_text("of 40")


def test_each_count_of_the_legend_is_its_filters(show):
    page = show(stories.changed_test())
    links = page.locator("#groups a")
    expect(links).to_have_text(["Broke (1)", "New (1)", "Removed (2)"])
    for link, rows in zip(links.all(), [1, 1, 2], strict=True):
        link.click()
        expect(page.get_by_label("Show").locator(":checked")).to_have_text(link.inner_text())
        expect(questions(page)).to_have_count(rows)


def test_a_removed_row_is_named_by_its_question_and_opens(show):
    page = show(stories.changed_test())
    page.get_by_role("link", name="warranty on a tent").click()
    expect(page.locator(".detail")).to_contain_text("two years")
    expect(page.locator(".detail")).not_to_contain_text("Run it again")


def test_a_partly_lost_passage_marks_its_lost_words_and_a_long_one_can_be_selected(show):
    long = "Keep it dry. " * 40 + "The end."
    old = stories.row(0, retrieved_contexts=["Tents 🏕 are light.\nReturn  it in 30 days.", long])
    new = stories.row(0, "retrieval", retrieved_contexts=["Tents 🏕 are light.", long])
    page = show(stories.decided(*([stories.changed(row, context_digests=None)] for row in (new, old))))
    questions(page).first.click()
    expect(page.locator(".passages del")).to_have_text("Return it in 30 days.")
    passage = page.locator(".passages li").last
    expect(passage).not_to_contain_text("The end.")
    passage.get_by_role("button", name="more").click()
    passage.dblclick(position={"x": 10, "y": 10})
    expect(passage).to_contain_text("The end.")


def test_a_card_leaves_out_an_interval_that_belies_its_verdict_and_scores_round_one_way(show):
    head = [stories.with_score(stories.row(0), "faithfulness", 0.125), *stories.rows()[1:]]
    page = show(stories.decided(head, stories.rows(), "fail", blamed=["faithfulness"]))
    expect(page.locator("#metrics .fail")).not_to_contain_text("interval")
    questions(page).first.click()
    expect(page.locator(".row .worse")).to_have_text("0.12")
    expect(page.locator(".detail")).to_contain_text("0.12")


def test_a_search_typed_while_the_page_loads_is_kept(browser):
    """The server holds back the details until the search is typed."""
    top, mark, rest = b"".join(render_page(Report(stories.failing()))).partition(b'<script type="text/plain"')
    typed = Event()

    class Slow(BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n" + top)
            typed.wait(60)
            self.wfile.write(mark + rest)

    with HTTPServer(("127.0.0.1", 0), Slow) as server, browser.new_page() as page:
        Thread(target=server.handle_request, daemon=True).start()
        page.goto(f"http://127.0.0.1:{server.server_port}/#tag=orders", wait_until="commit")
        page.get_by_label("Search").fill("kayak")
        page.get_by_role("button", name="recall").click()
        expect(page.locator("#loading")).to_be_visible()
        typed.set()
        expect(questions(page)).to_have_count(2)
        expect(page.get_by_label("Search")).to_have_value("kayak")
        expect(page.locator("#loading")).to_have_count(0)


def test_the_header_leads_to_the_questions_that_broke(show):
    page = show(stories.failing())
    page.get_by_role("link", name="return a stove").click()
    expect(page.locator(".detail")).to_contain_text("q4 · line 5")
    expect(page.locator(".detail")).to_be_in_viewport()
    expect(page.locator("[aria-expanded=true]")).to_be_focused()


def test_next_shows_the_top_of_the_new_rows(show):
    page = show(stories.decided(stories.rows(count=80)))
    page.get_by_role("button", name="Next").click()
    expect(questions(page).first).to_be_in_viewport()
    expect(questions(page).first).to_be_focused()


def test_a_first_run_names_and_marks_its_lowest_scores(show):
    page = show(stories.first_run())
    expect(page.get_by_role("link", name="Lowest scores (10)")).to_be_visible()
    expect(page.locator(".row .worse")).to_have_text(["0.50", "0.00", "0.50"])
    questions(page).first.click()
    expect(page.locator("b", has_text="reads as a reply to")).to_have_class("")


def test_a_row_that_is_poor_throughout_comes_before_one_with_a_single_zero(show):
    head = [stories.row(0, "retrieval"), stories.row(1, scores=dict.fromkeys(stories.METRICS, 0.2))]
    expect(questions(show(stories.decided(head))).first).to_contain_text("warranty")


def test_history_gives_no_second_baseline(show):
    expect(show(stories.failing()).locator(".history figcaption").last).to_have_text("8 runssince 2026-03-01")


def test_search_ignores_the_kind_of_quote_and_marks_its_matches(show):
    page = show(stories.decided([stories.row(0, response="🏕 I don’t know the “Café”."), stories.row(1)]))
    page.get_by_label("Search").fill('don\'t "cafe" tent')
    expect(page.locator(".row mark")).to_have_text(["tent", "don’t", "“Café”"])
    questions(page).click()
    expect(page.locator("h4:text-is('Answer') + .side mark")).to_have_text(["don’t", "“Café”"])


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
        expect(page.locator(f".passages li:has(.tag:text-is('{label}'))")).to_contain_text(
            "returned within 30 days"
        )
    expect(page.locator(".detail b.better")).to_have_count(4)
    expect(page.locator("p:has(b.worse)").first).to_contain_text("14 days. · Judge: No passage says so.")
    questions(page).first.click()
    expect(page.locator(".detail")).to_have_count(0)


def test_rows_are_filtered_and_sorted(show):
    page = show(stories.failing())
    page.get_by_label("Show").select_option(label="Broke (8)")
    expect(questions(page)).to_have_count(8)
    page.get_by_label("Tag").select_option("orders")
    expect(page.get_by_label("Show").locator(":checked")).to_have_text("Broke (2)")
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
    candidates = [
        Candidate(name, Report(results[name]), tmp_path / f"{at}.html") for at, name in enumerate(results)
    ]
    write_candidates("main", candidates, tmp_path / "report.html")
    page = browser.new_page(offline=True, viewport={"width": 390, "height": 800})
    page.goto((tmp_path / "report.html").as_uri())
    assert_all_is_in_view(page)
    expect(page.locator("#means")).to_contain_text("0.825 (−0.175)")
    page.get_by_role("link", name="<i>reranker", exact=True).click()
    expect(page.locator("h1")).to_contain_text("latency")
    expect(page.locator("#comparison")).to_contain_text("<i>reranker against main")
    page.get_by_role("link", name="All candidates").click()
    page.get_by_role("link", name="open it in small chunks").first.click()
    expect(page.locator(".detail")).to_contain_text("q0 · line 1")


def test_text_stays_text(show):
    text = " ".join(trick for trick in TRICKS if trick.isprintable()) + " <script>alert(1)</script>"
    head = stories.row(
        0, "retrieval", id=text, user_input=text, response=text, tags=[text], extra={text: text}
    )
    page = show(stories.decided([head], [stories.row(0, id=text, user_input=text)], name=text))
    questions(page).first.click()
    expect(page.locator(".detail")).to_contain_text(text)
    expect(page.locator("img, a:not([href^='#'])")).to_have_count(0)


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


@pytest.mark.parametrize("corpus", [2_000, 100_000], ids=["shared passages", "all different"])
def test_five_thousand_rows_of_twenty_passages_stay_under_25_mb(show, tmp_path, corpus):
    result = stories.failing()
    passages = [f"Passage {number} " + "lorem ipsum " * 83 for number in range(corpus)]
    rows = [
        stories.changed(
            result.rows[number % 40],
            id=f"row-{number}.",
            retrieved_contexts=[passages[(number * 20 + rank) % corpus] for rank in range(20)],
            reference_contexts=None,
        )
        for number in range(5_000)
    ]
    page = show(stories.changed(result, rows=rows))
    assert (tmp_path / "report.html").stat().st_size < 25_000_000
    questions(page).first.click()
    expect(page.locator(".detail")).to_contain_text("lorem ipsum")
    page.get_by_role("button", name="relevancy").click()
    page.get_by_role("button", name="Next").click()
    expect(page.get_by_role("status")).to_have_text("26 to 50 of 5,000")
    page.get_by_label("Search").fill("row-4999.")
    expect(questions(page)).to_have_count(1)
    questions(page).click()
    expect(page.locator(".detail")).to_contain_text("spare parts in the online shop")
    if corpus == 2_000:
        expect(page.locator(".detail")).to_contain_text("Passage 1999 lorem")
        expect(page.locator("#left-out")).to_have_count(0)
    else:
        for notice in (".detail aside", "#left-out"):
            expect(page.locator(notice)).to_contain_text("Every row is whole in result.json")
