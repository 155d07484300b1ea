"""What `generate` takes from a project, which may have no config and no golden set yet."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ragas_action.config.judge import PROVIDERS, JudgeSettings
from ragas_action.dataset import check_writable, load_dataset
from ragas_action.errors import ConfigError, DataError
from ragas_action.project import USUAL_DATASET, Project, load_project, locate, project_from

DRAFT = "drafted.jsonl"


def project_or_default(config: Path) -> Project:
    """The config, which needs no dataset, and no judge for its metrics. With no ragas.yml, the defaults."""
    location, defaults = locate(config), {"dataset": USUAL_DATASET, "metrics": "exact_match"}
    if config != Path("ragas.yml") or config.exists() or config.with_suffix(".yaml").exists():
        return load_project(location, defaults=defaults)
    return project_from(defaults, location)


def choose_model(project: Project, model: str | None, env: Mapping[str, str]) -> JudgeSettings:
    """The config's judge, or else a small model of the provider whose key is set."""
    judge = project.config.judge
    if judge and not judge.is_local:
        is_another = model and model != judge.model
        return judge.model_copy(update={"model": model, "price": None}) if is_another else judge
    if judge and not model:
        fix = "Name a language model with --model, such as gpt-4o-mini. The documents are sent to it."
        raise ConfigError("The local judge cannot write questions.", where="judge.provider", fix=fix)
    if _is_set_up("anthropic", env) and not _is_set_up("openai", env):
        return JudgeSettings(provider="anthropic", model=model or "claude-haiku-4-5")
    return JudgeSettings(model=model or "gpt-4o-mini")


def _is_set_up(provider: str, env: Mapping[str, str]) -> bool:
    return bool(env.get(PROVIDERS[provider].key_env) or env.get(PROVIDERS[provider].url_env))


def choose_output(project: Project, given: Path | None) -> Path:
    """The golden set's own path while nothing is there, and otherwise a draft beside it."""
    dataset = project.config.dataset
    golden = project.location.root / (DRAFT if dataset.is_remote else dataset.path)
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
