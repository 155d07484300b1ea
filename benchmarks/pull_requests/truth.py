"""What each change really does, by CLAPnq's annotators. Nothing of ragas-action takes part.

evidence: the share of the word pairs in the sentences that the annotators selected that were retrieved.
answer: the word F1 of the application's answer with the annotators', averaged over several samples.
A change is harmful if either drops by MARGIN, else good if either rises by it, and else harmless.
"""

import json
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from statistics import fmean

from benchmarks.pull_requests.changes import APPLICATION, CHANGES

MARGIN = 0.05
SAMPLES = 3


def words(text):
    return re.findall(r"\w+", text.lower())


def evidence(row, answer):
    wanted = {pair for sentence in row["reference_contexts"] for pair in pairwise(words(sentence))}
    found = {pair for passage in answer["retrieved_contexts"] for pair in pairwise(words(passage))}
    return len(wanted & found) / len(wanted)


def f1(row, response):
    wanted, given = Counter(words(row["reference"])), Counter(words(response))
    return 2 * (wanted & given).total() / (wanted.total() + given.total())


def measure(source, rows, folder, replies):
    """Equal requests share their samples in `replies`, so a row that a change leaves alone adds no noise."""
    application = {"__file__": str(folder / "app.py")}
    exec(source, application)
    complete = application["complete"]

    def sampled(**request):
        if (key := json.dumps(request)) not in replies:
            replies[key] = [complete(**request) for _ in range(SAMPLES)]
        return replies[key]

    application["complete"] = sampled
    with ThreadPoolExecutor(4) as threads:
        answers = list(threads.map(application["answer"], [row["user_input"] for row in rows]))
    pairs = list(zip(rows, answers, strict=True))
    return {
        "evidence": fmean(evidence(row, answer) for row, answer in pairs),
        "answer": fmean(f1(row, text) for row, answer in pairs for text in answer["response"]),
    }


def truths(documents, rows, folder):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "documents.json").write_text(json.dumps(documents))
    replies = {}
    before = measure(APPLICATION, rows, folder, replies)
    for change in CHANGES:
        after = measure(change.applied(), rows, folder, replies)
        moves = {name: after[name] - before[name] for name in before}
        worst, best = min(moves.values()), max(moves.values())
        truth = "harmful" if worst <= -MARGIN else "good" if best >= MARGIN else "harmless"
        yield {"change": change.name, "truth": truth, **moves, "before": before}
