"""Embeddings on this machine: a sentence-transformers model on ONNX Runtime."""

import asyncio
import json
from pathlib import Path

import numpy as np
import onnxruntime
from tokenizers import Tokenizer, Truncation

from ragas_action import console, packages
from ragas_action.errors import JudgeError

_MOST_TOKENS = 256
"""Where sentence-transformers cuts text for all-MiniLM-L6-v2, unless the model's own files say otherwise."""
_FILES = ["onnx/model.onnx", "tokenizer.json", "sentence_bert_config.json", "1_Pooling/config.json"]


class LocalEmbeddings:
    batch_size = 256

    def __init__(self, model: str, root: Path) -> None:
        """`model` is a folder, relative to `root`, or a name on Hugging Face."""
        try:
            folder = root / model if (root / model).is_dir() else _download(model)
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
            graph = next(path for path in (folder / _FILES[0], folder / "model.onnx") if path.exists())
            onnxruntime.disable_telemetry_events()
            self._session = onnxruntime.InferenceSession(str(graph), providers=["CPUExecutionProvider"])
        except Exception as error:  # the three libraries share no narrower class
            reason = str(error).partition("\n")[0] or "it has no ONNX file"
            raise JudgeError(
                f"The local model '{model}' cannot be loaded: {reason}",
                where="embeddings.model",
                fix="Name a Hugging Face model, or a folder, that has onnx/model.onnx and tokenizer.json.",
            ) from None
        self._truncation = Truncation(_setting(folder / _FILES[2], "max_seq_length") or _MOST_TOKENS)
        self._first_token = bool(_setting(folder / _FILES[3], "pooling_mode_cls_token"))
        self._inputs = [entry.name for entry in self._session.get_inputs()]
        self._turn = asyncio.Lock()

    async def vectors(self, texts: list[str]) -> list[bytes | Exception]:
        async with self._turn:
            return [*await asyncio.to_thread(self._compute, texts)]

    def _compute(self, texts: list[str]) -> list[bytes]:
        """Texts of equal length go together, so none is padded and a vector never depends on its batch."""
        by_length: dict[int, list[int]] = {}
        encodings = self._tokenizer.encode_batch(texts, padding=None, truncation=self._truncation)
        tokens = [encoding.ids for encoding in encodings]
        for index, ids in enumerate(tokens):
            by_length.setdefault(len(ids), []).append(index)
        vectors: dict[int, bytes] = {}
        for equals in by_length.values():
            for start in range(0, len(equals), 16):
                batch = equals[start : start + 16]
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


def _download(model: str) -> Path:
    packages.require("embeddings")
    from huggingface_hub import snapshot_download, try_to_load_from_cache
    from huggingface_hub.utils.tqdm import disable_progress_bars

    at_hand = [try_to_load_from_cache(model, name) for name in _FILES[:2]]
    if all(isinstance(path, str) for path in at_hand):
        return Path(str(at_hand[1])).parent
    console.note(f"Downloading {model} from Hugging Face.")
    with disable_progress_bars():
        return Path(snapshot_download(model, allow_patterns=_FILES))


def _setting(path: Path, key: str) -> int | None:
    return json.loads(path.read_bytes()).get(key) if path.exists() else None
