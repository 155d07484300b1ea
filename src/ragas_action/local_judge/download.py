"""Where the model's files come from: a folder, Hugging Face's cache on this machine, or the Hub."""

import hashlib
from functools import cache
from pathlib import Path
from typing import Any

from ragas_action import console, packages

MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
REVISION = "6f5cf0a2b59cabb106aca4c287eed12e357e90eb"
FILES = ("config.json", "tokenizer.json", "model.safetensors")

_WEIGHTS_SHA256 = "06d6fd89edd4f97816831626daafbdb0b029cf63bae8edc0bccab1d64e2e7707"
_LICENCE = (
    "The model is MIT-licensed. Part of its training data (ANLI) is for non-commercial use only: "
    "docs/local-judge.md names a model that was trained without it."
)


def weights_identity(model: str, root: Path) -> str:
    """Known with no download. A folder that holds the default model scores as the default model."""
    folder = own_folder(model, root)
    if folder and (weights := folder / FILES[-1]).is_file():
        return _sha256(weights, weights.stat().st_mtime_ns)
    return _WEIGHTS_SHA256 if _hub_name(model) == (MODEL, REVISION) else model


@cache
def _sha256(path: Path, _modified: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _hub_name(model: str) -> tuple[str, str]:
    """The repository and revision that `name`, `name@revision` or nothing stands for."""
    name, _, revision = (model or MODEL).partition("@")
    return name, revision or (REVISION if name == MODEL else "main")


def own_folder(model: str, root: Path) -> Path | None:
    return root / model if model and (root / model).is_dir() else None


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
    console.note(f"Downloading {name} from Hugging Face. {_LICENCE if name == MODEL else ''}".strip())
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
