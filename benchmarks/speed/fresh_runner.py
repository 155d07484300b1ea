"""The whole action on a runner with nothing installed, beside `pip install ragas` and the harness."""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.speed.processes import STOCK, Bench
from benchmarks.speed.workload import make_rows
from tests.standins.github import GitHub
from tests.standins.judge import Judge

INSTALL = Path(__file__).parents[2] / "src/ragas_action/action/install.py"
# The `run` steps of action.yml, in order.
ACTION = f"""
python=$(python3 -I '{INSTALL}')
"$python" -I -m ragas_action.action prepare
export INPUT_PLAN=$(grep -A1 '^plan<<' "$GITHUB_OUTPUT" | tail -1)
"$python" -I -m ragas_action.action evaluate
"$python" -I -m ragas_action.action publish
"""
HARNESS = f"""
python3 -m pip install --quiet ragas==0.4.3 'langchain-community<0.4.2'
python3 '{STOCK}' golden.jsonl "$0" 64
"""


def _pull_request(bench, remote):
    """Record a baseline, and make a commit on top that changes no answer. Gives both commits."""

    def git(*args):
        identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid"]
        return subprocess.check_output(["git", *identity, *args], cwd=bench.folder, text=True).strip()

    git("init", "-q", "--bare", "-b", "main", remote)
    git("init", "-q", "-b", "main")
    git("remote", "add", "origin", remote)
    git("add", "ragas.yml", "golden.jsonl")
    git("commit", "-qm", "Start")
    git("push", "-q", "origin", "main")
    bench.ours("baseline")
    git("commit", "-qm", "Change", "--allow-empty")
    return git("rev-parse", "HEAD~", "HEAD").split()


def fresh_runner(source):
    with Judge(latency=0.5, capacity=64) as judge, GitHub() as github, TemporaryDirectory() as scratch:
        runner, bench = Path(scratch), Bench(judge, make_rows(source, 200))
        base, head = _pull_request(bench, runner / "origin.git")
        bench.stock(64)  # both sides start from a restored cache
        subprocess.run([sys.executable, "-m", "venv", runner / "python"], check=True)
        env = github.env(github.push(head, base=base), runner) | {
            "PATH": f"{runner}/python/bin:{os.defpath}",
            "RUNNER_TEMP": scratch,
            "UV_CACHE_DIR": f"{scratch}/uv-cache",
            "PIP_NO_CACHE_DIR": "1",
        }
        ours = bench.measure(["bash", "-ec", ACTION], env)
        if "no score changed" not in str(github.comments):
            raise SystemExit(f"The action did not compare with its baseline: {github.comments}")
        stock = bench.measure(["bash", "-ec", HARNESS, judge.url], env)
    run = "The action on a fresh runner, nothing changed"
    yield run, ours, stock, f"{stock.seconds / ours.seconds:.1f}x faster"
