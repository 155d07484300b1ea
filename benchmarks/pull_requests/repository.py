"""A git repository with the application, a recorded baseline, and a branch for each pull request."""

import json
import os
import shutil
import subprocess
import sys
import time
from statistics import fmean

import yaml

from benchmarks.pull_requests.changes import APPLICATION

METRICS = ["local_faithfulness", "local_context_recall", "passage_recall", "rouge_score"]


class Repository:
    def __init__(self, folder, documents, rows, replay):
        self._folder, self._main = folder, folder / "main"
        if not (folder / "baseline.json").exists():
            shutil.rmtree(folder, ignore_errors=True)
            self._create(documents, rows, replay)

    def _create(self, documents, rows, replay):
        target = {"python": "app:answer", "interpreter": sys.executable, "concurrency": 4, "timeout": 1800}
        config = {"dataset": "golden.jsonl", "judge": {"provider": "local"}, "metrics": METRICS}
        files = {
            "ragas.yml": yaml.safe_dump({**config, "target": {**target, "replay": replay}}),
            "golden.jsonl": "".join(json.dumps(row) + "\n" for row in rows),
            "documents.json": json.dumps(documents),
            "app.py": APPLICATION,
            ".gitignore": "__pycache__\n",
        }
        self._folder.mkdir(parents=True)
        git(self._folder, "init", "--bare", "--initial-branch=main", "origin")
        git(self._folder, "clone", "origin", "main")
        commit(self._main, "main", files)
        record = self._run(self._main, "baseline")
        if record["verdict"] == "error":
            sys.exit(f"The baseline failed: see {self._main}.log")
        (self._folder / "baseline.json").write_text(json.dumps(record))

    def pull_request(self, number, change):
        """A fresh clone with the default branch's cache, as a runner has."""
        clone = self._folder / f"pull-{number}"
        shutil.rmtree(clone, ignore_errors=True)
        git(self._folder, "clone", "origin", clone.name)
        shutil.copytree(self._main / ".ragas", clone / ".ragas", ignore=shutil.ignore_patterns("out"))
        commit(clone, clone.name, {"app.py": change.applied()})
        record = self._run(clone, "run")
        before = json.loads((self._folder / "baseline.json").read_bytes())["means"]
        return {**record, "changes": {name: mean - before[name] for name, mean in record["means"].items()}}

    def _run(self, clone, command):
        calls, started = clone.with_suffix(".calls"), time.monotonic()
        calls.write_text("")
        with clone.with_suffix(".log").open("w") as log:
            arguments, env = (
                [sys.executable, "-m", "ragas_action", command],
                {**os.environ, "CALL_LOG": calls},
            )
            subprocess.run(arguments, cwd=clone, env=env, stdout=log, stderr=log)
        recorded = set() if clone == self._main else replies_in(self._main.with_suffix(".calls"))
        seconds = time.monotonic() - started
        result = json.loads((clone / ".ragas/out/result.json").read_bytes())
        scores = {name: [row["scores"].get(name) for row in result["rows"]] for name in METRICS}
        scores = {name: [score for score in seen if score is not None] for name, seen in scores.items()}
        return {
            "verdict": result["verdict"],
            "calls": len(replies_in(calls) - recorded),
            "seconds": round(seconds, 1),
            "means": {name: fmean(seen) for name, seen in scores.items() if seen},
        }


def replies_in(log):
    """The ids that the model's server gave. A replayed reply has an old one, so new ones count real calls."""
    return set(log.read_text().split())


def commit(clone, branch, files):
    git(clone, "switch", "--force-create", branch)
    for name, text in files.items():
        (clone / name).write_text(text)
    git(clone, "add", ".")
    git(clone, "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com", "commit", "-m", branch)
    git(clone, "push", "--force", "origin", branch)


def git(folder, *arguments):
    subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True)
