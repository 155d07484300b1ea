"""What replay saves. From the top of the repository: python -m benchmarks.replay CLAPNQ.jsonl [GROUP...]

An application on the OpenAI SDK asks a stand-in model that samples, and the stand-in judge scores it.
"""

import argparse
import json
import random
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.speed.processes import Bench
from benchmarks.speed.workload import make_rows
from tests.standins.judge import Judge
from tests.standins.model import last_message, model
from tests.standins.verdicts import sentences

RELEASE = "b58e1da"
MODEL_SECONDS, JUDGE_SECONDS, JUDGE_CAPACITY = 1.0, 0.5, 64
IN_PRIVATE_CI = {"GITLAB_CI": "true", "CI_PROJECT_VISIBILITY": "private"}
IN_A_MERGE_REQUEST = {"CI_PIPELINE_SOURCE": "merge_request_event"}
CHANGES = {
    "A refactor": "# tidied",
    "Retrieval moves for a tenth of the rows": "MOVED = 10",
    "A worse prompt": "SYSTEM = 'Answer the question.'",
}
REFACTOR, MOVED, WORSE = CHANGES
# Stock ragas does the same work whatever the change, so it is timed once.
LINES = {
    REFACTOR: ("With replay", RELEASE, "Stock ragas"),
    MOVED: ("With replay", RELEASE),
    WORSE: ("With replay", "Without replay", RELEASE),
}
APP = """
import json
SYSTEM, MOVED = "Answer only from the passages.", 0
INDEX = json.load(open("index.json"))

def answer(question, id):
    passages = INDEX[id][:3] + [INDEX[id][4 if MOVED and int(id[1:]) % MOVED == 0 else 3]]
    prompt = "\\n".join([*passages, question])
    messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": prompt}]
    return {"response": complete(model="gpt-4o-mini", messages=messages), "retrieved_contexts": passages}
"""
WITH_THE_SDK = """
from openai import OpenAI
client = OpenAI()
def complete(**request): return client.chat.completions.create(**request).choices[0].message.content
"""
WITH_URLLIB = """
import os, urllib.request
def complete(**request):
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    reply = urllib.request.urlopen(url, json.dumps(request).encode())
    return json.load(reply)["choices"][0]["message"]["content"]
"""
METRIC = """
def grounded(row):
    said = row["response"].split("\\n")
    return sum("circus" not in sentence for sentence in said) / len(said)
"""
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

async def main(url, at_once):
    client, cache = AsyncOpenAI(base_url=url, max_retries=10), DiskCacheBackend(".stock-cache")
    llm, embeddings = llm_factory("judge", client=client, cache=cache), OpenAIEmbeddings(client, cache=cache)
    metrics = [Faithfulness(llm), AnswerRelevancy(llm, embeddings), ContextPrecision(llm), ContextRecall(llm)]
    room, threads = asyncio.Semaphore(int(at_once)), ThreadPoolExecutor(8)

    async def score(metric, row):
        async with room:
            await metric.ascore(**{name: row[name] for name in inspect.signature(metric.ascore).parameters})

    async def evaluate(row):
        row |= await asyncio.wrap_future(threads.submit(app.answer, row["user_input"], row["id"]))
        await asyncio.gather(*(score(metric, row) for metric in metrics))

    await asyncio.gather(*(evaluate(json.loads(line)) for line in open("golden.jsonl")))

asyncio.run(main(*sys.argv[1:]))
"""
TIMING_APP = """
import http.client, json, os, statistics, time
from urllib.parse import urlsplit

def answer(question):
    def milliseconds(variable):
        connection, times = http.client.HTTPConnection(urlsplit(os.environ[variable]).netloc), []
        for number in range(200):
            messages = [{"role": "user", "content": f"{'A passage. ' * 500}{number} {question}"}]
            body = json.dumps({"model": "gpt-4o-mini", "messages": messages}).encode()
            start = time.perf_counter()
            connection.request("POST", "/v1/chat/completions", body)
            connection.getresponse().read()
            times.append(time.perf_counter() - start)
        return statistics.median(times) * 1000
    return json.dumps([milliseconds("DIRECT"), milliseconds("OPENAI_BASE_URL")])
