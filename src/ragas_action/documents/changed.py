"""The documents that the `documents` setting names, and what a change did to them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ragas_action.baseline.paths import path_patterns
from ragas_action.documents.folders import Warn, files_under, read_documents, shown
from ragas_action.documents.formats import Document, is_document, read_file, text_of
from ragas_action.errors import ConfigError, DataError
from ragas_action.git.checkout import Checkout
from ragas_action.git.remote import Repository
from ragas_action.project import Project


class Collection:
    """A project's documents, by their paths from the top of its repository."""

    def __init__(self, project: Project, env: Mapping[str, str]) -> None:
        location = project.location
        self.top = (location.repository or location.root).resolve()
        self._checkout = location.repository and Checkout(location.repository, env)
        try:
            self._patterns = path_patterns(project.config.documents or [], location.root, self.top)
        except ValueError as error:
            what = f"A pattern is not valid, or leads out of the repository: {error}"
            raise ConfigError(what, where="documents", fix="Name folders in it, such as docs/.") from None

    def holds(self, name: str) -> bool:
        return is_document(name) and self._patterns.match_file(name)

    def in_git(self) -> list[str]:
        """The documents that git tracks or would. An ignored copy, such as a built site, is none."""
        if not self._checkout:
            return []
        listed = self._checkout.git.records("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        return list(filter(self.holds, listed))

    def on_disk(self) -> list[str]:
        names = (path.relative_to(self.top).as_posix() for path in files_under(self.top))
        return list(filter(self.holds, names))

    def read(self, names: Iterable[str], warn: Warn) -> list[Document]:
        paths = {name: self.top / name for name in names}
        return read_documents({name: path for name, path in paths.items() if _is_file(path)}, warn)


def _is_file(path: Path) -> bool:
    """A link is not followed: it may lead to any file of the machine."""
    return path.is_file() and not path.is_symlink()


@dataclass(frozen=True)
class Changes:
    """The documents whose text a change altered. To rename or re-wrap one alters no text."""

    collection: Collection
    old: Mapping[str, Document]
    new: Mapping[str, Document]

    @cached_property
    def unchanged(self) -> list[Document]:
        """All the others. They are read only if a row's source is missing from the changed ones."""
        names = (name for name in self.collection.in_git() if name not in self.new)
        return self.collection.read(names, lambda _: None)


def changes_since(base: str, collection: Collection, repository: Repository, warn: Warn) -> Changes:
    """Compares the work tree with a commit, whose files are fetched if the clone lacks them."""
    checkout, snapshot = repository.checkout, repository.snapshot(base)
    touched = snapshot.changes(checkout.head.id) if checkout.head else []
    names = sorted(filter(collection.holds, {*touched, *checkout.uncommitted(untracked=True)}))
    before = snapshot.read_all(names)
    old, new = {}, {}
    for name in names:
        path = collection.top / name
        try:
            after = read_file(path) if _is_file(path) else None
            was, now = (None if data is None else text_of(name, data) for data in (before.get(name), after))
        except DataError as error:
            warn(f"The change to {shown(name)} was not checked: {error.what}")
            continue
        if was is not None:
            old[shown(name)] = Document(shown(name), was)
        if now is not None:
            new[shown(name)] = Document(shown(name), now)
    old_words, new_words = _word_hashes(old), _word_hashes(new)
    equal = set(old_words.values()) & set(new_words.values())
    return Changes(
        collection,
        old={name: old[name] for name in old if old_words[name] not in equal},
        new={name: new[name] for name in new if new_words[name] not in equal},
    )


def _word_hashes(documents: Mapping[str, Document]) -> dict[str, int]:
    """Two documents with the same words have the same hash, however they are named or wrapped."""
    return {name: hash(tuple(document.text.split())) for name, document in documents.items()}
