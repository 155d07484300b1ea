"""Times recording and finding a baseline, over git's HTTP protocol on loopback.

Usage, from the top of the repository: python -m benchmarks.baselines
"""

import random
import statistics
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from ragas_action.baseline import find_baseline, record_baseline
from tests.baseline.jobs import CONFIG, PICTURES, event, project, result
from tests.standins.git import GitServer, Repo

TOKEN = "a-token-for-loopback"


def measure(folder: Path, rows: int, configs: int, each: int) -> None:
    """Records `each` baselines of `rows` rows for the first config, and as many small ones for the others."""
    noise = random.Random(0)
    repo = Repo(folder)
    commits = [repo.commit({"ragas.yml": CONFIG}, push=index == each - 1) for index in range(each)]
    passages = ([noise.randbytes(500).hex() for _ in range(5)] for _ in range(rows))
    scored = result(
        rows=[{"id": str(n), "user_input": "?", "retrieved_contexts": p} for n, p in enumerate(passages)]
    )
    with GitServer(repo.served, writers=[TOKEN]) as server:
        repo.git("remote", "set-url", "origin", f"{server.url}/acme/app")
        job = event("schedule", GITHUB_TOKEN=TOKEN, GITHUB_SERVER_URL=server.url)
        recording = []
        for name in reversed(range(configs)):
            for commit in commits:
                one = result() if name else scored
                one = one.model_copy(update={"run": one.run.model_copy(update={"commit": commit})})
                started = time.monotonic()
                record_baseline(project(repo.work, name=str(name)), one, job, PICTURES)
                recording.append(time.monotonic() - started)
        finding = []
        for _ in range(5):
            server.sent, started = 0, time.monotonic()
            assert find_baseline(project(repo.work, name="0"), job)
            finding.append(time.monotonic() - started)
    print(
        f"{rows:>6} rows, {configs * each:>5} recorded: record {statistics.median(recording[-5:]):.2f} s, "
        f"find {statistics.median(finding):.2f} s, download {server.sent / 1000:,.0f} kB",
        flush=True,
    )


if __name__ == "__main__":
    for case in ((200, 1, 1), (10_000, 1, 2), (200, 1, 120), (200, 20, 100)):
        with TemporaryDirectory() as scratch:
            measure(Path(scratch), *case)