"""


def sampling(seed):
    """Three sentences from the first passages. One in ten is invented, and under the worse prompt two."""
    asked = Counter()

    def write(body, number):
        prompt = last_message(body)
        asked[prompt] += 1
        draw = random.Random(f"{seed} {asked[prompt]} {prompt}")
        invents = 0.1 if "only" in body["messages"][0]["content"] else 0.2
        return "\n".join(
            f"A travelling circus disputed claim {draw.randrange(10**6)}."
            if draw.random() < invents
            else sentence
            for sentence in draw.choices(sentences(" ".join(prompt.splitlines()[:3])), k=3)
        )

    return write


class Contender(Bench):
    """A project with the application in it, and one of the programs that are compared."""

    same_draws = True
    """Whether the model answers a change as it does for the others, so that all need the same re-runs."""

    def __init__(self, llm, judge, rows, *, client=WITH_THE_SDK, source=None, replay=False, **config):
        golden = [{name: row[name] for name in ("id", "user_input", "reference")} for row in rows]
        target = {"python": "app:answer"} | ({"replay": True} if replay else {})
        super().__init__(
            judge, golden, target=target, baseline={"store": "file", "path": "base.json"}, **config
        )
        self.llm, self.client = llm, client
        self.env = llm.env | IN_PRIVATE_CI | ({"PYTHONPATH": str(source)} if source else {})
        # Each row's own passage comes first, so that moving the last does no harm.
        index = {}
        for number, row in enumerate(rows):
            own = -(number % 3)
            index[row["id"]] = row["retrieved_contexts"][own:] + row["retrieved_contexts"][:own]
        (self.folder / "index.json").write_text(json.dumps(index))

    def record(self):
        self.run("", "baseline")
        shutil.copytree(self.folder / ".ragas/cache", self.folder / "saved", dirs_exist_ok=True)

    def take_baseline(self, other):
        shutil.copy(other.folder / "base.json", self.folder)
        shutil.copytree(other.folder / "saved", self.folder / "saved", dirs_exist_ok=True)

    def pull_request(self, change):
        """Each starts from the cache that the baseline left."""
        self.evict()
        shutil.copytree(self.folder / "saved", self.folder / ".ragas/cache")
        measure = self.run(change, "run", "--baseline", "base.json")
        return measure, json.loads((self.folder / ".ragas/out/result.json").read_text())["verdict"]

    def run(self, change, *arguments):
        (self.folder / "app.py").write_text(APP + self.client + change)
        self.llm.calls()
        self.llm.write = sampling(change if self.same_draws else random.random())
        return self.start(arguments)

    def start(self, arguments):
        return self.ours(*arguments, env=self.env | (IN_A_MERGE_REQUEST if "run" in arguments else {}))


class StockRagas(Contender):
    """Tuned to the judge's capacity, with its disk cache. Each answer is scored as it arrives."""

    def record(self):
        self.run("")

    def pull_request(self, change):
        return self.run(change), "no verdict"

    def start(self, arguments):
        return self.measure([sys.executable, "-c", STOCK, self.judge.url, str(JUDGE_CAPACITY)], self.env)


def speed(options):
    rows = make_rows(options.dataset, options.rows or 200)
    with model() as llm, Judge() as judge, tempfile.TemporaryDirectory() as release:
        archive = subprocess.run(["git", "archive", RELEASE], capture_output=True, check=True).stdout
        subprocess.run(["tar", "-x", "-C", release], input=archive, check=True)
        contenders = {
            "With replay": Contender(llm, judge, rows, replay=True),
            "Without replay": Contender(llm, judge, rows),
            RELEASE: Contender(llm, judge, rows, source=Path(release, "src")),
            "Stock ragas": StockRagas(llm, judge, rows),
        }
        for name in ("With replay", RELEASE, "Stock ragas"):
            contenders[name].record()
        contenders["Without replay"].take_baseline(contenders["With replay"])
        llm.latency, judge.latency = MODEL_SECONDS, JUDGE_SECONDS
        yield (
            "Pull request",
            "Run by",
            "Seconds",
            "Model calls",
            "Judge calls",
            "Verdict",
            "Time against replay",
        )
        for title, names in LINES.items():
            seconds = {}
            for name in names:
                measure, verdict = contenders[name].pull_request(CHANGES[title])
                seconds[name] = measure.seconds
                ratio = f"{measure.seconds / seconds['With replay']:.2f}x"
                yield title, name, f"{measure.seconds:.1f}", llm.calls(), measure.requests, verdict, ratio


def rates(options):
    """Each trial has a baseline of its own. The score is the share of sentences that were not invented."""
    rows = make_rows(options.dataset, options.rows or 50)
    blocked = Counter()
    with model() as llm, Judge() as judge:
        metrics = {"grounded": {"python": "checks:grounded"}}
        on, off = (
            Contender(llm, judge, rows, client=WITH_URLLIB, replay=replay, metrics=metrics)
            for replay in (True, False)
        )
        for contender in (on, off):
            (contender.folder / "checks.py").write_text(METRIC)
            contender.same_draws = False
        for _ in range(options.trials):
            on.record()
            off.take_baseline(on)
            for title, name, contender in (MOVED, "With", on), (WORSE, "With", on), (WORSE, "Without", off):
                blocked[title, f"{name} replay"] += contender.pull_request(CHANGES[title])[1] == "fail"
    for names, times in blocked.items():
        yield *names, f"blocked {times} of {options.trials} times"


def overhead(options):
    """The median of 200 calls in succession, to a model that answers at once."""
    with model() as llm, Judge() as judge:
        rows = make_rows(options.dataset, 1)
        bench = Contender(llm, judge, rows, client=TIMING_APP, replay=True, metrics=["exact_match"])
        bench.env["DIRECT"] = llm.url
        for title, command in ("Recorded", "baseline"), ("Replayed", "run"):
            bench.run("", command)
            (row,) = json.loads((bench.folder / ".ragas/out/result.json").read_text())["rows"]
            direct, proxied = json.loads(row["response"])
            yield f"{title} call of 5 kB", f"{direct:.2f} ms direct", f"{proxied:.2f} ms through the proxy"


GROUPS = {group.__name__: group for group in (overhead, speed, rates)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path, help="a file in the format of CLAPnq's annotated data")
    parser.add_argument("groups", nargs="*", help=f"any of {', '.join(GROUPS)}; all by default")
    parser.add_argument("--rows", type=int, help="200 for speed and 50 for rates, by default")
    parser.add_argument("--trials", type=int, default=100)
    options = parser.parse_args()
    for group in options.groups or GROUPS:
        for cells in GROUPS[group](options):
            print("|", " | ".join(map(str, cells)), "|", flush=True)
