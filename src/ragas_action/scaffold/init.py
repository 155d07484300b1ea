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

from ragas_action.config.dataset import DatasetSettings
from ragas_action.dataset import Dataset, load_dataset
from ragas_action.dataset.column_names import FIELDS, meaning
from ragas_action.dataset.table import quoted
from ragas_action.errors import ConfigError, DataError
from ragas_action.metrics.catalog import NAMES
from ragas_action.project import Location
from ragas_action.scaffold.detect import (
    default_branch,
    find_dataset,
    find_manifest,
    fitting_metrics,
    has_answers,
)

STARTER = "evals/golden.jsonl"
_FILES = Path(__file__).with_name("files")


@dataclass(frozen=True)
class Scaffold:
    files: dict[Path, str]
    dataset: Dataset
    advice: list[str]
    """What is left for the user to do, in order."""


def plan_scaffold(
    location: Location, settings: DatasetSettings, env: Mapping[str, str], *, search: bool
) -> Scaffold:
    """With `search`, the settings' path is replaced by that of a golden set found here, or of a starter."""
    root, top = location.root, location.repository or location.root
    files: dict[Path, str] = {}
    advice: list[str] = []
    path = find_dataset(root, settings) if search else _portable(settings.path, root, top, advice)
    settings = settings.model_copy(update={"path": path or STARTER})
    if path is None:
        files[root / STARTER] = (_FILES / "golden.jsonl").read_text("utf-8")
        advice.append(f"Replace the sample rows of {STARTER} with questions of your own.")
    dataset = load_dataset(settings, root, has_target=False) if path else _starter()
    manifest = find_manifest(root, top)
    facts = _facts(dataset, settings, manifest, root, top)
    files[location.path] = _render("ragas.yml", facts)
    if facts["has_answers"]:
        advice.append("Set `target` in ragas.yml, so that a pull request's own code gives the answers.")
    else:
        stub = root / facts["stub"]
        files |= {} if stub.exists() else {stub: _render(stub.name, facts)}
        advice.append(f"Make {stub.name} call your application: the dataset holds no answers.")
    suffix = "".join(f"-{part}" for part in root.relative_to(top).parts)
    facts |= {"branch": default_branch(top, env), "config": location.name, "suffix": suffix}
    files[top / ".github" / "workflows" / f"ragas{suffix}.yml"] = _render("workflow.yml", facts)
    if facts["judge"]:
        advice.append("Set OPENAI_API_KEY here and as a secret of the repository, or name another judge.")
    advice.append("Try `ragas-action check`, which calls no judge, then `ragas-action run`.")
    advice.append(f"Commit the files. The next push to {facts['branch']} records the first baseline.")
    return Scaffold(files, dataset, advice)


def write_scaffold(scaffold: Scaffold, *, force: bool) -> None:
    if not force and (taken := [os.path.relpath(path) for path in scaffold.files if os.path.lexists(path)]):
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


def _facts(
    dataset: Dataset, settings: DatasetSettings, manifest: Path | None, root: Path, top: Path
) -> dict[str, Any]:
    metrics = fitting_metrics(dataset)
    if not metrics:
        what = f"No metric can be computed from the fields {quoted(dataset.columns)}."
        raise DataError(
            what, where=dataset.source, fix="Name the other columns, like --columns reference=COLUMN."
        )
    folder = manifest.parent if manifest else root
    return {
        "dataset": _dataset_section(dataset, settings),
        "metrics": metrics,
        "judge": any(NAMES[name].judge for name in metrics),
        "has_answers": has_answers(dataset),
        "is_agent": any("conversation" in NAMES[name].needs for name in metrics),
        "manifest": manifest and manifest.name,
        "folder": folder.relative_to(top).as_posix(),
        "interpreter": os.path.relpath(folder / ".venv/bin/python", root),
        "stub": "ragas-target.mjs" if manifest and manifest.name == "package.json" else "ragas_target.py",
    }


def _dataset_section(dataset: Dataset, settings: DatasetSettings) -> str:
    """`answer` and `context` are spelled out, so that adding a target does not change what they mean."""
    section = settings.model_dump(exclude_defaults=True)
    mapped = {side for pair in settings.columns.items() for side in pair}
    for field, column in dataset.columns.items():
        in_doubt = meaning(column) not in (*FIELDS, None) and any(
            f"'{column}'" in note for note in dataset.notes
        )
        if in_doubt and column not in mapped:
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
