"""Tells whether an answer is a refusal, in about 50 languages, with a small sentence encoder.

Two linear classifiers read each clause's encoding: does it decline, and does it answer? An apology, a reason
or advice on where to turn does neither. `benchmarks/refusals/train.py` fits them.
"""

import json
from pathlib import Path
from statistics import fmean

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Tokenizer, Truncation

from ragas_action.local_judge.models import FILES
from ragas_action.local_judge.sentences import sentences
from ragas_action.metrics.reading import reader_text
from ragas_action.metrics.refusal import split_at_turns

Floats = NDArray[np.float32]

CLASSIFIERS = Path(__file__).with_name("refusal.safetensors")
_EVERY_NTH_LAYER = 3
"""Early layers keep the wording and late ones the meaning. Together they did better than either."""

# Probabilities, chosen on the tuning half of `benchmarks/refusals/measure.py`.
_DECLINES, _MAY_DECLINE = 0.5, 0.4
_ANSWERS, _MAY_ANSWER = 0.6, 0.37
"""For the mean of the clauses that do not decline, since one of many asides may well seem to answer."""
_SURELY_ANSWERS = 0.95
"""For a single clause, however many asides surround it."""


def clauses(answer: str) -> list[str]:
    text = reader_text(answer).replace("_", " ")  # as in NO_ANSWER
    return [clause for sentence in sentences(text) for clause in split_at_turns(sentence)]


class RefusalModel:
    def __init__(self, folder: Path) -> None:
        self._encoder = Encoder(folder)
        self._classifiers = load_file(CLASSIFIERS)

    def declines(self, answer: str) -> bool | None:
        """True if some clause declines and none answers. None where the model cannot tell."""
        has_declined = may_decline = False
        others = []
        for clause in clauses(answer):
            declines, answers = self._chances(clause)
            if answers > _SURELY_ANSWERS:
                return False
            may_decline = may_decline or declines > _MAY_DECLINE
            if declines > _DECLINES and answers < _ANSWERS:
                has_declined = True
            else:
                others.append(answers)
        answering = fmean(others) if others else 0.0
        if not may_decline or answering > _ANSWERS:
            return False
        return True if has_declined and answering < _MAY_ANSWER else None

    def _chances(self, clause: str) -> Floats:
        """The probabilities that the clause declines, and that it answers."""
        logits = self._classifiers["weight"] @ self._encoder.encode(clause) + self._classifiers["bias"]
        chances: Floats = 1 / (1 + np.exp(-logits))
        return chances


class Encoder:
    """A BERT model in numpy. It is small enough to need no faster runtime."""

    def __init__(self, folder: Path) -> None:
        config_file, tokenizer_file, weights = (folder / name for name in FILES)
        self._config = json.loads(config_file.read_bytes())
        self._tokenizer = Tokenizer.from_file(str(tokenizer_file)).compile()
        self._weights = load_file(weights)

    def encode(self, text: str) -> Floats:
        """The mean and the maximum of the tokens' states, after several layers, as one vector."""
        longest = Truncation(self._config["max_position_embeddings"])
        tokens = self._tokenizer.encode(text, padding=None, truncation=longest).ids
        states = self._weights["embeddings.word_embeddings.weight"][tokens]
        states += self._weights["embeddings.position_embeddings.weight"][: len(tokens)]
        states += self._weights["embeddings.token_type_embeddings.weight"][0]
        states = self._norm(states, "embeddings.LayerNorm")
        pooled = []
        for number in range(self._config["num_hidden_layers"]):
            layer = f"encoder.layer.{number}"
            attended = self._attention(states, f"{layer}.attention.self")
            states = self._residual(attended, states, f"{layer}.attention.output")
            wide = _gelu(self._dense(states, f"{layer}.intermediate.dense"))
            states = self._residual(wide, states, f"{layer}.output")
            if (number + 1) % _EVERY_NTH_LAYER == 0:
                pooled += [states.mean(axis=0), states.max(axis=0)]
        return np.concatenate(pooled)

    def _attention(self, states: Floats, name: str) -> Floats:
        by_head = (len(states), self._config["num_attention_heads"], -1)
        query, key, value = (
            self._dense(states, f"{name}.{part}").reshape(by_head).swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        scores = query @ key.swapaxes(1, 2) / query.shape[-1] ** 0.5
        shares = np.exp(scores - scores.max(axis=-1, keepdims=True))
        mixed: Floats = shares / shares.sum(axis=-1, keepdims=True) @ value
        return mixed.swapaxes(0, 1).reshape(states.shape)

    def _residual(self, states: Floats, earlier: Floats, name: str) -> Floats:
        return self._norm(self._dense(states, f"{name}.dense") + earlier, f"{name}.LayerNorm")

    def _dense(self, states: Floats, name: str) -> Floats:
        output: Floats = states @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]
        return output

    def _norm(self, states: Floats, name: str) -> Floats:
        spread = np.sqrt(states.var(axis=-1, keepdims=True) + self._config["layer_norm_eps"])
        standard = (states - states.mean(axis=-1, keepdims=True)) / spread
        output: Floats = standard * self._weights[f"{name}.weight"] + self._weights[f"{name}.bias"]
        return output


def _gelu(x: Floats) -> Floats:
    """The usual approximation by tanh, since numpy has no error function."""
    output: Floats = x / 2 * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x * x * x)))
    return output
