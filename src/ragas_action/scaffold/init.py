"""Decides every file first, so that a refusal leaves the folder as it was."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
import yaml

from ragas_action.config.judge import PROVIDERS
from ragas_action.config.settings import DatasetSettings
from ragas_action.dataset import Dataset, load_dataset
from ragas_action.dataset.table import quoted
from ragas_action.errors import ConfigError, DataError
from ragas_action.metrics.catalog import NAMES
from ragas_action.metrics.kind import CONVERSATION
from ragas_action.project import Location
from ragas_action.scaffold.detect import default_branch, find_dataset, find_documents, find_manifest
from ragas_action.scaffold.existing import kept_of
from ragas_action.scaffold.metric_choice import fitting_metrics, has_answers, scored_fields

STARTER = "evals/golden.jsonl"
_FILES = Path(__file__).with_name("files")


@dataclass(frozen=True)
class Scaffold:
    files: dict[Path, str]
    dataset: Dataset
    advice: list[str]
    """What is left for the user to do, in order."""
    completed: Path | None
    """A config that is there already, and that only gains sections."""


def plan_scaffold(
    location: Location, settings: DatasetSettings, env: Mapping[str, str], *, search: bool, judge: str | None
) -> Scaffold:
    """With `search`, the settings' path is replaced by that of a golden set found here, or of a starter."""
    replaced = {"target", "metrics"}
    if judge:
        replaced.add("judge")
    if not search or settings.model_fields_set - {"path", "columns"} or settings.columns:
        replaced.add("dataset")
    kept = kept_of(location, replaced)
    named = kept.settings().dataset.path
    if "://" not in named and not (location.root / named).exists():
        kept = kept_of(location, replaced | {"dataset"})
    own = kept.settings()
    if "dataset" in kept.sections:
        settings, search = own.dataset, False
    local_judge = own.judge.is_local if own.judge else judge == "local"
    key_env = "OPENAI_API_KEY"
    if own.judge and not local_judge:
        key_env = own.judge.api_key_env or PROVIDERS[own.judge.provider].key_env
    root, top = location.root, location.repository or location.root
    files: dict[Path, str] = {}
    advice: list[str] = []
    path = find_dataset(root, settings) if search else _portable(settings.path, root, top, advice)
    settings = settings.model_copy(update={"path": path or STARTER})
    if path is None:
        documents = " ".join(find_documents(root)) or "DOCS"
        files[root / STARTER] = (_FILES / "golden.jsonl").read_text("utf-8")
        advice.append(
            f"No golden set was found, so {STARTER} holds three sample rows. Replace them with your own. "
            "To draft questions from your documents instead, delete that file, run "
            f"`ragas-action generate {documents}`, then `ragas-action init --force`."
        )
    dataset = load_dataset(settings, root, has_target=False) if path else _starter()
    manifest = find_manifest(root, top)
    facts = _dataset_facts(dataset, settings, local_judge) | _project_facts(manifest, root, top)
    facts |= {"kept": kept, "key_env": key_env}
    facts["documents"] = find_documents(root, dataset.rows if path else ())
    files[location.path] = _render("ragas.yml", facts)
    if facts["has_answers"]:
        advice.append("Set `target` in ragas.yml, so that a pull request's own code gives the answers.")
    else:
        stub = root / facts["stub"]
        if not stub.exists():
            files[stub] = _render(stub.name, facts)
        advice.append(f"Make {stub.name} call your application: the dataset holds no answers.")
    suffix = "".join(f"-{part}" for part in root.relative_to(top).parts)
    facts |= {"branch": default_branch(top, env), "config": location.name, "suffix": suffix}
    files[top / ".github" / "workflows" / f"ragas{suffix}.yml"] = _render("workflow.yml", facts)
    if facts["needs_key"] and key_env:
        advice.append(
            f"Set {key_env} here and as a secret of the repository. "
            "With no key, `ragas-action init --force --judge local` scores English text on the CPU."
        )
    advice.append("Try `ragas-action check`, which calls no judge, then `ragas-action run`.")
    advice.append(f"Commit the files. The next push to {facts['branch']} records the first baseline.")
    return Scaffold(files, dataset, advice, location.path if kept.is_all else None)


