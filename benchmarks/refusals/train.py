"""Fits the refusal model's two classifiers, and writes them into the package.

    python -m benchmarks.refusals.train mtrag.jsonl

They learn from the model-written sentences in examples.txt, and from real answers in mtRAG (Apache-2.0), in
the file that benchmarks/local_judge.py describes. Afterwards, raise the revision in scoring/refusals.py.
"""

import json
import random
import re
import sys
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from scipy.optimize import minimize
from scipy.special import expit

from ragas_action.local_judge.download import download
from ragas_action.local_judge.models import REFUSAL_MODEL
from ragas_action.local_judge.refusal import CLASSIFIERS, Encoder, clauses
from ragas_action.metrics.refusal import opens_by_declining
from ragas_action.metrics.words import normalized

DRAWS = 40
"""Of each line of examples.txt."""
PENALTY = 1 / 30
REAL_WEIGHT = 0.02
"""For "does it answer?". Real answers also hold advice and courtesies, so they are a weak hint there."""


def examples():
    lists = {}
    for line in Path(__file__).with_name("examples.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            lines = lists[line.strip("[]")] = []
        elif line and not line.startswith("#"):
            lines.append(line)

    def filled(text, chance):
        while slot := re.search(r"\{([^{}]*)\}|<(\w+)>", text):
            choices = lists[slot[2]] if slot[2] else slot[1].split("|")
            text = text[: slot.start()] + chance.choice(choices) + text[slot.end() :]
        return normalized(text)

    for label in ("declines", "aside", "answers"):
        for line in lists[label]:
            chance = random.Random(line)
            for text in dict.fromkeys(filled(line, chance) for _ in range(DRAWS)):
                # A clause before "but" has no full stop, so the stop must tell nothing.
                yield (text.rstrip(".。:") if chance.random() < 0.3 else text), label


def real_answers(path):
    for row in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
        if row["answerability"] == "ANSWERABLE" and row["conditional_idk"]:
            yield from ((text, "real") for text in clauses(row["response"]) if not opens_by_declining(text))


def fit(vectors, truth, weights):
    """Logistic regression on standardized vectors. Returns the weight and bias for the raw ones."""
    mean, scale = vectors.mean(axis=0), vectors.std(axis=0) * vectors.shape[1] ** 0.5
    standard = (vectors - mean) / scale

    def loss(parameters):
        weight, bias = parameters[:-1], parameters[-1]
        logits = standard @ weight + bias
        errors = weights * (expit(logits) - truth)
        value = weights @ (np.logaddexp(0, logits) - truth * logits) + PENALTY / 2 * weight @ weight
        return value, np.append(errors @ standard + PENALTY * weight, errors.sum())

    found = minimize(loss, np.zeros(vectors.shape[1] + 1), jac=True, method="L-BFGS-B").x
    weight = found[:-1] / scale
    return weight, found[-1] - weight @ mean


def main(mtrag):
    texts, labels = zip(*examples(), *real_answers(mtrag), strict=True)
    encoder, labels = Encoder(download(REFUSAL_MODEL)), np.array(labels)
    vectors = np.array([encoder.encode(text) for text in texts], float)
    declines = fit(vectors, labels == "declines", np.ones(len(labels)))
    answers = fit(vectors, np.isin(labels, ("answers", "real")), np.where(labels == "real", REAL_WEIGHT, 1))
    weight, bias = (np.array(pair, np.float32) for pair in zip(declines, answers, strict=True))
    save_file({"weight": weight, "bias": bias}, CLASSIFIERS)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
