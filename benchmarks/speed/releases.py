"""Times an unchanged run of 10,000 rows beside that of an earlier release."""

import json
import sys
from statistics import median

from benchmarks.speed.processes import Bench
from benchmarks.speed.workload import make_rows
from tests.standins.judge import Judge

ROWS, RUNS = 10_000, 7
APPLICATION = """
import json
rows = {row["user_input"]: row for row in map(json.loads, open("golden.jsonl"))}
def answer(question):
    return {field: rows[question][field] for field in ("response", "retrieved_contexts")}
"""
CASES = {
    "The dataset's own answers": {},
    "A `python` target": {"target": {"python": "app:answer"}},
    "Text withheld": {"report": {"text": "hide"}},
}


def against_release(source, python):
    """The release scores the rows once. Each side then records its own baseline from those scores."""
    with Judge() as judge:
        bench = Bench(judge, make_rows(source, ROWS), budget={"max_calls": 10**6})
        (bench.folder / "app.py").write_text(APPLICATION)
        config = json.loads((bench.folder / "ragas.yml").read_text())
        sides = {"ours": sys.executable, "theirs": python}

        def run(side, baseline, out):
            command = [sides[side], "-m", "ragas_action", "run", "--out", out]
            return bench.measure([*command, "--baseline", f"{baseline}/result.json"])

        def compared(case, baselines):
            turns = [[run(side, baselines[side], "out") for side in sides] for _ in range(RUNS)]
            assert not any(each.requests for turn in turns for each in turn)
            ours, theirs = (median(each.seconds for each in side) for side in zip(*turns, strict=True))
            return case, f"{ours:.1f} s", f"{theirs:.1f} s", f"{ours / theirs:.2f}"

        bench.measure([python, "-m", "ragas_action", "run", "--out", "scored"])
        yield compared("Both against the release's baseline", dict.fromkeys(sides, "scored"))
        for case, settings in CASES.items():
            (bench.folder / "ragas.yml").write_text(json.dumps(config | settings))
            for side in sides:
                run(side, "scored", side)
                run(side, side, "out")  # a newer release may have a few questions of its own for the judge
            yield compared(case, {side: side for side in sides})
