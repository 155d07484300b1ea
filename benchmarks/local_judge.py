"""How well the local judge agrees with people, what it flags, and what it costs.

    python -m benchmarks.local_judge FOLDER [--model NAME] [--scores FILE]

FOLDER holds mtrag.jsonl, mtrag_context.jsonl and clapnq_edits.jsonl, as README.md here describes them.
The formula was chosen on the `tune` rows alone, so the `test` rows are the fair measure.
"""

import argparse
import asyncio
import json
import resource
import time
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import numpy as np

from ragas_action.calibrate.statistics import auroc, interval, spearman
from ragas_action.judge.errors import Unscored
from ragas_action.local_judge.models import ENTAILMENT_MODEL
from ragas_action.local_judge.support import mean_score
from ragas_action.scoring.local import LocalBackend


def read(path):
    rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    tune = sorted({row.get("group", "") for row in rows})[::2]
    return [{"split": "tune" if row.get("group") in tune else "test", **row} for row in rows]


def by_split(rows):
    for split in ("tune", "test", "all"):
        yield split, [row for row in rows if split in (row["split"], "all")]


async def judge(backend, field, text, passages):
    try:
        return await backend.supports(field, text, passages)
    except Unscored as unscored:
        print(f"  not scored: {unscored.cause}")
        return []


def estimate(statistic, rows):
    """With a 95% interval from resampling whole conversations."""
    low, high = interval(statistic, [row["group"] for row in rows])
    return f"{statistic(np.arange(len(rows))):.3f} ({low:.2f} to {high:.2f})"


def agreement(rows):
    people, local, ragas = (np.array([row[key] for row in rows]) for key in ("human", "local", "ragas"))
    return {
        "local": lambda at: spearman(local[at], people[at]),
        "ragas": lambda at: spearman(ragas[at], people[at]),
        "difference": lambda at: spearman(local[at], people[at]) - spearman(ragas[at], people[at]),
    }


async def faithfulness(backend, rows):
    rows = [
        row for row in rows if row["answerability"] in ("ANSWERABLE", "PARTIAL") and row["conditional_idk"]
    ]
    cpu, wall = time.process_time(), time.monotonic()
    judged = await asyncio.gather(
        *(judge(backend, "response", row["response"], row["retrieved_contexts"]) for row in rows)
    )
    cpu, wall = time.process_time() - cpu, time.monotonic() - wall
    print(f"{cpu / len(rows):.2f} CPU seconds a row, loading included, on {cpu / wall:.1f} cores")
    rows = [
        {**row, "local": mean_score(found), "supports": found}
        for row, found in zip(rows, judged, strict=True)
        if found
    ]
    for split, part in by_split(rows):
        figures = (f"{name} {estimate(statistic, part)}" for name, statistic in agreement(part).items())
        print(f"Spearman with people, {split}, {len(part)} rows:", ", ".join(figures))
    trusted = [row for row in rows if min(row["human_votes"]) == 4]
    doubted = fmean(support.is_doubted for row in trusted for support in row["supports"])
    mean = fmean(row["local"] for row in trusted)
    print(f"Answers that every annotator trusted: mean {mean:.2f}, {doubted:.0%} of sentences doubted")
    return {row["id"]: row["local"] for row in rows}


async def edits(backend, rows):
    async def flags(row):
        texts = {"unedited": row["response"], **row["edits"]}
        passages = row["retrieved_contexts"]
        passages = json.loads(passages) if isinstance(passages, str) else passages
        found = {kind: await judge(backend, "response", text, passages) for kind, text in texts.items()}
        return {**row, "flags": {kind: any(one.is_doubted for one in found[kind]) for kind in found}}

    for split, part in by_split(await asyncio.gather(*map(flags, rows))):
        kinds = defaultdict(list)
        for row in part:
            for kind, flagged in row["flags"].items():
                kinds[kind].append(flagged)
        shares = (f"{kind} {fmean(seen):.1%} of {len(seen)}" for kind, seen in sorted(kinds.items()))
        print(f"Flagged, {split}:", ", ".join(shares))


async def recall(backend, rows):
    """Each reference is scored against the annotators' passages, and against those of other turns."""

    async def scored(row, relevant):
        marked = zip(row["retrieved_contexts"], row["relevant"], strict=True)
        passages = [passage for passage, mark in marked if mark == relevant]
        found = passages and await judge(backend, "reference", row["reference"], passages)
        return found and {**row, "label": relevant, "local": mean_score(found)}

    cases = await asyncio.gather(*(scored(row, relevant) for row in rows for relevant in (0, 1)))
    for split, part in by_split([case for case in cases if case]):
        print(f"Recall AUROC, {split}, {len(part)} cases: {estimate(separation(part), part)}")


def separation(cases):
    scores, labels = (np.array([case[key] for case in cases]) for key in ("local", "label"))
    return lambda at: auroc(scores[at], labels[at] == 1)


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default=ENTAILMENT_MODEL)
    parser.add_argument("--scores", type=Path, help="scores of another processor; written if it is not there")
    options = parser.parse_args()
    backend = LocalBackend(options.model, Path.cwd())
    scores = await faithfulness(backend, read(options.folder / "mtrag.jsonl"))
    if options.scores and options.scores.exists():
        other = json.loads(options.scores.read_bytes())
        print(f"Largest difference of a score: {max(abs(scores[row] - other[row]) for row in scores):.4f}")
    elif options.scores:
        options.scores.write_text(json.dumps(scores))
    await edits(backend, read(options.folder / "clapnq_edits.jsonl"))
    await recall(backend, read(options.folder / "mtrag_context.jsonl"))
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB")


if __name__ == "__main__":
    asyncio.run(main())
