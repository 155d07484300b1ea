"""Real ragas scores, put through the gate as they are and resampled as an application's noise."""

import csv
from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations
from math import ceil
from pathlib import Path
from random import Random

from benchmarks.gate_model import NOISE, App
from ragas_action import compare
from ragas_action.result.metrics import MetricResult
from ragas_action.result.models import Result
from ragas_action.result.rows import ScoredRow


def read_lines(paths: list[Path]) -> list[dict[str, str]]:
    lines = []
    for path in paths:
        with path.open(encoding="utf-8", newline="") as file:
            lines += csv.DictReader(file)
    return lines


def compare_models(lines: list[dict[str, str]]) -> Iterator[str]:
    """Each model of an mtRAG table against each other one. A conversation's turns are one group."""
    rows = defaultdict(list)
    for line in lines:
        task, scores = line["task_id"], {"faithfulness": float(line["ragas_faithfulness"])}
        rows[line["model"]].append(ScoredRow(id=task, group=task.partition("<::>")[0], scores=scores))
    results = {
        model: Result(verdict="pass", metrics={"faithfulness": MetricResult()}, rows=rows[model])
        for model in rows
    }
    for before, after in permutations(results, 2):
        result = compare(results[before], results[after])
        metric = result.metrics["faithfulness"]
        yield "{} to {}: {}, {:+.3f} ({:+.3f} to {:+.3f}). {}".format(
            before, after, result.verdict, metric.delta, *metric.interval, result.reason
        )


class Resampled:
    """Makes applications in which a row scores as its question did in one of the real runs, at random."""

    def __init__(self, lines: list[dict[str, str]]) -> None:
        seen = defaultdict(lambda: defaultdict(list))
        for line in lines:
            for metric in NOISE:
                if score := line.get(metric) or line.get(f"ragas_{metric}"):
                    seen[line.get("task_id") or line["user_input"]][metric].append(float(score))
        metrics = max(map(len, seen.values()))
        self._questions = [scores for scores in seen.values() if len(scores) == metrics]

    def __call__(self, rng: Random, rows: int, group_size: int = 1, **options) -> App:
        def behaviour(scores: list[float]):
            return lambda run: run.choice(scores)

        count = rows // group_size
        chosen = rng.sample(self._questions * ceil(count / len(self._questions)), count)
        groups = [{name: behaviour(scores) for name, scores in row.items()} for row in chosen]
        return App([group for group in groups for _ in range(group_size)], group_size=group_size, **options)
