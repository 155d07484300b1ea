"""What a project shows: its golden set, its documents, its installer and its default branch."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from ragas_action.config.settings import DatasetSettings
from ragas_action.dataset import load_dataset
from ragas_action.dataset.formats import SUFFIXES
from ragas_action.dataset.table import quoted
from ragas_action.documents.folders import files_under, read_documents
from ragas_action.documents.formats import is_document
from ragas_action.documents.search import find
from ragas_action.documents.sources import sources_of
from ragas_action.errors import DataError, UserError
from ragas_action.git.command import Git
from ragas_action.rows import Row

_MANIFESTS = ("uv.lock", "requirements.txt", "pyproject.toml", "package.json")
_LIKELY = re.compile(r"golden|eval|test_?set|ground_?truth|dataset|question|(\b|_)qn?a(\b|_)", re.IGNORECASE)
_UNLIKELY = re.compile(r"result|score|baseline|report|output|experiment", re.IGNORECASE)
_SKIPPED = ("node_modules", "venv", "site-packages", "build", "dist")
_DEPTH = 3
_DOCUMENT_FOLDERS = ("docs", "documents", "doc", "knowledge", "corpus", "content", "data")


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


def find_documents(root: Path, rows: Sequence[Row] = ()) -> list[str]:
    """The folders and files whose text the rows quote, or else a folder of documents with a usual name."""
    sources = [source.terms for row in rows if row.reference_contexts for source in sources_of(row, None)]
    if sources:
        # PDF files are slow to read, and a repository may hold any number.
        files = (path for path in files_under(root) if is_document(path.name) and path.suffix != ".pdf")
        named = {path.relative_to(root).as_posix(): path for path in files}
        with suppress(DataError):
            own = {name: path for name, path in named.items() if name.partition("/")[0] not in _SKIPPED}
            documents = read_documents(own, lambda _: None)
            quoted_from = {match.page.name for match in find(sources, documents).values() if match.share == 1}
            if places := {"".join(name.partition("/")[:2]) for name in quoted_from}:
                return sorted(places)
    usual = (name for name in _DOCUMENT_FOLDERS if any(is_document(p.name) for p in files_under(root / name)))
    return [f"{name}/" for name in islice(usual, 1)]
