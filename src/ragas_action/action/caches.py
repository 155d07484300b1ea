"""What the action keeps in GitHub's cache, and under which keys: paid-for replies, and the local models."""

import os
import secrets
from collections.abc import Mapping
from pathlib import Path

from ragas_action.action.inputs import ActionInputs
from ragas_action.cache import CHANGE_FOLDER
from ragas_action.ci.context import CiContext
from ragas_action.errors import UserError
from ragas_action.local_judge.models import FILES, REVISIONS
from ragas_action.metrics.resolve import plan_metrics
from ragas_action.plumbing.digest import digest
from ragas_action.project import load_project


def saved_folder(inputs: ActionInputs, ci: CiContext) -> Path:
    """The folder that this job adds to. A change has one of its own, and only reads the base branch's."""
    return inputs.cache / CHANGE_FOLDER if ci.tests_a_change and not inputs.records else inputs.cache


def cache_outputs(inputs: ActionInputs, ci: CiContext) -> dict[str, str]:
    """What to restore and save. A change restores its base branch's cache as well as its own.

    GitHub searches a pull request's own entries first, so under one key they would hide newer ones of main.
    """
    saved, shard = saved_folder(inputs, ci), inputs.shard.replace("/", "of") or "all"
    scope = f"{inputs.slug}-base-"
    outputs = {}
    if saved != inputs.cache:
        # An entry is found only under the same path, and runners differ in their absolute ones.
        outputs = {
            "base-path": os.path.relpath(inputs.cache),
            "base-key": f"{scope}{shard}-",
            "base-fallback": scope,
        }
        scope = f"{inputs.slug}-change-{digest(ci.get('number') or ci.branch, size=4)}-"
    return outputs | {
        "cache-path": os.path.relpath(saved),
        "cache-key": f"{scope}{shard}-{secrets.token_hex(8)}",
        "cache-fallback": f"{scope}{shard}-\n{scope}",
    }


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
