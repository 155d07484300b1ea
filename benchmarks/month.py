"""What a team's month costs: python -m benchmarks.month CLAPNQ.jsonl [GROUP...]

Ten pull requests are each pushed twice, and nine are merged. Each event is a job in a fresh checkout. It runs
the action's own steps, with caches scoped as GitHub scopes them. Calls are counted at the stand-in servers.
"""

import argparse
import itertools
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from benchmarks import month_model
from benchmarks.speed.workload import make_rows
from tests.rigs.act.nested import restore_entry, save_entry
from tests.standins.git import SEALED, Repo
from tests.standins.github import GitHub
from tests.standins.judge import Judge
from tests.standins.model import model

CALLS_A_ROW = 4
"""A pass is what stock ragas pays with a full cache: the answer, faithfulness (two calls) and relevancy."""
REFACTOR, RETRIEVAL, HARMLESS, HARMFUL = "Refactor", "Retrieval", "Harmless prompt", "Harmful prompt"
GOALS = {
    REFACTOR: {"push": 0.03, "second push": 0.05, "merge": 0.15},
    RETRIEVAL: {"push": 0.2, "second push": 0.05, "merge": 0.3},
    HARMLESS: {"push": 1.1, "second push": 0.05, "merge": 1.15},
    HARMFUL: {"push": 1.3, "second push": 0.05},
}
LARGE_SET, LARGE_SET_GOAL = 1200, 0.25
PULL_REQUESTS = dict(
    enumerate(
        [REFACTOR, RETRIEVAL, REFACTOR, REFACTOR, HARMLESS, HARMFUL, REFACTOR, RETRIEVAL, HARMLESS, REFACTOR],
        1,
    )
)
MONTH = (1, 1, 1, 2, 3, 3, 3, 2, 2, 4, 5, 5, 5, 4, 4, 6, 7, 7, 7, 6, 8, 8, 8, 9, 10, 10, 10, 9, 9)
"""Each pull request's push, second push and merge. Main moves between the pushes of 2, 4, 6 and 9."""
RELEASED_INIT = (
    "faithfulness",
    "answer_relevancy",
    "context_precision",
    "context_recall",
    "factual_correctness",
)
"""The metrics that `init` of d399faf writes for these rows."""
GROUPS, MORE_GROUPS = ("stock", "default", "noisy", "large"), ("init", "public")
MAIN = "refs/heads/main"
STOCK = """
import asyncio, inspect, json, os, sys
from concurrent.futures import ThreadPoolExecutor
os.environ["RAGAS_DO_NOT_TRACK"] = "true"
import app
from openai import AsyncOpenAI
from ragas.cache import DiskCacheBackend
from ragas.embeddings import OpenAIEmbeddings
from ragas.llms import llm_factory
from ragas.metrics.collections import AnswerRelevancy, ContextPrecision, ContextRecall, Faithfulness

async def main(url):
    client, cache = AsyncOpenAI(base_url=url, timeout=None), DiskCacheBackend(".stock-cache")
    llm, embeddings = llm_factory("judge", client=client, cache=cache), OpenAIEmbeddings(client, cache=cache)
    metrics = [Faithfulness(llm), AnswerRelevancy(llm, embeddings), ContextPrecision(llm), ContextRecall(llm)]
    room, threads = asyncio.Semaphore(64), ThreadPoolExecutor(8)

    async def score(metric, row):
        async with room:
            await metric.ascore(**{name: row[name] for name in inspect.signature(metric.ascore).parameters})

    async def evaluate(row):
        row |= await asyncio.wrap_future(threads.submit(app.answer, row["user_input"], row["id"]))
        await asyncio.gather(*(score(metric, row) for metric in metrics))

    await asyncio.gather(*(evaluate(json.loads(line)) for line in open("golden.jsonl")))

asyncio.run(main(sys.argv[1]))
"""


@dataclass(frozen=True)
class Line:
    """One way to go through the month."""

    title: str
    events: tuple[int, ...] = MONTH
    rows: int = 100
    metrics: tuple[str, ...] | None = None
    """None for the default suite."""
    model: type = month_model.PlainModel
    python: str = sys.executable
    is_public: bool = False
    is_stock: bool = False


