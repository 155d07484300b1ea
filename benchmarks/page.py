"""The size of report.html for a large run, and how soon it answers in Chromium.

    python -m benchmarks.page TEXT [ROWS]

TEXT is any large file of prose. Its words make passages of about 1,000 characters, 20 to a row.
Every row has a baseline, another answer, five other passages, and a judge's reason for each of five claims.
"""

import random
import re
import shutil
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from ragas_action.report import Report
from ragas_action.report.html import write_page
from ragas_action.result.rows import Cell, Evidence
from tests.report import stories
from tests.rigs.test_report_page import QUIET

CORPUS = 2000


def large_result(words, rows, *, shared):
    chance = random.Random(0)

    def prose(sentences):
        starts = (chance.randrange(len(words) - 17) for _ in range(sentences))
        return " ".join(" ".join(words[at : at + 17]) + "." for at in starts)

    corpus = [prose(10) for _ in range(CORPUS)]

    def passages(count):
        return chance.sample(corpus, count) if shared else [prose(10) for _ in range(count)]

    def side(number, golden, kept, answer, wrong):
        texts = passages(5) + kept
        claims = [Evidence(kind="claim", text=prose(1), ok=not wrong, reason=prose(1)) for _ in range(5)]
        row = stories.row(number, "generation" if wrong else None, **golden, response=f"{answer} {prose(1)}")
        return stories.changed(
            row,
            retrieved_contexts=texts,
            context_digests=[str(hash(text)) for text in texts],
            response_digest=str(hash(row.response)),
            cells=row.cells | {"faithfulness": Cell(evidence=claims)},
        )

    head, base = [], []
    for number in range(rows):
        kept, answer = passages(15), prose(4)
        golden = {"user_input": prose(1), "reference": prose(2), "reference_contexts": kept[:1]}
        head.append(side(number, golden, kept, answer, number % 10 == 9))
        base.append(side(number, golden, kept, answer, False))
    return stories.decided(head, base)


def busy_seconds(devtools):
    """The CPU time of the page's main thread so far."""
    metrics = devtools.send("Performance.getMetrics")["metrics"]
    return next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")


def measure(browser, result, path):
    start = time.process_time()
    write_page(Report(result), path)
    print(f"  {path.stat().st_size / 1e6:.1f} MB, written in {time.process_time() - start:.1f} s of CPU")
    page = browser.new_page(offline=True)
    devtools = page.context.new_cdp_session(page)
    devtools.send("Performance.enable", {"timeDomain": "threadTicks"})
    steps = {
        "load": (lambda: page.goto(path.as_uri()), ".row"),
        "open a row": (lambda: page.locator(".row button").first.click(), ".detail"),
        "first search": (lambda: page.get_by_label("Search").fill("river"), "mark"),
        "next search": (lambda: page.get_by_label("Search").fill("music"), "mark:text('music')"),
    }
    spent = 0
    for name, (action, done) in steps.items():
        start = time.perf_counter()
        action()
        page.locator(done).first.wait_for()
        waited, busy = time.perf_counter() - start, busy_seconds(devtools)
        print(f"  {name}: {waited:.2f} s, with {busy - spent:.2f} s of the page's CPU")
        spent = busy
    print("  " + " ".join(page.locator("#left-out").all_inner_texts() or ["Nothing is left out."]))
    page.close()


def main(text, rows="5000"):
    words = re.findall(r"[^\W\d_]+", Path(text).read_text(encoding="utf-8"))
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        for shared in (True, False):
            print(f"A corpus of {CORPUS:,} passages" if shared else "Passages that are all different")
            measure(browser, large_result(words, int(rows), shared=shared), Path(folder, "report.html"))


if __name__ == "__main__":
    main(*sys.argv[1:])
