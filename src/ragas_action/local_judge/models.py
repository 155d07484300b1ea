"""The default models, and how a model is named and identified. Nothing here needs a download."""

import hashlib
from functools import cache
from pathlib import Path

ENTAILMENT_MODEL = "cross-encoder/nli-deberta-v3-base"
REFUSAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISIONS = {
    ENTAILMENT_MODEL: "6c749ce3425cd33b46d187e45b92bbf96ee12ec7",
    REFUSAL_MODEL: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}
FILES = ("config.json", "tokenizer.json", "model.safetensors")

_ENTAILMENT_SHA256 = "d8148c6d49e0a7925134294c56326c71fe0ab1dc390e37355e00c7efbb488afa"


def weights_identity(model: str, root: Path) -> str:
    """Identifies the entailment model. A copy of the default counts as the default."""
    weights = root / model / "model.safetensors"
    if weights.is_file():
        return _sha256(weights, weights.stat().st_mtime_ns)
    return _ENTAILMENT_SHA256 if hub_name(model) == hub_name(ENTAILMENT_MODEL) else model


@cache
def _sha256(path: Path, _modified: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def hub_name(model: str) -> tuple[str, str]:
    """The repository and revision that `name` or `name@revision` stands for."""
    name, _, revision = model.partition("@")
    return name, revision or REVISIONS.get(name, "main")
