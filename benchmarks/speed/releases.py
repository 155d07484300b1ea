"""Times an unchanged run of 10,000 rows beside that of an earlier release."""

import json
import sys
from statistics import median

from benchmarks.speed.processes import Bench
from benchmarks.speed.workload import make_rows
from tests.standins.git import git
from tests.standins.judge import Judge

ROWS, RUNS = 10_000, 5
APPLICATION = """
import json
rows = {row["user_input"]: row for row in map(json.loads, open("golden.jsonl"))}
def answer(question):
    return {field: rows[question][field] for field in ("response", "retrieved_contexts")}
"""
CASES = {
    "The dataset's own answers": {"report": {"text": "show"}},
    "A `python` target": {"report": {"text": "show"}, "target": {"python": "app:answer"}},
    "Text withheld": {"report": {"text": "hide"}},
}


def against_release(source, python):
    """For each case: our time, the release's, their ratio, and our ratio against the release's baseline."""
    with Judge() as judge:
        rows = make_rows(source, ROWS)
        ours, theirs = _Side(sys.executable, judge, rows), _Side(python, judge, rows)
        for case, settings in CASES.items():
            ours.record(settings)
            theirs.record(settings)
            runs = [(ours, ours), (theirs, theirs), (ours, theirs)]
            turns = [[side.seconds(recorder.baseline) for side, recorder in runs] for _ in range(RUNS)]
            own, earlier, upgraded = map(median, zip(*turns, strict=True))
            yield (
                case,
                f"{own:.1f} s",
                f"{earlier:.1f} s",
                f"{own / earlier:.2f}",
                f"{upgraded / earlier:.2f}",
            )


class _Side:
    """One release, with a repository of its own."""

    def __init__(self, python, judge, rows):
        self._command = [python, "-m", "ragas_action"]
        self._bench = Bench(judge, rows, budget={"max_calls": 10**6})
        folder = self._bench.folder
        self._config = json.loads((folder / "ragas.yml").read_text())
        self.baseline = folder / "recorded/result.json"
        (folder / "app.py").write_text(APPLICATION)
        git(folder, "init", "--bare", "origin.git")
        git(folder, "init", "--initial-branch=main")
        git(folder, "remote", "add", "origin", str(folder / "origin.git"))

    def record(self, settings):
        """Commit these settings, and record a baseline with them."""
        folder = self._bench.folder
        (folder / "ragas.yml").write_text(json.dumps(self._config | settings))
        git(folder, "add", "ragas.yml", "golden.jsonl", "app.py")
        git(folder, "commit", "--message", "Set up")
        git(folder, "push", "origin", "main")
        self._bench.measure([*self._command, "baseline", "--out", self.baseline.parent])

    def seconds(self, baseline):
        """How long an unchanged run takes. It must not ask the judge anything."""
        measured = self._bench.measure([*self._command, "run", "--baseline", baseline])
        assert not measured.requests
        return measured.seconds
