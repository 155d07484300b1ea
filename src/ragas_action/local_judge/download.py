"""Where a model's files come from: a folder, Hugging Face's cache on this machine, or the Hub."""

import hashlib
from functools import cache
from pathlib import Path
from typing import Any

from ragas_action import console
from ragas_action.plumbing import packages

ENTAILMENT_MODEL = "cross-encoder/nli-deberta-v3-base"
REFUSAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISIONS = {
    ENTAILMENT_MODEL: "6c749ce3425cd33b46d187e45b92bbf96ee12ec7",
    REFUSAL_MODEL: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}
FILES = ("config.json", "tokenizer.json", "model.safetensors")

_ENTAILMENT_SHA256 = "d8148c6d49e0a7925134294c56326c71fe0ab1dc390e37355e00c7efbb488afa"


def weights_identity(model: str, root: Path) -> str:
    """Identifies the entailment model with no download. A copy of the default counts as the default."""
    folder = own_folder(model, root)
    if folder and (weights := folder / FILES[-1]).is_file():
        return _sha256(weights, weights.stat().st_mtime_ns)
    return _ENTAILMENT_SHA256 if _hub_name(model) == _hub_name(ENTAILMENT_MODEL) else model


@cache
def _sha256(path: Path, _modified: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _hub_name(model: str) -> tuple[str, str]:
    """The repository and revision that `name` or `name@revision` stands for."""
    name, _, revision = model.partition("@")
    return name, revision or REVISIONS.get(name, "main")


def own_folder(model: str, root: Path) -> Path | None:
    return root / model if (root / model).is_dir() else None


def download(model: str) -> Path:
    """The folder of a Hub model. The Hub is asked only for what this machine lacks."""
    packages.require("local-judge")
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    name, revision = _hub_name(model)
    if name.startswith((".", "/", "~")) or name.count("/") > 1:
        raise ValueError("there is no such folder")
    at_hand = [try_to_load_from_cache(name, file, revision=revision) for file in FILES]
    if all(isinstance(path, str) for path in at_hand):
        return Path(str(at_hand[0])).parent
    console.note(f"Downloading {name} from Hugging Face.")
    paths = [hf_hub_download(name, file, revision=revision, tqdm_class=_progress_lines()) for file in FILES]
    return Path(paths[0]).parent


def _progress_lines() -> Any:
    from huggingface_hub.utils.tqdm import tqdm

    class ProgressLines(tqdm):
        """A line for each tenth of a large file. A bar that redraws itself would garble a CI log."""

        def __init__(self, *_: Any, total: int | None = None, initial: int = 0, **__: Any) -> None:
            super().__init__(total=total, disable=True)  # type: ignore[no-untyped-call]
            self._done = initial

        def update(self, n: int = 1) -> None:
            before, self._done, total = self._done, self._done + n, self.total or 0
            if total > 20e6 and self._done * 10 // total > before * 10 // total:
                console.note(f"Downloaded {self._done / 1e6:.0f} of {total / 1e6:.0f} MB.")

    return ProgressLines
