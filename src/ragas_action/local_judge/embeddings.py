"""Embeddings on this machine: a sentence-transformers model on ONNX Runtime."""

import asyncio
import json
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from tokenizers import Tokenizer, Truncation

from ragas_action.errors import JudgeError
from ragas_action.local_judge.download import model_folder

_MOST_TOKENS = 256
"""Where sentence-transformers cuts text for all-MiniLM-L6-v2, unless the model's own files say otherwise."""
_TEXTS_A_PASS = 16
_GRAPH, _TOKENIZER, _POOLING = "onnx/model.onnx", "tokenizer.json", "1_Pooling/config.json"
_SETTINGS = (_POOLING, "sentence_bert_config.json", "tokenizer_config.json")


class LocalEmbeddings:
    batch_size = 256

    def __init__(self, model: str, root: Path) -> None:
        """`model` is a folder, relative to `root`, or a `name` or `name@revision` on Hugging Face."""
        try:
            folder = model_folder(model, root, (_GRAPH, _TOKENIZER), optional=_SETTINGS)
            self._tokenizer = Tokenizer.from_file(str(folder / _TOKENIZER)).compile()
            graph = next(path for path in (folder / _GRAPH, folder / "model.onnx") if path.exists())
            self._first_token = _pools_first_token(_settings(folder / _POOLING))
            self._truncation = Truncation(_most_tokens(folder))
            onnxruntime.disable_telemetry_events()
            self._session = onnxruntime.InferenceSession(str(graph), providers=["CPUExecutionProvider"])
        except Exception as error:  # the three libraries share no narrower class
            reason = str(error).partition("\n")[0] or "it has no ONNX file"
            raise JudgeError(
                f"The local model '{model}' cannot be loaded: {reason}",
                where="embeddings.model",
                fix="Name a Hugging Face model, or a folder, that has onnx/model.onnx and tokenizer.json.",
            ) from None
        self._inputs = [entry.name for entry in self._session.get_inputs()]
        self._turn = asyncio.Lock()

    async def vectors(self, texts: list[str]) -> list[bytes | Exception]:
        async with self._turn:
            return [*await asyncio.to_thread(self._compute, texts)]

    def _compute(self, texts: list[str]) -> list[bytes]:
        """Embed the texts. Only equal lengths share a batch, so that no padding can change a vector."""
        by_length: dict[int, list[int]] = {}
        encodings = self._tokenizer.encode_batch(texts, padding=None, truncation=self._truncation)
        tokens = [encoding.ids for encoding in encodings]
        for index, ids in enumerate(tokens):
            by_length.setdefault(len(ids), []).append(index)
        vectors: dict[int, bytes] = {}
        for equals in by_length.values():
            for start in range(0, len(equals), _TEXTS_A_PASS):
                batch = equals[start : start + _TEXTS_A_PASS]
                grid = np.array([tokens[index] for index in batch], dtype=np.int64)
                feed = {
                    "input_ids": grid,
                    "attention_mask": np.ones_like(grid),
                    "token_type_ids": np.zeros_like(grid),
                }
                states = self._session.run(None, {name: feed[name] for name in self._inputs})[0]
                pooled = states[:, 0] if self._first_token else states.mean(axis=1)
                vectors.update(zip(batch, (row.astype("<f4").tobytes() for row in pooled), strict=True))
        return [vectors[index] for index in range(len(texts))]


def _pools_first_token(settings: dict[str, Any]) -> bool:
    """Whether the vector is the first token's, and not the mean. Older files have a flag for each mode."""
    flags = [
        key.split("_")[2] for key, is_on in settings.items() if key.startswith("pooling_mode_") and is_on
    ]
    mode = settings.get("pooling_mode") or "+".join(flags) or "mean"
    if mode not in ("cls", "mean"):
        raise ValueError(f"its pooling is {mode}, and only cls and mean are supported")
    return mode == "cls"


def _most_tokens(folder: Path) -> int:
    """sentence-transformers 6 keeps the limit with the tokenizer, and older releases in their own file."""
    if not (settings := _settings(folder / "sentence_bert_config.json")):
        return _MOST_TOKENS
    tokenizer = _settings(folder / "tokenizer_config.json")
    return int(settings.get("max_seq_length") or tokenizer.get("model_max_length", _MOST_TOKENS))


def _settings(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes()) if path.exists() else {}
