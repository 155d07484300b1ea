"""Decides every file first, so that a refusal leaves the folder as it was."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
import yaml

from ragas_action.config.judge import PROVIDERS, JudgeSettings
from ragas_action.config.settings import DatasetSettings
from ragas_action.dataset import Dataset, load_dataset
from ragas_action.dataset.table import quoted
from ragas_action.dataset.writers import replace_file
from ragas_action.errors import ConfigError
from ragas_action.judge.providers import judge_endpoint
from ragas_action.metrics.catalog import NAMES
from ragas_action.metrics.kind import CONVERSATION
from ragas_action.project import USUAL_DATASET, Location
from ragas_action.scaffold.detect import default_branch, find_dataset, find_documents, find_manifest
from ragas_action.scaffold.existing import kept_of
from ragas_action.scaffold.metric_choice import fitting_metrics, has_answers, scored_fields

_FILES = Path(__file__).with_name("files")


@dataclass
class Scaffold:
    files: dict[Path, str]
    dataset: Dataset
    advice: list[str]
    """What is left for the user to do, in order."""
    completed: Path | None = None
    """A config that is there already, and that only gains sections."""


def plan_scaffold(
    location: Location, settings: DatasetSettings, env: Mapping[str, str], *, search: bool, judge: str | None
) -> Scaffold:
    """With `search`, the settings' path is replaced by the config's, by one found here, or by a starter's."""
    root, top = location.root, location.top
    replaced = ["target", "metrics"]
    if judge:
        replaced.append("judge")
    if settings != DatasetSettings(path=settings.path) or not search:
        replaced.append("dataset")
    kept = kept_of(location, replaced)
    if "dataset" in kept.sections:
        settings, search = kept.config.dataset, False
    path = find_dataset(root, settings) if search else _portable(settings, location)
    settings = settings.model_copy(update={"path": path or USUAL_DATASET})
    scaffold = _for_dataset(settings, location) if path else _for_starter(root)
    dataset, advice = scaffold.dataset, scaffold.advice

    own_judge = kept.config.judge
    metrics = fitting_metrics(dataset, local_judge=own_judge.is_local if own_judge else judge == "local")
    needs_llm = any(NAMES[name].judge for name in metrics)
    key_env, sign_in = _access_to(own_judge) if needs_llm else ("", "")
    manifest = find_manifest(root, top)
    folder = manifest.parent if manifest else root
    stub = "ragas-target.mjs" if manifest and manifest.name == "package.json" else "ragas_target.py"
    suffix = "".join(f"-{part}" for part in root.relative_to(top).parts)
    fields, branch = scored_fields(dataset), default_branch(top, env)
    facts = {
        "kept": kept,
        "dataset": _dataset_section(dataset, settings),
        "documents": find_documents(root, dataset.rows),
        "metrics": metrics,
        "needs_llm": needs_llm,
        "needs_local_judge": any(NAMES[name].backend == "local" for name in metrics),
        "key_env": key_env,
        "has_answers": has_answers(dataset),
        "is_agent": CONVERSATION in fields,
        "by_id": "retrieved_context_ids" in fields,
        "has_history": "history" in fields or "conversation_id" in fields,
        "manifest": manifest and manifest.name,
        "folder": folder.relative_to(top).as_posix(),
        "interpreter": os.path.relpath(folder / ".venv/bin/python", root),
        "stub": stub,
        "branch": branch,
        "config": location.name,
        "suffix": suffix,
    }
    scaffold.files[location.path] = _render("ragas.yml", facts)
    scaffold.completed = location.path if kept.is_all else None
    if facts["has_answers"]:
        advice.append("Set `target` in ragas.yml, so that a pull request's own code gives the answers.")
    else:
        advice.append(f"Make {stub} call your application: the dataset holds no answers.")
        if not (root / stub).exists():
            scaffold.files[root / stub] = _render(stub, facts)
    scaffold.files[top / ".github" / "workflows" / f"ragas{suffix}.yml"] = _render("workflow.yml", facts)
    if sign_in:
        advice.append(sign_in)
    advice.append("Try `ragas-action check`, which calls no judge, then `ragas-action run`.")
    advice.append(f"Commit the files. The next push to {branch} records the first baseline.")
    return scaffold


