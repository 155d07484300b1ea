"""Plays the real history of a documentation site as pull requests, and checks each verdict.

    pip install rank-bm25
    python -m benchmarks.pull_requests STARLETTE_CLONE NEW_FOLDER

The documents are those of encode/starlette (BSD-3-Clause), and are read from the clone. The 60 rows of
rows.jsonl are model-written: 40 in reply to the prompt of `generate`, and 20 on text that the history edits.
Each comment is left in the folder.
"""

import argparse
import json
import sys
from pathlib import Path

from benchmarks.pull_requests.changes import EDITS, FIRST, LAST, OUT_OF_DATE, RETIRED
from benchmarks.pull_requests.repository import APPLICATION, Repository, git


def quotation(source, commit, file, start, end):
    return git(source, "show", f"{commit}:{file}").decode()[start:end]


def first_rows(source):
    rows = [json.loads(line) for line in Path(__file__).with_name("rows.jsonl").read_text().splitlines()]
    for row in rows:
        row["reference_contexts"] = [quotation(source, FIRST, **row.pop("quote"))]
    return rows


def mended(rows, source, commit):
    mends = OUT_OF_DATE.get(commit, {})
    for row in rows:
        if row["id"] not in mends:
            yield row
        elif mends[row["id"]] is not RETIRED:
            reference, *place = mends[row["id"]]
            yield row | {"reference": reference, "reference_contexts": [quotation(source, commit, *place)]}


def is_right(expected, stale_ids, result, comment):
    stale = (result.get("documents") or {}).get("out_of_date", [])
    names = [name for row in stale for name in (row["id"], row["edits"][0]["file"])]
    is_told = {row["id"] for row in stale} == set(stale_ids) and all(name in comment for name in names)
    return is_told and (result["verdict"] == "fail") == (expected == "blocked")


def pull_requests(source, repository):
    """Each one's name, what it should get, the rows that it puts out of date, its result and its comment."""
    rows = first_rows(source)
    repository.merge(FIRST, rows)
    log = git(source, "log", "--first-parent", "--reverse", "--format=%H", f"{FIRST}..{LAST}", "--", "docs")
    for commit in (full[:8] for full in log.decode().split()):
        if stale := OUT_OF_DATE.get(commit):
            yield commit, "blocked", stale, *repository.pull_request(commit, rows)
        rows = list(mended(rows, source, commit))
        yield f"{commit} mended" if stale else commit, "passed", (), *repository.pull_request(commit, rows)
        if edit := EDITS.get(commit):
            assert edit.old in APPLICATION, edit.name
            outcome = repository.pull_request(commit, rows, APPLICATION.replace(edit.old, edit.new))
            yield f"{commit} {edit.name}", "blocked" if edit.is_harmful else "passed", (), *outcome
        repository.merge(commit, rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clone", type=Path)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    source, folder = options.clone.resolve(), options.folder.resolve()
    repository = Repository(folder, source)
    print("| Pull request | Should be | Verdict | |\n| --- | --- | --- | --- |")
    wrong = 0
    for number, (name, expected, stale, result, comment) in enumerate(pull_requests(source, repository), 1):
        (folder / f"{number:02}-{name.replace(' ', '-')}.md").write_text(comment)
        right = is_right(expected, stale, result, comment)
        wrong += not right
        print(f"| {name} | {expected} | {result['verdict']} | {'right' if right else 'WRONG'} |", flush=True)
    print(f"\n{number - wrong} of {number} are right.")
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
