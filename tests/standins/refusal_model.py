"""Takes the refusal model's place in Hugging Face's cache, so that no test downloads it.

It has the real one's shape, and takes every text for an answer. tests/rigs/ has the tests of the real one.
"""

import json

import numpy as np
from safetensors.numpy import load_file, save_file

from ragas_action.local_judge.models import REFUSAL_MODEL, REVISIONS
from ragas_action.local_judge.refusal import CLASSIFIERS
from tests.local_judge.tiny import write_tokenizer

WIDTH, LAYERS, POSITIONS = 384, 12, 512


def write_refusal_model(hub):
    folder = hub / f"models--{REFUSAL_MODEL.replace('/', '--')}" / "snapshots" / REVISIONS[REFUSAL_MODEL]
    folder.mkdir(parents=True)
    layers = {"embeddings.LayerNorm": (WIDTH,)}
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        layers |= {f"{layer}.attention.self.{part}": (WIDTH, WIDTH) for part in ("query", "key", "value")}
        layers |= {f"{layer}.attention.output.dense": (1, WIDTH), f"{layer}.intermediate.dense": (1, WIDTH)}
        layers |= {f"{layer}.output.dense": (1, 1)}
        layers |= {f"{layer}.{part}.LayerNorm": (WIDTH,) for part in ("attention.output", "output")}
    shapes = {f"{name}.weight": shape for name, shape in layers.items()}
    shapes |= {f"{name}.bias": shape[:1] for name, shape in layers.items()}
    for table in ("word", "position", "token_type"):
        shapes[f"embeddings.{table}_embeddings.weight"] = (POSITIONS, WIDTH)
    weights = {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}

    # With all else zero, each token ends as the last bias, which is aimed along "does it answer?".
    classifiers = load_file(CLASSIFIERS)
    direction = classifiers["weight"][1, -2 * WIDTH :].reshape(2, WIDTH).sum(axis=0)
    length = (10 - classifiers["bias"][1]) / (direction @ direction)
    weights[f"encoder.layer.{LAYERS - 1}.output.LayerNorm.bias"] = length * direction

    save_file(weights, folder / "model.safetensors")
    config = {"num_hidden_layers": LAYERS, "num_attention_heads": 1, "max_position_embeddings": POSITIONS}
    (folder / "config.json").write_text(json.dumps(config | {"layer_norm_eps": 1e-12}))
    write_tokenizer(folder)
