"""The processor time that `documents` adds to a run, with 20,000 documents of 3 KB and 2,000 rows.

python -m benchmarks.documents
"""

import os
import random
import textwrap
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.pull_requests.repository import git
from ragas_action.documents.changed import Collection, changes_since
from ragas_action.documents.review import Resting, coverage, put_out_of_date, uncovered
from ragas_action.git.remote import open_repository
from ragas_action.project import load_project, locate
from ragas_action.rows import Row

DOCUMENTS, ROWS, SENTENCES = 20_000, 2_000, 30
RANDOM = random.Random(0)
WORDS = ["".join(RANDOM.choices("abcdefghiklmnoprstu", k=RANDOM.randint(3, 9))) for _ in range(50_000)]
ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def sentence():
    return f"The {' '.join(RANDOM.choices(WORDS, cum_weights=ZIPF, k=11))} is 24 crowns."


def seconds():
    return sum(os.times()[:4])


def measure(name, top, rows):
    started = seconds()
    collection = Collection(load_project(locate(top)), os.environ)
    with open_repository(top, os.environ) as repository:
        changes = changes_since(repository.checkout.head.id, collection, repository, print)
        stale = []
        if changes.old or changes.new:
            resting = [Resting.of(row, None) for row in rows]
            stale = list(filter(None, put_out_of_date(resting, changes)))
            uncovered(resting, changes)
    print(f"| {name} | {len(stale)} | {seconds() - started:.1f} |", flush=True)


def main(top):
    pages = {top / f"docs/{number}.md": [sentence() for _ in range(SENTENCES)] for number in range(DOCUMENTS)}
    quoted = list(pages)[:ROWS]
    rows = [
        Row(id=path.stem, user_input="How much?", reference="24 crowns", reference_contexts=[pages[path][5]])
        for path in quoted
    ]

    def write(paths, edit):
        for path in paths:
            path.write_text(edit(" ".join(pages[path])))

    (top / "docs").mkdir()
    (top / "ragas.yml").write_text("dataset: golden.jsonl\nmetrics: mrr\ndocuments: docs/")
    write(pages, str)
    git(top, "init")
    git(top, "add", ".")
    git(top, "-c", "gc.auto=0", "commit", "-m", "Documents")
    print("| The change | Rows out of date | Seconds |\n| --- | --- | --- |")
    measure("No document", top, rows)
    write(quoted[:20], lambda text: f"{text} {sentence()}")
    measure("A sentence is added to 20 documents", top, rows)
    write(quoted[:20], lambda text: text.replace("24", "26"))
    measure("A fact changes in 20 documents", top, rows)
    write(quoted, lambda text: text.replace("24", "26"))
    measure("A fact changes under every row", top, rows)
    write(pages, lambda text: textwrap.fill(text, 80))
    measure("Every document is re-wrapped", top, rows)
    started = seconds()
    collection = Collection(load_project(locate(top)), os.environ)
    found = coverage([Resting.of(row, None) for row in rows], collection.read(collection.in_git(), print))
    print(f"| `check` | {len(found.stale)} | {seconds() - started:.1f} |")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder).resolve())
