"""Real pull requests on a real application. docs/local-judge.md says how to start the model.

    python -m benchmarks.pull_requests truth  CLAPNQ.jsonl FOLDER
    python -m benchmarks.pull_requests run    CLAPNQ.jsonl FOLDER
    python -m benchmarks.pull_requests table  CLAPNQ.jsonl FOLDER

Results are added to FOLDER as they come, and `run` takes up where it stopped.
"""

import argparse
import json
import os
from pathlib import Path

from benchmarks.pull_requests import clapnq
from benchmarks.pull_requests.changes import CHANGES
from benchmarks.pull_requests.repository import Repository
from benchmarks.pull_requests.truth import truths

TOLERANCE = 0.05
"""The usual alternative to a statistical gate: fail when any mean drops by more than this."""
MODES = ("replay", "live")


def read(path):
    lines = path.read_text().splitlines() if path.exists() else []
    return {record["change"]: record for record in map(json.loads, lines)}


def add(path, record):
    print(path.stem, record, flush=True)
    with path.open("a") as file:
        print(json.dumps(record), file=file)


def run(documents, rows, folder, modes):
    repositories = {mode: Repository(folder / mode, documents, rows, mode == "replay") for mode in modes}
    for number, change in enumerate(CHANGES, 1):
        for mode, repository in repositories.items():
            if change.name not in read(results := folder / f"{mode}.jsonl"):
                add(results, {"change": change.name, **repository.pull_request(number, change)})


def table(folder):
    truth, *runs = (read(folder / f"{name}.jsonl") for name in ("truth", *MODES))
    print("| Change | Truth (evidence, answer) | With replay | Without | Fixed tolerance |")
    print("| --- " * 5 + "|")
    for change in CHANGES:
        records = [results.get(change.name) for results in runs]
        cells = [change.name, "{truth} ({evidence:+z.2f}, {answer:+z.2f})".format(**truth[change.name])]
        cells += ["{verdict}, {calls} calls, {seconds:.0f} s".format(**one) if one else "" for one in records]
        if live := records[-1]:
            cells.append("fail" if min(live["changes"].values(), default=0) < -TOLERANCE else "pass")
        print("|", " | ".join(cells), "|")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("step", choices=["truth", "run", "table"])
    parser.add_argument("clapnq", type=Path, help="clapnq_dev_answerable.jsonl")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=30)
    parser.add_argument("--port", type=int, default=8080, help="llama-server's, on 127.0.0.1")
    parser.add_argument("--modes", nargs="+", choices=MODES, default=MODES)
    options = parser.parse_args()
    folder = options.folder.resolve()
    os.environ["OPENAI_BASE_URL"] = f"http://127.0.0.1:{options.port}/v1"
    os.environ["CALL_LOG"] = os.devnull
    documents, rows = clapnq.read(options.clapnq, options.rows)
    if options.step == "truth":
        for record in truths(documents, rows, folder / "truth"):
            add(folder / "truth.jsonl", record)
    elif options.step == "run":
        run(documents, rows, folder, options.modes)
    else:
        table(folder)


if __name__ == "__main__":
    main()
