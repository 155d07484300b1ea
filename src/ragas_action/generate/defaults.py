"""What `generate` takes from a project, which may have no config and no golden set yet."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ragas_action.config.judge import PROVIDERS, JudgeSettings
from ragas_action.dataset import check_writable, load_dataset
from ragas_action.errors import ConfigError, DataError
from ragas_action.project import Location, Project, load_project, project_from

DEFAULT_DATASET = "evals/golden.jsonl"
DRAFT = "drafted.jsonl"
_DEFAULT_MODELS = {"openai": "gpt-4o-mini", "anthropic": "claude-haiku-4-5"}


def project_or_default(location: Location, *, must_exist: bool) -> Project:
    if not (must_exist or location.path.exists() or location.path.with_suffix(".yaml").exists()):
        return project_from({"dataset": DEFAULT_DATASET, "metrics": "exact_match"}, location)
    try:
        return load_project(location)
    except ConfigError:  # it may lack only `dataset`; any other mistake is raised again
        return load_project(location, location.root / DEFAULT_DATASET)


def choose_model(project: Project, model: str | None, env: Mapping[str, str]) -> JudgeSettings:
    """The config's judge, or else a small model of the provider whose key is set."""
    judge = project.config.judge
    if judge and not judge.is_local:
        return (
            judge.model_copy(update={"model": model, "price": None})
            if model not in (None, judge.model)
            else judge
        )
    if judge and not model:
        fix = "Name a language model with --model, such as gpt-4o-mini. The documents are sent to it."
        raise ConfigError("The local judge cannot write questions.", where="judge.provider", fix=fix)
    is_set = (
        name
        for name in _DEFAULT_MODELS
        if env.get(PROVIDERS[name].key_env) or env.get(PROVIDERS[name].url_env)
    )
    provider = next(is_set, "openai")
    return JudgeSettings.model_validate({"provider": provider, "model": model or _DEFAULT_MODELS[provider]})


def choose_output(project: Project, given: Path | None) -> Path:
    """The golden set's own path while nothing is there, and otherwise a draft beside it."""
    named, root = project.config.dataset.path, project.location.root
    golden = root / (DRAFT if "://" in named else named)
    out = given or (golden.with_name(DRAFT) if os.path.lexists(golden) else golden)
    check_new(out)
    check_writable(out)
    folder = next(parent for parent in out.absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise DataError("The file cannot be written there.", where=str(out), fix="Name another with --out.")
    return out


def check_new(out: Path) -> None:
    if os.path.lexists(out):
        raise DataError(
            "This file exists, and is never overwritten.", where=str(out), fix="Name a new one with --out."
        )


def known_questions(project: Project) -> list[str]:
    settings, root = project.config.dataset, project.location.root
    if (root / settings.path).exists():
        with suppress(DataError):  # `check` and `run` report it
            rows = load_dataset(settings.model_copy(update={"limit": None}), root, has_target=True).rows
            return [row.user_input for row in rows if isinstance(row.user_input, str)]
    return []