@dataclass
class Job:
    """What one event cost, and the result.json that it left."""

    model_calls: int
    judge_calls: int
    embedding_calls: int
    tokens: int
    judge_tokens: int
    seconds: float
    cpu_seconds: float
    result: dict = field(repr=False)
    kind: str = "First baseline"
    step: str = "merge"
    main_moved: bool = False

    @property
    def calls(self):
        return self.model_calls + self.judge_calls

    @property
    def is_right(self):
        return self.result["verdict"] == ("fail" if self.kind == HARMFUL else "pass")

    @property
    def is_reported(self):
        """Whether the report says what the servers counted."""
        usage = self.result["usage"]
        tokens = usage["input_tokens"] + usage["output_tokens"]
        said = (self.result["replay"]["live"], usage["calls"], usage["embedding_calls"], tokens)
        return said == (self.model_calls, self.judge_calls, self.embedding_calls, self.judge_tokens)


class Team:
    """A repository with the application in it, the servers, and a runner."""

    def __init__(self, line, options, stack):
        self.line, self.rows = line, make_rows(options.dataset, line.rows)
        writer, self.judge_tokens = line.model(self.rows, options.seed), month_model.JudgeTokens()
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.github = stack.enter_context(GitHub(private=not line.is_public))
        self.llm = stack.enter_context(model(write=writer.write, latency=2 * options.latency))
        judge = Judge(on_chat=self.judge_tokens, on_embed=writer.embed, latency=options.latency)
        self.judge = stack.enter_context(judge)
        self.judge.keep_bodies = False
        self.repo = Repo(self.folder, self.github.repository)
        self.bases = {}
        """For each pull request, where main stood at each of its pushes."""

    def begin(self):
        config = {
            "dataset": "golden.jsonl",
            "judge": {"model": "judge", "url": self.judge.url},
            "target": {"python": "app:answer", "replay": True},
            "metrics": self.line.metrics or "default",
        }
        files = {
            "ragas.yml": json.dumps(config),
            "golden.jsonl": golden_set(self.rows),
            "index.json": json.dumps(month_model.index_of(self.rows)),
            "app.py": month_model.APP,
            "prompt/0": "Answer only from the passages.",
        }
        return self.push_to_main(self.repo.commit(files), before=None)

    def advance(self, number):
        """The pull request's next event."""
        repo, bases, branch = self.repo, self.bases.setdefault(number, []), f"change-{number}"
        main, step = repo.git("rev-parse", "main"), ("push", "second push", "merge")[len(bases)]
        if step == "merge":
            repo.git("switch", "-q", "main")
            repo.git("merge", "-q", "--squash", branch)
            job = self.push_to_main(repo.commit(), before=main)
        else:
            repo.branch(branch, branch if bases else "main")
            head = repo.commit({f"docs/{number}.md": "Reviewed."} if bases else self.change(number))
            event, merge = (
                self.github.push(head, number=number, base=main),
                repo.test_merge(main, head, number),
            )
            job = self.run(event, merge, f"refs/pull/{number}/merge")
            job.main_moved = main not in bases and bool(bases)
            bases.append(main)
        job.kind, job.step = PULL_REQUESTS[number], step
        return job

    def change(self, number):
        return {
            REFACTOR: {"app.py": f"{(self.repo.work / 'app.py').read_text()}\nTIDIED = {number}\n"},
            RETRIEVAL: {f"reranked/{number}": ""},
            HARMLESS: {f"prompt/{number}": f"Be polite, as rule {number} says."},
            HARMFUL: {f"prompt/{number}": month_model.HARMFUL_LINE},
        }[PULL_REQUESTS[number]]

    def push_to_main(self, commit, before):
        return self.run(
            self.github.event("push", commit, ref=MAIN, before=before, after=commit), commit, MAIN
        )

    def run(self, event, commit, ref):
        checkout = self.repo.checkout(commit)
        env = SEALED | self.llm.env | self.github.env(event, self.folder / "runner")
        env |= {"GITHUB_SHA": commit, "GITHUB_REF": ref, "HOME": str(self.folder)}
        self.judge.reset()
        self.llm.tokens = self.judge_tokens.total = 0
        started, cpu_before = time.monotonic(), cpu_of_children()
        result = (self.stock_ragas if self.line.is_stock else self.action)(checkout, env)
        seconds, judge, judged = time.monotonic() - started, self.judge, self.judge_tokens.total
        shutil.rmtree(checkout)
        calls = (self.llm.calls(), len(judge.chat_requests), len(judge.embedding_requests))
        return Job(*calls, self.llm.tokens + judged, judged, seconds, cpu_of_children() - cpu_before, result)

    def action(self, checkout, env):
        """The steps of action.yml, up to the one that saves the cache."""

        def step(name, **inputs):
            succeed([self.line.python, "-I", "-m", "ragas_action.action", name], checkout, env | inputs)
            written = re.findall(r"(?s)([\w-]+)<<(\w+)\n(.*?)\n\2\n", Path(env["GITHUB_OUTPUT"]).read_text())
            return {name: value for name, _, value in written}

        plan, ref = step("prepare"), env["GITHUB_REF"]
        for cache in ("base", "cache"):
            if key := plan.get(f"{cache}-key"):
                keys = [key, *plan[f"{cache}-fallback"].split()]
                restore_entry(self.folder, ref, plan[f"{cache}-path"], keys, checkout)
        if step("evaluate", INPUT_PLAN=plan["plan"])["cache-unchanged"] != "true":
            save_entry(self.folder, ref, plan["cache-path"], plan["cache-key"], checkout)
        return json.loads((checkout / ".ragas/out/result.json").read_text())

    def stock_ragas(self, checkout, env):
        path, ref = ".stock-cache", env["GITHUB_REF"]
        restore_entry(self.folder, ref, path, ["stock-"], checkout)
        succeed([self.line.python, "-c", STOCK, self.judge.url], checkout, env)
        save_entry(self.folder, ref, path, f"stock-{env['GITHUB_RUN_ID']}", checkout)
        return {}


