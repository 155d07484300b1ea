"""How well the metrics of a right answer agree with people, on the labelled answers of FinanceBench.

    python -m benchmarks.correctness RESULTS FOLDER [--metrics NAME ...] [--seeds N ...]
        [--url URL --model NAME]

RESULTS is the `results` folder of github.com/patronus-ai/financebench. The script samples its answers, and
scores them with `ragas-action run` in FOLDER. It scores some of the right answers a second time with further
true detail: a sentence that names the filing, and lines quoted from its evidence in `../data`.

With --url, that server is the judge. Without it, a loopback server replies from FOLDER/replies.jsonl, whose
lines are {"key": ..., "reply": {...}}. Prompts that have no reply there are written to FOLDER/prompts.jsonl,
shuffled and with no labels. Have a model answer them, and run the script again until it prints the figures.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from ragas_action.calibrate.statistics import auroc, auroc_interval
from ragas_action.plumbing.digest import digest
from ragas_action.result.io import read_result
from tests.standins.judge import Judge, completion, prompt_of

RIGHT = "Correct Answer"
SAMPLE = {RIGHT: 45, "Incorrect Answer": 35, "Refusal": 20}
WITH_DETAIL = 15
QUOTED_CHARACTERS = 200


def read(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()] if path.exists() else []


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")


def sample(results, seed):
    """Labelled answers, each to a different question, so that a judge cannot compare them."""
    answers = [answer for path in sorted(results.glob("*.jsonl")) for answer in read(path)]
    random.Random(seed).shuffle(answers)
    wanted, chosen = dict(SAMPLE), {}
    for answer in answers:
        if wanted[answer["label"]] and answer["financebench_id"] not in chosen:
            wanted[answer["label"]] -= 1
            chosen[answer["financebench_id"]] = answer
    return chosen


def golden_row(name, answer, detail=""):
    response = f"{answer['model_answer']}{detail}"
    return {
        "id": name,
        "user_input": answer["question"],
        "response": response,
        "reference": str(answer["gold_answer"]),
    }


def true_detail(answer, sources):
    source = sources[answer["financebench_id"]]
    quote = " ".join(source["evidence"][0]["evidence_text"].split())[:QUOTED_CHARACTERS].rpartition(" ")[0]
    return (
        f"\n\nThe source is the filing {source['doc_name']} of {source['company']}. It reads: “{quote} ...”"
    )


def score(folder, rows, metrics, url, model):
    """Each row's scores, by its id."""
    write(folder / "golden.jsonl", rows)
    config = {"dataset": "golden.jsonl", "judge": {"url": url, "model": model}, "metrics": metrics}
    (folder / "ragas.yml").write_text(json.dumps(config))
    done = subprocess.run(
        [sys.executable, "-m", "ragas_action", "run"], cwd=folder, capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return {row.id: row.scores for row in read_result(folder / ".ragas/out/result.json").rows}


def score_from_replies(folder, rows, metrics):
    """Scores the rows by the stored replies, or exits with the prompts that still need one."""
    replies = {line["key"]: line["reply"] for line in read(folder / "replies.jsonl")}
    unanswered = {}

    def reply(body):
        key = digest(prompt_of(body), size=3)
        if key in replies:
            return completion(body, [json.dumps(replies[key])])
        unanswered[key] = prompt_of(body)
        return None  # The stand-in replies, and this pass's scores are thrown away.

    with Judge(on_chat=reply) as judge, tempfile.TemporaryDirectory() as no_cache:
        scores = score(Path(no_cache), rows, metrics, judge.url, "stored-replies")
    if unanswered:
        write(
            folder / "prompts.jsonl", [{"key": key, "prompt": unanswered[key]} for key in sorted(unanswered)]
        )
        sys.exit(f"{len(unanswered)} prompts in {folder / 'prompts.jsonl'} need a reply.")
    return scores


def report_agreement(metric, answers, scores):
    values = np.array([scores[name][metric] or 0 for name in answers])
    labels = np.array([answer["label"] for answer in answers.values()])
    is_right, answered = labels == RIGHT, labels != "Refusal"
    value = auroc(values, is_right)
    low, high = auroc_interval(value, is_right)
    print(f"{metric}: AUROC {value:.3f}, with a 95% interval of {low:.2f} to {high:.2f}")
    print(f"  without the refusals: {auroc(values[answered], is_right[answered]):.3f}")
    for label in SAMPLE:
        found = values[labels == label]
        counts = f"{sum(found == 1)} at 1, {sum(found <= 0.5)} at 0.5 or less, {sum(found == 0)} at 0"
        print(f"  {len(found)} labelled {label}: {counts}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("results", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--metrics", nargs="+", default=["correctness"])
    parser.add_argument("--seeds", nargs="+", type=int, default=[2027, 2028], help="one for each 100 answers")
    parser.add_argument("--url")
    parser.add_argument("--model")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)

    def scored(rows):
        if args.url:
            return score(args.folder, rows, args.metrics, args.url, args.model)
        return score_from_replies(args.folder, rows, args.metrics)

    answers = {}
    for seed in args.seeds:
        answers |= {f"{seed}-{name}": answer for name, answer in sample(args.results, seed).items()}
    plain = scored([golden_row(name, answer) for name, answer in answers.items()])
    # Only now, since these prompts would tell a judge which of the others hold right answers.
    sources = {
        row["financebench_id"]: row for row in read(args.results / "../data/financebench_open_source.jsonl")
    }
    right = [name for name, answer in answers.items() if answer["label"] == RIGHT][:WITH_DETAIL]
    detailed = scored(
        [golden_row(name, answers[name], true_detail(answers[name], sources)) for name in right]
    )
    for metric in args.metrics:
        report_agreement(metric, answers, plain)
        fell = sum((detailed[name][metric] or 0) < (plain[name][metric] or 0) for name in right)
        print(f"  With further true detail, {fell} of {len(right)} right answers score lower.")


if __name__ == "__main__":
    main()
