"""How much of each question's wording comes from its quotation, in files that `generate` wrote.

python -m benchmarks.wording evals/golden.jsonl ...
"""

import json
import re
import sys
from itertools import pairwise
from pathlib import Path
from statistics import fmean

from ragas_action.documents.terms import terms


def borrowed(asked, source):
    asked = set(asked)
    return len(asked.intersection(source)) / len(asked)


def main():
    print("| File | Rows | Words from the quotation | Pairs of words | Answers with a figure |")
    print("| --- " * 5 + "|")
    for path in map(Path, sys.argv[1:]):
        rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
        rows = [row for row in rows if row.get("reference_contexts")]
        both = [(terms(row["user_input"]), terms(row["reference_contexts"][0])) for row in rows]
        words = fmean(borrowed(asked, source) for asked, source in both)
        pairs = fmean(borrowed(pairwise(asked), pairwise(source)) for asked, source in both if asked[1:])
        figures = sum(bool(re.search(r"\d", " ".join(terms(row["reference"])))) for row in rows)
        print(f"| {path.name} | {len(rows)} | {words:.0%} | {pairs:.0%} | {figures} |")


if __name__ == "__main__":
    main()
