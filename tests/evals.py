"""A small golden set and a config around it, for tests of the whole run."""

import json
import sys
from pathlib import Path

import yaml

from ragas_action.result.io import read_result

# Answers from answers.json, so that a test can change what "the application" says.
APPLICATION = """
import json, sys
answers = json.load(open("answers.json"))
with open("starts.log", "a") as log:
    print("started", file=log)
for line in sys.stdin:
    row = json.loads(line)
    print(json.dumps({"id": row["id"], **answers[row["id"]]}), flush=True)
"""


def golden(count=4, passages=2):
    """Rows whose answers are right and rest on their first passage. No two rows share a prompt."""
    rows = []
    for number in range(1, count + 1):
        fact = f"Lighthouse L{number}x burns {number * 7} litres nightly."
        others = [
            f"Ferry F{number}x{rank} sails from pier {rank} every morning." for rank in range(1, passages)
        ]
        rows.append(
            {
                "id": f"q{number}",
                "user_input": f"How much oil does lighthouse L{number}x burn?",
                "response": f"{fact} Keepers refill L{number}x weekly.",
                "retrieved_contexts": [f"{fact} Keepers refill L{number}x weekly by boat.", *others],
                "reference": fact,
            }
        )
    return rows


def damaged(rows, count):
    """The first rows' answers replaced by claims that nothing supports."""
    invented = [
        row | {"response": f"Dragons guard vault {row['id']}z under moonlight."} for row in rows[:count]
    ]
    return invented + rows[count:]


class Eval:
    """A folder with ragas.yml and golden.jsonl, and the command line run in it."""

    def __init__(self, folder: Path, cli):
        self.folder, self.cli = folder, cli

    def write(self, judge=None, rows=None, *, judge_settings=None, **config):
        if judge:
            config["judge"] = {"model": "judge-1", "url": judge.url} | (judge_settings or {})
        (self.folder / "ragas.yml").write_text(
            yaml.safe_dump({"dataset": "golden.jsonl"} | config, sort_keys=False)
        )
        if rows is not None or not (self.folder / "golden.jsonl").exists():
            self.set_rows(golden() if rows is None else rows)
        return self

    def set_rows(self, rows):
        (self.folder / "golden.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))

    def application(self, rows):
        """Make the application give these rows' answers. Returns the `target` section."""
        fields = ("response", "retrieved_contexts")
        answers = {row["id"]: {field: row[field] for field in fields if field in row} for row in rows}
        (self.folder / "answers.json").write_text(json.dumps(answers))
        (self.folder / "app.py").write_text(APPLICATION)
        return {"command": f"{sys.executable} -S app.py"}

    def run(self, *args, command="run", env=None):
        """The result; `self.last` has the exit code and the output."""
        self.last = self.cli(command, *args, env=env)
        assert "ragas_action/" not in self.last.output, self.last.output
        out = self.folder / (args[args.index("--out") + 1] if "--out" in args else ".ragas/out")
        return read_result(out / "result.json")

    def stored_bytes(self):
        """Everything that the last run printed, and everything under .ragas."""
        files = [path.read_bytes() for path in (self.folder / ".ragas").rglob("*") if path.is_file()]
        return b"\n".join([self.last.output.encode(), *files])


def scores(result, metric):
    return [row.scores[metric] for row in result.rows]