def write_scaffold(scaffold: Scaffold, *, force: bool) -> None:
    taken = [path for path in scaffold.files if os.path.lexists(path) and path != scaffold.completed]
    if taken and not force:
        what = f"Nothing was written, since it would replace {quoted(map(os.path.relpath, taken))}."
        raise ConfigError(what, fix="Move what is there out of the way, or pass --force.")
    for path, text in scaffold.files.items():
        replace_file(path, text.encode())


def _for_starter(root: Path) -> Scaffold:
    documents = " ".join(find_documents(root)) or "DOCS"
    advice = (
        f"No golden set was found, so {USUAL_DATASET} holds three sample rows. Replace them with your own. "
        "To draft questions from your documents instead, delete that file, run "
        f"`ragas-action generate {documents}`, then `ragas-action init --force`."
    )
    dataset = load_dataset(DatasetSettings(path="golden.jsonl"), _FILES, has_target=False)
    return Scaffold({root / USUAL_DATASET: (_FILES / "golden.jsonl").read_text("utf-8")}, dataset, [advice])


def _for_dataset(settings: DatasetSettings, location: Location) -> Scaffold:
    dataset = load_dataset(settings, location.root, has_target=False)
    is_outside = dataset.path and not dataset.path.resolve().is_relative_to(location.top)
    advice = "Move the dataset into the repository, where a runner can read it, and correct `dataset`."
    return Scaffold({}, dataset, [advice] if is_outside else [])


def _portable(settings: DatasetSettings, location: Location) -> str:
    """The dataset's path from the config's folder, as a runner will find it, if it is in the repository."""
    given = location.root / settings.path
    whole = given.parent.resolve() / given.name
    if settings.is_remote or not whole.is_relative_to(location.top):
        return settings.path
    return os.path.relpath(whole, location.root)


def _access_to(judge: JudgeSettings | None) -> tuple[str, str]:
    """The variable in which the workflow passes the judge's key, if it takes one, and the step to advise.

    A server of the user's own gets none unless the config names it, since a run refuses an empty variable.
    """
    provider = PROVIDERS[judge.provider if judge else "openai"]
    if provider.cloud:
        return "", provider.sign_in
    if judge and judge.url and not judge_endpoint(judge, env={}).lacks_key:
        return "", (
            "See that a runner can reach `judge.url`. If that server takes a key, "
            "name its variable in `judge.api_key_env`, and pass that secret to the action under `env`."
        )
    key_env = (judge and judge.api_key_env) or provider.key_env
    return key_env, (
        f"Set {key_env} here and as a secret of the repository. "
        "With no key, `ragas-action init --force --judge local` scores English text on the CPU."
    )


def _dataset_section(dataset: Dataset, settings: DatasetSettings) -> str:
    """The `dataset` section. Guessed columns are spelled out, so that adding a target changes none."""
    section = settings.model_dump(exclude_defaults=True)
    for field, column in dataset.columns.items():
        if field in dataset.guessed:
            section.setdefault("columns", {})[field] = column
    section = section if len(section) > 1 else section["path"]
    return yaml.safe_dump({"dataset": section}, sort_keys=False, allow_unicode=True, width=1000).rstrip()


def _render(name: str, facts: dict[str, Any]) -> str:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FILES),
        variable_start_string="<<",  # a workflow has {{ }} of its own
        variable_end_string=">>",
        trim_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.filters["quoted"] = lambda value: json.dumps(value, ensure_ascii=False)  # JSON is YAML
    return templates.get_template(f"{name}.j2").render(facts)
