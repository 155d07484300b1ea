"""What a project shows: its golden set, its documents, its installer and its default branch."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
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
_BUILT = {"venv", "build", "dist"}
_DEPTH = 3
_DOCUMENT_FOLDERS = ("docs/", "documents/", "doc/", "knowledge/", "corpus/", "content/", "data/")


def find_dataset(root: Path, settings: DatasetSettings) -> str | None:
    """The one file that is plainly the golden set."""
    data = [
        name for name in _own_files(root) if name.lower().endswith(SUFFIXES) and name.count("/") <= _DEPTH
    ]
    likely = [name for name in data if _LIKELY.search(name) and not _UNLIKELY.search(name)]
    found = [name for name in likely if "golden" in Path(name).name.lower()]
    if not found:
        found = [name for name in likely if _has_questions(root, settings.model_copy(update={"path": name}))]
    if len(found) > 1:
        what = f"Several files could be the golden set: {quoted(found)}."
        raise DataError(what, fix=f"Name one: ragas-action init {found[0]}")
    return found[0] if found else None


def _own_files(root: Path) -> list[str]:
    """The files below `root`, by their path from it, but for those that were installed or built."""
    paths = (path.relative_to(root) for path in files_under(root))
    return [path.as_posix() for path in paths if _BUILT.isdisjoint(path.parts)]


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
    documents = [name for name in _own_files(root) if is_document(name)]
    sources = [source.terms for row in rows if row.reference_contexts for source in sources_of(row, None)]
    if sources:
        # PDF files are slow to read, and a repository may hold any number.
        texts = {name: root / name for name in documents if not name.endswith(".pdf")}
        with suppress(DataError):
            matches = find(sources, read_documents(texts, warn=lambda _: None)).values()
            if places := {_first_part(match.page.name) for match in matches if match.share == 1}:
                return sorted(places)
    places = set(map(_first_part, documents))
    return [folder for folder in _DOCUMENT_FOLDERS if folder in places][:1]


def _first_part(path: str) -> str:
    """Such as `docs/` of `docs/guide/start.md`. A file at the top is given whole."""
    first, slash, _ = path.partition("/")
    return first + slash
