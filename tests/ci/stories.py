"""Small results, and a publish step as a runner would run and read it."""

import itertools
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from ragas_action.config.gate import GateSettings
from ragas_action.result.findings import Findings, Move
from ragas_action.result.io import write_result
from ragas_action.result.metrics import MetricResult
from ragas_action.result.models import Result
from ragas_action.result.rows import Scored, ScoredRow
from ragas_action.result.run import BaselineInfo, Problem, RunInfo

A, B, C = ("a1" * 20, "b2" * 20, "c3" * 20)
FORK = "stranger/handbook"
AT_ONCE = {"Retry-After": "0"}


def result(verdict="fail", *, rows=3, answer="Refunds take ninety days", gate="pass", reason=None, **run):
    after = 1.0 if verdict == "pass" else 0.25
    before = Scored(scores={"faithfulness": 1.0}, response="Refunds take five days", response_digest="old")
    scored = [
        ScoredRow(
            id=f"q{n}",
            line=n + 1,
            user_input=f"How long does refund {n} take?",
            response=answer,
            response_digest="new",
            scores={"faithfulness": after},
            before=before,
        )
        for n in range(rows)
    ]
    metric = MetricResult(
        mean=after, baseline=1.0, delta=after - 1, scored=rows, paired=rows, verdict=verdict
    )
    facts = {"name": "ragas.yml", "config": "ragas.yml", "dataset": "evals/golden.jsonl", "target": "command"}
    return Result(
        verdict=verdict,
        reason=reason or ("Every rule holds." if verdict == "pass" else "Faithfulness fell."),
        metrics={"faithfulness": metric},
        findings=Findings(fell=[Move(row=row.id, metric="faithfulness") for row in scored if after < 1]),
        gate=GateSettings(inconclusive=gate),
        run=RunInfo(**facts | run),
        baseline=BaselineInfo(source="branch ragas-baselines"),
        rows=scored,
    )


def error(stage, what="The judge could not be asked.", **fields):
    problem = Problem(stage=stage, what=what, **fields)
    return Result(verdict="error", reason=what, error=problem, run=RunInfo(name="ragas.yml"))


FAIL, PASS = result("fail"), result("pass")


def git(folder, *args):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    done = subprocess.run(["git", *identity, *args], cwd=folder, check=True, capture_output=True, text=True)
    return done.stdout.strip()


def commit(folder, files):
    for name, text in files.items():
        (folder / name).write_text(text)
    if not (folder / ".git").exists():
        git(folder, "init", "-qb", "main")
    git(folder, "add", *files)
    git(folder, "commit", "-qm", "Change")
    return git(folder, "rev-parse", "HEAD")


def read_outputs(path):
    """As the runner does: every line belongs to a value, and a later value replaces an earlier one."""
    text, entry = Path(path).read_text(), re.compile(r"^([\w-]+)<<(.+)\n((?s:.*?))\n\2\n", re.MULTILINE)
    assert entry.sub("", text) == ""
    return {name: value for name, _, value in entry.findall(text)}


@dataclass
class Step:
    exit_code: int
    log: str
    outputs: dict
    summary: str

    def annotations(self, level):
        return [line for line in self.log.splitlines() if line.startswith(f"::{level} ")]

    @property
    def warnings(self):
        return "\n".join(self.annotations("warning"))

    @property
    def accepted(self):
        return self.outputs["accepted"] == "true"


class Publisher:
    def __init__(self, cli, github, folder):
        self.cli, self.github, self.folder = cli, github, folder
        self._steps = itertools.count()

    def __call__(self, event, result, *args, **env):
        if result:
            write_result(result, self.folder / ".ragas/out/result.json")
        files = self.folder / f"step-{next(self._steps)}"
        done = self.cli("publish", *args, env=self.github.env(event, files) | env)
        return Step(
            done.exit_code, done.output, read_outputs(files / "output"), (files / "summary").read_text()
        )

    def configure(self, **report):
        settings = ", ".join(f"{key}: {value}" for key, value in report.items())
        (self.folder / "ragas.yml").write_text(f"dataset: golden.jsonl\nreport: {{{settings}}}\n")
