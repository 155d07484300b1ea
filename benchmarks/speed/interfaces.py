"""Times every other command and interface, on a small and a large set, with an instant judge."""

import json
import shutil
import sys

from benchmarks.speed.processes import Bench
from benchmarks.speed.workload import make_rows, with_changed_answers
from tests.standins.github import GitHub
from tests.standins.judge import Judge

SIZES = (20, 2_000)


def _commands(bench, rows):
    yield "`convert`", bench.ours("convert", "golden.jsonl")
    yield "`check`, cold", bench.ours("check")
    yield "`run`, cold", bench.ours("run", "--out", "base")
    bench.set_rows(with_changed_answers(rows))
    yield "`run`, 5% changed", bench.ours("run", "--baseline", "base/result.json", "--out", "head")
    yield "`run`, from the cache", bench.ours("run", "--baseline", "base/result.json")
    call = "import ragas_action; ragas_action.run(baseline='base/result.json').to_pandas()"
    yield "The same from Python, with `to_pandas`", bench.measure([sys.executable, "-c", call])
    yield "`compare`", bench.ours("compare", "base/result.json", "head/result.json", "--out", "compared")
    for index in (1, 2):
        bench.ours("run", "--baseline", "base/result.json", "--shard", f"{index}/2", "--out", f"s{index}")
    yield "`merge`", bench.ours("merge", "s1/result.json", "s2/result.json")
    with GitHub() as github:
        yield "`publish`", bench.ours("publish", env=github.env(github.push("1" * 40), bench.folder))
    shutil.rmtree(bench.folder / ".ragas")
    yield "`job`, cold", bench.ours("job", _job_spec(bench))


def _job_spec(bench):
    spec = {
        "id": "benchmark",
        "provider_id": "ragas",
        "benchmark_id": "ragas_rag_default",
        "model": {"name": "judge", "url": bench.judge.url},
        "parameters": {"data_path": str(bench.folder / "golden.jsonl"), "max_workers": 10},
    }
    (bench.folder / "job.json").write_text(json.dumps(spec))
    return "job.json"


def _measures(judge, rows):
    yield from _commands(Bench(judge, rows), rows)
    yield (
        "The eleven metrics, cold",
        Bench(judge, rows, metrics="ragas_rag_full", budget={"max_calls": 10**6}).ours(),
    )
    yield (
        "Local embeddings, cold",
        Bench(judge, rows, metrics="answer_similarity", embeddings={"provider": "local"}).ours(),
    )


def interfaces(source):
    with Judge() as judge:
        small, large = (_measures(judge, make_rows(source, count)) for count in SIZES)
        for (run, few), (_, many) in zip(list(small), large, strict=True):
            yield (
                run,
                f"20 rows: {few.seconds:.2f} s",
                f"2,000 rows: {many.seconds:.1f} s",
                f"{many.megabytes:.0f} MB",
            )