def cpu_of_children():
    return os.times().children_user + os.times().children_system


def succeed(command, folder, env):
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"A job failed:\n{done.stdout[-3000:]}{done.stderr[-3000:]}")


def golden_set(rows):
    return "".join(
        json.dumps({key: row[key] for key in ("id", "user_input", "reference")}) + "\n" for row in rows
    )


def metrics_of_init(dataset):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "golden.jsonl").write_text(golden_set(make_rows(dataset, 100)))
        succeed([sys.executable, "-m", "ragas_action", "init", "golden.jsonl"], folder, SEALED)
        return tuple(yaml.safe_load(Path(folder, "ragas.yml").read_text())["metrics"])


def go_through(line, options):
    """The job of the first baseline, and then that of each event."""
    with ExitStack() as stack:
        team = Team(line, options, stack)
        jobs = []
        for job in itertools.chain([team.begin()], map(team.advance, line.events)):
            print(f"{line.title}: {job}", file=sys.stderr, flush=True)
            jobs.append(job)
        return jobs


def lines_of(group, options):
    if group == "stock":
        yield Line("Stock ragas", is_stock=True)
    elif group == "default":
        yield Line("The default suite")
    elif group == "noisy":
        yield Line("The default suite, with the noise of real scores", model=month_model.NoisyModel)
    elif group == "large":
        yield Line(f"The harmful prompt at {LARGE_SET:,} rows", events=(6, 6), rows=LARGE_SET)
    elif group == "public":
        yield Line("The default suite in a public repository", events=(1, 1, 1, 6, 6), is_public=True)
    elif group == "init":
        released = "The metrics of d399faf's `init`"
        if options.release:
            yield Line(f"{released}, run by the release", metrics=RELEASED_INIT, python=options.release)
        yield Line(released, metrics=RELEASED_INIT)
        yield Line("The metrics of `init`", metrics=metrics_of_init(options.dataset))


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def print_events(line, jobs):
    print(f"\n## {line.title}\n\n{noise_in(jobs[0].result)}")
    heading("Event", "Model + judge calls", "Passes", "Goal", "Verdict", "Report agrees", "Seconds")
    for job in jobs:
        goal = GOALS.get(job.kind, {}).get(job.step)
        if line.rows == LARGE_SET and job.step == "push":
            goal = LARGE_SET_GOAL
        passes = job.calls / (CALLS_A_ROW * line.rows)
        row(
            f"{job.kind}: {job.step}{', after main moved' * job.main_moved}",
            f"{job.model_calls} + {job.judge_calls}",
            f"{passes:.2f}",
            f"{goal}{' MISSED' * (passes > goal)}" if goal else "",
            f"{job.result['verdict']}{' WRONG' * (not job.is_right)}{named_in(job)}",
            "yes" if job.is_reported else "NO",
            f"{job.seconds:.1f}",
        )


