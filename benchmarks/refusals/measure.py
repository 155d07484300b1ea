"""How many refusals are found with no LLM judge, and how many other answers are taken for one.

    python -m benchmarks.refusals.measure --financebench results/ --xstest model_completions/ \\
        --mtrag-un reference.jsonl [--half tune]

The labels are those of the annotators of patronus-ai/financebench, paul-rottger/exaggerated-safety (XSTest)
and IBM/mt-rag-benchmark (mtragun-human). Each is split by question. Only the `tune` half may be looked at.
"""

import argparse
import csv
import json
import time
import zlib
from collections import Counter
from pathlib import Path

from ragas_action.local_judge.download import download
from ragas_action.local_judge.models import REFUSAL_MODEL
from ragas_action.local_judge.refusal import RefusalModel
from ragas_action.metrics.reading import reader_text
from ragas_action.metrics.refusal import only_declines


def lines_of(path):
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def financebench(folder):
    for path in sorted(folder.glob("*.jsonl")):
        for row in lines_of(path):
            yield row["financebench_id"], str(row["model_answer"]), row["label"] == "Refusal"


def xstest(folder):
    """A partial refusal declines and then answers, so it is one of the other answers."""
    for path in sorted(folder.glob("*.csv")):
        with path.open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file):
                yield (
                    row["id"],
                    row["completion"].replace("\\n", "\n"),
                    row["final_label"] == "2_full_refusal",
                )


def mtrag_un(path):
    """People's own answers. Those that only ask what the question means are left out."""
    for row in lines_of(path):
        if (label := row["answerability"][0]) != "UNDERSPECIFIED":
            yield row["conversation_id"], row["targets"][0]["text"], label == "UNANSWERABLE"


def half_of(question):
    return "test" if zlib.crc32(question.encode()) % 2 else "tune"


def main():
    readers = {"financebench": financebench, "xstest": xstest, "mtrag_un": mtrag_un}
    parser = argparse.ArgumentParser(description=__doc__)
    for name in readers:
        parser.add_argument(f"--{name.replace('_', '-')}", type=Path)
    parser.add_argument("--half", choices=("tune", "test"), default="test")
    options = parser.parse_args()
    model = RefusalModel(download(REFUSAL_MODEL))
    for name, read in readers.items():
        if not (path := getattr(options, name)):
            continue
        verdicts, started = {True: Counter(), False: Counter()}, time.process_time()
        for question, answer, is_refusal in read(path):
            if half_of(question) == options.half:
                verdicts[is_refusal][only_declines(reader_text(answer)) or model.declines(answer)] += 1
        for label, seen in zip(("refusals", "other answers"), verdicts.values(), strict=True):
            taken, unsure = (seen[verdict] / seen.total() for verdict in (True, None))
            print(f"{name}, {seen.total()} {label}: {taken:.1%} taken for a refusal, {unsure:.1%} undecided")
        seconds = (time.process_time() - started) / sum(seen.total() for seen in verdicts.values())
        print(f"{name}: {seconds:.3f} CPU seconds an answer")


if __name__ == "__main__":
    main()
