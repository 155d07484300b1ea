"""What a project shows: its golden set, the metrics that fit it, its installer and its default branch."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from ragas_action.config.dataset import DatasetSettings
from ragas_action.dataset import Dataset, load_dataset
from ragas_action.dataset.formats import SUFFIXES
from ragas_action.dataset.table import quoted
from ragas_action.errors import DataError, UserError
from ragas_action.git.command import Git
from ragas_action.metrics.catalog import CONVERSATION, NAMES, QUESTION, SUITES
from ragas_action.rows import ANSWER_FIELDS, Row

_MANIFESTS = ("uv.lock", "requirements.txt", "pyproject.toml", "package.json")
_LIKELY = re.compile(r"golden|eval|test_?set|ground_?truth|dataset|question|(\b|_)qn?a(\b|_)", re.IGNORECASE)
_UNLIKELY = re.compile(r"result|score|baseline|report|output|experiment", re.IGNORECASE)
_SKIPPED = ("node_modules", "venv", "site-packages", "build", "dist")
_DEPTH = 3


def find_dataset(root: Path, settings: DatasetSettings) -> str | None:
    """The one file that is plainly the golden set."""
    likely = [path for path in _data_files(root) if _LIKELY.search(path) and not _UNLIKELY.search(path)]
    found = [path for path in likely if "golden" in Path(path).name.lower()]
    found = found or [
        path for path in likely if _has_questions(root, settings.model_copy(update={"path": path}))
    ]
    if len(found) > 1:
        what = f"Several files could be the golden set: {quoted(found)}."
        raise DataError(what, fix=f"Name one: ragas-action init {found[0]}")
    return found[0] if found else None


def _data_files(root: Path) -> Iterator[str]:
    for folder, inner, files in os.walk(root):
        relative = Path(folder).relative_to(root)
        inner[:] = sorted(
            n for n in inner if len(relative.parts) < _DEPTH and n[0] != "." and n not in _SKIPPED
        )
        yield from ((relative / name).as_posix() for name in sorted(files) if name.lower().endswith(SUFFIXES))


def _has_questions(root: Path, settings: DatasetSettings) -> bool:
    with suppress(DataError):
        return "user_input" in load_dataset(settings, root, has_target=False).columns
    return False


def find_manifest(root: Path, top: Path) -> Path | None:
    """The nearest file that lists the application's packages."""
    folders = [folder for folder in (root, *root.parents) if folder.is_relative_to(top)]
    return next(
        (folder / name for folder in folders for name in _MANIFESTS if (folder / name).is_file()), None
    )


def default_branch(top: Path, env: Mapping[str, str]) -> str:
    """origin's, where the clone knows it; else a branch with a usual name, or the current one."""
    git = Git.at(top, env)
    for question in (
        ("symbolic-ref", "--short", "refs/remotes/origin/HEAD"),
        ("branch", "--list", "--format=%(refname:short)", "main", "master"),
        ("branch", "--show-current"),
    ):
        with suppress(UserError):
            if names := git.words(*question):
                return names[0].removeprefix("origin/")
    return "main"


_FOR_RAG = (*SUITES["ragas_rag_default"], "id_based_context_recall")
_LAST_RESORTS = (
    "agent_goal_accuracy_without_reference",
    "nv_context_relevance",
    "nv_response_groundedness",
    "non_llm_context_recall",
)


def has_answers(dataset: Dataset) -> bool:
    """Blank answer columns are placeholders for a run to fill."""
    return any(_fields(row) & {*ANSWER_FIELDS, CONVERSATION} for row in dataset.rows)


def fitting_metrics(dataset: Dataset) -> list[str]:
    """For the dataset's own answers, or else for those that a target will give."""
    fields = set().union(*map(_fields, dataset.rows))
    if not has_answers(dataset):
        is_agent = "reference_tool_calls" in fields or QUESTION not in fields
        fields |= {CONVERSATION} if is_agent else {"response", "retrieved_contexts"}

    def fit(*names: str) -> list[str]:
        return [name for name in names if fields.issuperset(NAMES[name].needs)]

    metrics = fit(*_FOR_RAG)
    if "faithfulness" not in metrics:
        metrics += fit("factual_correctness")
    if not metrics:
        metrics = fit("agent_goal_accuracy")
    metrics += fit("tool_call_accuracy", "topic_adherence", "instance_specific_rubrics")
    return metrics or fit(*_LAST_RESORTS)


def _fields(row: Row) -> set[str]:
    """The fields that have a value, as the catalogue names them."""
    fields = {name for name, value in row if value}
    if isinstance(row.user_input, list):
        fields.remove(QUESTION)
        if any(message.type == "ai" for message in row.user_input):
            fields.add(CONVERSATION)
    return fields | {CONVERSATION} if row.messages or row.tool_calls else fields
