import math

import numpy as np
import pytest

from ragas_action.local_judge.deberta import Deberta
from tests.local_judge.tiny import BUCKETS, CONFIG, HEADS, LAYERS, WIDTH, weights, write_model


def by_the_paper(tokens):
    """DeBERTa's equations, one pair of tokens at a time."""
    stored = {name: value.astype(float) for name, value in weights().items()}

    def dense(x, name):
        return x @ stored[f"{name}.weight"].T + stored[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True)
        return x * stored[f"{name}.weight"] + stored[f"{name}.bias"]

    def gelu(x):
        return x * (1 + np.vectorize(math.erf)(x / 2**0.5)) / 2

    def softmax(x):
        return np.exp(x) / np.exp(x).sum()

    def bucket(distance, near=BUCKETS // 2):
        if abs(distance) > near:
            far = math.ceil(math.log(abs(distance) / near) / math.log(255 / near) * (near - 1)) + near
            distance = int(math.copysign(far, distance))
        return min(distance + BUCKETS, 2 * BUCKETS - 1)

    states = norm(stored["deberta.embeddings.word_embeddings.weight"][tokens], "deberta.embeddings.LayerNorm")
    table = norm(stored["deberta.encoder.rel_embeddings.weight"], "deberta.encoder.LayerNorm")
    for layer in (f"deberta.encoder.layer.{number}" for number in range(LAYERS)):
        q, k, v = (dense(states, f"{layer}.attention.self.{part}_proj") for part in ("query", "key", "value"))
        q_at, k_at = (dense(table, f"{layer}.attention.self.{part}_proj") for part in ("query", "key"))
        mixed = np.zeros_like(states)
        for head in np.arange(WIDTH).reshape(HEADS, -1):
            for i in range(len(tokens)):
                products = [
                    q[i] * k[j] + q[i] * k_at[bucket(i - j)] + k[j] * q_at[bucket(i - j)]
                    for j in range(len(tokens))
                ]
                mixed[i, head] = (
                    softmax(np.array(products)[:, head].sum(1) / (3 * len(head)) ** 0.5) @ v[:, head]
                )
        states = norm(
            dense(mixed, f"{layer}.attention.output.dense") + states, f"{layer}.attention.output.LayerNorm"
        )
        wide = gelu(dense(states, f"{layer}.intermediate.dense"))
        states = norm(dense(wide, f"{layer}.output.dense") + states, f"{layer}.output.LayerNorm")
    return softmax(dense(gelu(dense(states[0], "pooler.dense")), "classifier"))


@pytest.mark.parametrize("length", [1, 5, 40])
def test_the_graph_computes_what_the_equations_say(tmp_path, length):
    tokens = np.random.default_rng(length).integers(30, size=length).tolist()
    network = Deberta(write_model(tmp_path) / "model.safetensors", CONFIG)
    assert network.probabilities(tokens) == pytest.approx(by_the_paper(tokens), abs=1e-5)
