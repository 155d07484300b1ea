"""Keeps the local judge's model in GitHub's cache, so that a repository downloads it once."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ragas_action.errors import UserError
from ragas_action.local_judge.download import FILES, MODEL, REVISION
from ragas_action.metrics.resolve import plan_metrics
from ragas_action.project import Location, load_project


def model_outputs(location: Location, env: Mapping[str, str]) -> dict[str, str]:
    """What the steps that restore and save the model need. Empty if the config does not use it."""
    if not _uses_default_model(location):
        return {}
    # The cache action expands `~`, and finds an entry only under the same spelling of the path.
    home = env.get("HF_HOME") or f"{env.get('XDG_CACHE_HOME') or '~/.cache'}/huggingface"
    folder = f"{env.get('HF_HUB_CACHE') or f'{home}/hub'}/models--{MODEL.replace('/', '--')}"
    return {
        "model-path": folder,
        "model-key": f"ragas-action-local-judge-{REVISION[:12]}",
        # It is downloaded last. An entry cannot be replaced, so none is saved without it.
        "model-weights": str(Path(folder, "snapshots", REVISION, FILES[-1]).expanduser()),
    }


def _uses_default_model(location: Location) -> bool:
    with suppress(UserError):  # The run reports it.
        config = load_project(location).config
        named = config.judge.model if config.judge and config.judge.is_local else ""
        return named in ("", MODEL) and any(metric.kind.backend == "local" for metric in plan_metrics(config))
    return False
