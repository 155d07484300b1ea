"""Where a model's files come from: a folder, Hugging Face's cache on this machine, or the Hub."""

from collections.abc import Sequence
from pathlib import Path

from huggingface_hub import snapshot_download, try_to_load_from_cache
from huggingface_hub.utils.tqdm import disable_progress_bars

from ragas_action import console
from ragas_action.local_judge.models import FILES, hub_name


def model_folder(model: str, root: Path, files: Sequence[str] = FILES, optional: Sequence[str] = ()) -> Path:
    """`model` is a folder, relative to `root`, or a `name` or `name@revision` on Hugging Face."""
    if (root / model).is_dir():
        return root / model
    if model.startswith((".", "/", "~")) or hub_name(model)[0].count("/") > 1:
        raise ValueError("there is no such folder")
    return download(model, files, optional)


def download(model: str, files: Sequence[str] = FILES, optional: Sequence[str] = ()) -> Path:
    """The folder of a Hub model. The Hub is asked only if this machine lacks one of the `files`."""
    name, revision = hub_name(model)
    at_hand = [try_to_load_from_cache(name, file, revision=revision) for file in files]
    if all(isinstance(path, str) for path in at_hand):
        return Path(str(at_hand[0]).removesuffix(files[0]))
    console.note(f"Downloading {name} from Hugging Face.")
    with disable_progress_bars():  # a bar that redraws itself would garble a CI log
        return Path(snapshot_download(name, revision=revision, allow_patterns=[*files, *optional]))
