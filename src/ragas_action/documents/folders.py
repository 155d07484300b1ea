"""Finds the documents on disk, and reads them."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from ragas_action.documents.formats import READERS, Document, is_document, read_file, text_of
from ragas_action.errors import DataError
from ragas_action.text import listing

MAX_FILES = 50_000
MAX_CHARACTERS = 200_000_000
_NOT_DOCUMENTS = ("node_modules", "__pycache__", "site-packages")

Warn = Callable[[str], None]


def files_under(folder: Path) -> Iterator[Path]:
    """The files at any depth, but for hidden ones, installed packages and Word's lock files."""
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in _NOT_DOCUMENTS)
        yield from (Path(parent, name) for name in sorted(files) if not name.startswith((".", "~$")))


def find_documents(paths: Sequence[Path], warn: Warn) -> dict[str, Path]:
    """The documents among these files and folders, by their path from the working folder.

    One that lies elsewhere is named from the folder that was given.
    """
    names: dict[Path, str] = {}
    here = Path.cwd()
    for given in (Path(os.path.normpath(path.absolute())) for path in paths):
        if not given.exists():
            raise DataError("There is no such file or folder.", where=str(given), fix="Check the path.")
        others = set()
        for path in files_under(given) if given.is_dir() else [given]:
            if not is_document(path.name):
                others.add(path.suffix.lower() if given.is_dir() else path.name)
            elif path.is_file():
                name = path.relative_to(here if path.is_relative_to(here) else given.parent)
                names.setdefault(path.resolve(), name.as_posix())
        if others := others - {""}:
            warn(
                f"Only Markdown, text, HTML, PDF and Word files are read, and not {listing(sorted(others))}."
            )
    return {name: path for path, name in names.items()}


def read_documents(files: Mapping[str, Path], warn: Warn) -> list[Document]:
    """A file that cannot be read is left out with a warning, so that it does not stop a whole folder."""
    if len(files) > MAX_FILES:
        raise DataError(f"There are more than {MAX_FILES:,} documents.", fix="Name fewer folders.")
    documents, characters = [], 0
    for name, path in files.items():
        try:
            text = text_of(name, read_file(path))
        except DataError as error:
            warn(f"{shown(name)} is left out: {error.what}")
            continue
        if not text.strip():
            warn(f"{shown(name)} is left out: it holds no text.")
            continue
        documents.append(Document(shown(name), text))
        characters += len(text)
        if characters > MAX_CHARACTERS:
            what = f"The documents are past the limit of {MAX_CHARACTERS:,} characters."
            raise DataError(what, fix="Name fewer files or folders.")
    return documents


def none_found(where: str) -> DataError:
    fix = f"Name files that end in {', '.join(READERS)}, or folders that hold some."
    return DataError("There is no document to read.", where=where, fix=fix)


def shown(name: str) -> str:
    """A file's name as valid text, in any locale."""
    return os.fsencode(name).decode(errors="replace")
