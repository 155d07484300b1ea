"""A DeBERTa-v3 with random weights, small enough to build in a test."""

import json

import numpy as np
from safetensors.numpy import save_file

WIDTH, HEADS, LAYERS, BUCKETS = 8, 2, 2, 8
CONFIG = {
    "model_type": "deberta-v2",
    "hidden_act": "gelu",
    "relative_attention": True,
    "pos_att_type": "p2c|c2p",
    "share_att_key": True,
    "norm_rel_ebd": "layer_norm",
    "position_biased_input": False,
    "type_vocab_size": 0,
    "hidden_size": WIDTH,
    "num_attention_heads": HEADS,
    "num_hidden_layers": LAYERS,
    "position_buckets": BUCKETS,
    "max_position_embeddings": 256,
    "layer_norm_eps": 1e-7,
    "id2label": {"0": "entailment", "1": "neutral", "2": "contradiction"},
}
_VOCABULARY = ["[UNK]", *"abcdefghijklmnopqrstuvwxyz0123456789 "]


def weights(seed=0):
    square = (WIDTH, WIDTH)
    layers = {"deberta.embeddings.LayerNorm": (WIDTH,), "deberta.encoder.LayerNorm": (WIDTH,)}
    layers |= {"pooler.dense": square, "classifier": (3, WIDTH)}
    for number in range(LAYERS):
        parts = {f"attention.self.{part}_proj": square for part in ("query", "key", "value")}
        parts |= {"attention.output.dense": square, "attention.output.LayerNorm": (WIDTH,)}
        parts |= {
            "intermediate.dense": (16, WIDTH),
            "output.dense": (WIDTH, 16),
            "output.LayerNorm": (WIDTH,),
        }
        layers |= {f"deberta.encoder.layer.{number}.{name}": shape for name, shape in parts.items()}
    shapes = {f"{name}.weight": shape for name, shape in layers.items()}
    shapes |= {f"{name}.bias": shape[:1] for name, shape in layers.items()}
    shapes["deberta.embeddings.word_embeddings.weight"] = (len(_VOCABULARY), WIDTH)
    shapes["deberta.encoder.rel_embeddings.weight"] = (2 * BUCKETS, WIDTH)
    random = np.random.default_rng(seed)
    return {name: random.normal(0, 0.6, shape).astype(np.float16) for name, shape in shapes.items()}


def write_model(folder, seed=0, **config):
    folder.mkdir(exist_ok=True)
    save_file(weights(seed), folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(CONFIG | config))
    write_tokenizer(folder)
    return folder


def write_tokenizer(folder):
    model = {"type": "Unigram", "unk_id": 0, "vocab": [[token, -1.0] for token in _VOCABULARY]}
    unset = dict.fromkeys(
        ["truncation", "padding", "normalizer", "pre_tokenizer", "post_processor", "decoder"]
    )
    (folder / "tokenizer.json").write_text(
        json.dumps({"version": "1.0", "added_tokens": [], "model": model} | unset)
    )
