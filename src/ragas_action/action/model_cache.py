"""Keeps the local models in GitHub's cache, so that a repository downloads each of them once."""

from collections.abc import Mapping
from pathlib import Path

from ragas_action.action.inputs import ActionInputs
from ragas_action.errors import UserError
from ragas_action.local_judge.models import FILES, REVISIONS
from ragas_action.metrics.resolve import plan_metrics
from ragas_action.plumbing.digest import digest
from ragas_action.project import load_project


def model_outputs(inputs: ActionInputs, env: Mapping[str, str]) -> dict[str, str]:
    """What the step that restores the models needs. Empty if an LLM judge does all the work."""
    try:
        kinds = [metric.kind for metric in plan_metrics(load_project(inputs.location).config)]
    except UserError:  # The run reports it.
        return {}
    if any(kind.judge for kind in kinds) and not any(kind.backend == "local" for kind in kinds):
        return {}
    folders = [_folder(model, env) for model in REVISIONS]
    return {"model-path": "\n".join(folders), "model-key": _key_prefix(inputs)}


def model_key(inputs: ActionInputs, env: Mapping[str, str]) -> str:
    """The key to save under. It names the models that are whole, since an entry can never be replaced."""
    whole = [
        model
        for model, revision in REVISIONS.items()
        if all(Path(_folder(model, env), "snapshots", revision, file).expanduser().exists() for file in FILES)
    ]
    return _key_prefix(inputs) + digest(whole, size=4)


def _key_prefix(inputs: ActionInputs) -> str:
    return f"models-{digest(REVISIONS, size=4)}-{inputs.slug}."


def _folder(model: str, env: Mapping[str, str]) -> str:
    """The model's folder, with any `~` kept: the cache action needs the same spelling on each runner."""
    home = env.get("HF_HOME") or f"{env.get('XDG_CACHE_HOME') or '~/.cache'}/huggingface"
    hub = env.get("HF_HUB_CACHE") or f"{home}/hub"
    return f"{hub}/models--{model.replace('/', '--')}"