def named_in(job):
    if job.kind != HARMFUL:
        return ""
    rows, named = job.result["rows"], job.result["findings"]["broke"]
    harmed = {each["id"] for each in rows if month_model.is_harmed(each["user_input"])}
    wrongly = len(set(named) - harmed)
    return (
        f"; ran {len(rows)} rows, named {len(named) - wrongly} of {len(harmed)} broken and {wrongly} others"
    )


def noise_in(baseline):
    """How far two samples of one row lie apart, for each metric on which they ever differ."""
    said = []
    for name in baseline["metrics"]:
        samples = [
            [each["scores"][name], *each["cells"][name].get("earlier", ())] for each in baseline["rows"]
        ]
        pairs = [
            pair for scores in samples if None not in scores for pair in itertools.combinations(scores, 2)
        ]
        if any(gaps := [abs(one - other) for one, other in pairs]):
            shares = (
                f"{statistics.fmean(gap >= far for gap in gaps):.0%} by {far}" for far in (0.05, 0.25, 0.5)
            )
            said.append(f"{name} {', '.join(shares)}")
    return f"Of two answers to one question, the scores differ: {'; '.join(said)}."


def print_totals(months):
    stock = next((sum(job.calls for job in jobs[1:]) for line, jobs in months.items() if line.is_stock), None)
    print("\n## The month, without the first baseline")
    heading(
        *(
            "Run",
            "Calls",
            "Times fewer than stock ragas",
            "Embedding requests",
            "Tokens",
            "Seconds",
            "Of CPU",
        ),
        *("Right verdicts", "Calls of the first baseline"),
    )
    for line, (first, *jobs) in months.items():
        if line.events == MONTH:
            calls = sum(job.calls for job in jobs)
            row(
                line.title,
                f"{calls:,}",
                f"{stock / calls:.2f}" if stock and not line.metrics else "",
                f"{sum(job.embedding_calls for job in jobs):,}",
                f"{sum(job.tokens for job in jobs):,}",
                f"{sum(job.seconds for job in jobs):.0f}",
                f"{sum(job.cpu_seconds for job in jobs):.0f}",
                "" if line.is_stock else f"{sum(job.is_right for job in jobs)} of {len(jobs)}",
                f"{first.calls:,}",
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path, help="a file in the format of CLAPnq's annotated data")
    parser.add_argument("groups", nargs="*", help=f"{', '.join(GROUPS)} by default; {', '.join(MORE_GROUPS)}")
    parser.add_argument("--release", metavar="PYTHON", help="another checkout's interpreter, for `init`")
    parser.add_argument("--seed", type=int, default=0, help="of the model's draws")
    parser.add_argument("--latency", type=float, default=0, help="the judge's seconds, and half the model's")
    parser.add_argument("--jobs", type=int, default=2, help="how many months run at once")
    options = parser.parse_args()
    chosen = options.groups or GROUPS
    if not set(chosen) <= {*GROUPS, *MORE_GROUPS}:
        parser.error(f"the groups are {', '.join(GROUPS + MORE_GROUPS)}")
    lines, months = [line for group in chosen for line in lines_of(group, options)], {}
    with ProcessPoolExecutor(options.jobs) as pool:
        for line, jobs in zip(lines, pool.map(go_through, lines, itertools.repeat(options)), strict=True):
            months[line] = jobs
            if not line.is_stock:
                print_events(line, jobs)
    print_totals(months)


if __name__ == "__main__":
    main()