def write_scaffold(scaffold: Scaffold, *, force: bool) -> None:
    taken = [
        os.path.relpath(path)
        for path in scaffold.files
        if os.path.lexists(path) and path != scaffold.completed
    ]
    if taken and not force:
        what = f"Nothing was written, since it would replace {quoted(taken)}."
        raise ConfigError(what, fix="Move what is there out of the way, or pass --force.")
    for path, text in scaffold.files.items():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8")
        except OSError as error:
            what = f"The file cannot be written: {error.strerror}."
            raise ConfigError(
                what, where=os.path.relpath(path), fix="Check the folder's permissions."
            ) from None


def _starter() -> Dataset:
    return load_dataset(DatasetSettings(path="golden.jsonl"), _FILES, has_target=False)


def _portable(path: str, root: Path, top: Path, advice: list[str]) -> str:
    """The path as a runner will find it."""
    if "://" in path:
        return path
    whole = (root / path).parent.resolve() / Path(path).name
    if whole.is_relative_to(top):
        return os.path.relpath(whole, root)
    advice.append("Move the dataset into the repository, where a runner can read it, and correct `dataset`.")
    return path


def _dataset_facts(dataset: Dataset, settings: DatasetSettings, local_judge: bool) -> dict[str, Any]:
    fields = scored_fields(dataset)
    metrics = fitting_metrics(fields, local_judge=local_judge)
    if not metrics:
        what = f"No metric can be computed from the fields {quoted(dataset.columns)}."
        fix = "Name the other columns, like --columns reference=COLUMN"
        fix += ", or leave out --judge local." if local_judge else "."
        raise DataError(what, where=dataset.source, fix=fix)
    return {
        "dataset": _dataset_section(dataset, settings),
        "metrics": metrics,
        "local_judge": any(NAMES[name].backend == "local" for name in metrics),
        "needs_key": any(NAMES[name].judge for name in metrics),
        "has_answers": has_answers(dataset),
        "is_agent": CONVERSATION in fields,
        "by_id": "retrieved_context_ids" in fields,
        "has_history": bool(fields & {"history", "conversation_id"}),
    }


def _project_facts(manifest: Path | None, root: Path, top: Path) -> dict[str, Any]:
    folder = manifest.parent if manifest else root
    return {
        "manifest": manifest and manifest.name,
        "folder": folder.relative_to(top).as_posix(),
        "interpreter": os.path.relpath(folder / ".venv/bin/python", root),
        "stub": "ragas-target.mjs" if manifest and manifest.name == "package.json" else "ragas_target.py",
    }


def _dataset_section(dataset: Dataset, settings: DatasetSettings) -> str:
    """The `dataset` section. Guessed columns are spelled out, so that adding a target changes none."""
    section = settings.model_dump(exclude_defaults=True)
    for field, column in dataset.columns.items():
        if field in dataset.guessed:
            section.setdefault("columns", {})[field] = column
    section = section if len(section) > 1 else section["path"]
    return yaml.safe_dump({"dataset": section}, sort_keys=False, allow_unicode=True, width=1000).rstrip()


def _scalar(text: str) -> str:
    is_plain = re.fullmatch(r"[\w./-]+", text) and yaml.safe_load(text) == text
    return text if is_plain else json.dumps(text, ensure_ascii=False)


def _render(name: str, facts: dict[str, Any]) -> str:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FILES),
        variable_start_string="<<",  # a workflow has {{ }} of its own
        variable_end_string=">>",
        trim_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.filters["scalar"] = _scalar
    return templates.get_template(f"{name}.j2").render(facts)
