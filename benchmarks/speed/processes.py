"""Runs this product and stock ragas as whole processes, and measures them from outside."""

import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from benchmarks.speed.workload import write_rows

STOCK = Path(__file__).with_name("stock_ragas.py")
# A small process in between, since a child's peak memory starts at its parent's.
TIMER = """
import resource, subprocess, sys, time
started = time.monotonic()
code = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.monotonic() - started, used.ru_utime + used.ru_stime, used.ru_maxrss)
sys.exit(code)
"""


@dataclass
class Measure:
    seconds: float
    cpu_seconds: float
    megabytes: float
    chat: int = 0
    embeddings: int = 0
    throttled: int = 0
    span: float = 0.0
    """From the judge's first request to its last reply."""

    @property
    def requests(self):
        return self.chat + self.embeddings

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.chat} + {self.embeddings} requests"


class Bench:
    """A scratch folder with a dataset and a config, and the judge that they point at."""

    def __init__(self, judge, rows, **config):
        self.judge = judge
        judge.keep_bodies = False
        self._scratch = tempfile.TemporaryDirectory()
        self.folder = Path(self._scratch.name)
        self.set_rows(rows)
        settings = {"dataset": "golden.jsonl", "judge": {"model": "judge", "url": judge.url}} | config
        (self.folder / "ragas.yml").write_text(json.dumps(settings))

    def set_rows(self, rows):
        write_rows(self.folder / "golden.jsonl", rows)

    def evict(self):
        for cache in (".ragas/cache", ".stock-cache"):
            shutil.rmtree(self.folder / cache, ignore_errors=True)

    def ours(self, *args, env=None):
        return self.measure([sys.executable, "-m", "ragas_action", *(args or ["run"])], env)

    def stock(self, at_once):
        return self.measure([sys.executable, STOCK, "golden.jsonl", self.judge.url, str(at_once)])

    def measure(self, command, env=None):
        self.judge.reset()
        kept = {
            name: value for name, value in os.environ.items() if not name.startswith(("GITHUB_", "OPENAI_"))
        }
        kept.pop("PYTHONDONTWRITEBYTECODE", None)
        timed = [sys.executable, "-S", "-c", TIMER, *command]
        done = subprocess.run(timed, cwd=self.folder, env=kept | (env or {}), capture_output=True, text=True)
        if done.returncode not in (0, 1) or "Traceback" in done.stderr:
            raise SystemExit(f"{command} failed:\n{done.stderr[-3000:]}")
        seconds, cpu_seconds, peak = map(float, done.stdout.split())
        judge = self.judge
        span = judge.last - judge.first if judge.last else 0.0
        megabytes = peak / (1e6 if sys.platform == "darwin" else 1e3)
        return Measure(
            seconds,
            cpu_seconds,
            megabytes,
            len(judge.chat_requests),
            len(judge.embedding_requests),
            judge.throttled,
            span,
        )

    def widest_gap(self):
        """The largest difference between a score of ours and the same score from stock ragas."""
        ours = json.loads((self.folder / ".ragas/out/result.json").read_text())["rows"]
        stock = json.loads((self.folder / "scores.json").read_text())
        pairs = zip(ours, stock, strict=True)
        return max(_gap(row["scores"][name], theirs[name]) for row, theirs in pairs for name in theirs)


def _gap(ours, stock):
    if ours is None or math.isnan(stock):
        return 0 if ours is None and math.isnan(stock) else math.inf
    return abs(ours - stock)
