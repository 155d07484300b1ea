"""The documents that the `documents` setting names, and what a change did to them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from ragas_action.baseline.paths import path_patterns
from ragas_action.documents.folders import files_under, read_documents, shown
from ragas_action.documents.formats import Document, is_document, read_file, text_of
from ragas_action.errors import ConfigError, DataError
from ragas_action.git.remote import Repository
from ragas_action.project import Project


class Collection:
    """A project's documents, by their paths from the top of its repository."""

    def __init__(self, project: Project) -> None:
        location = project.location
        self.top = (location.repository or location.root).resolve()
        self.notes: list[str] = []
        """Which documents could not be read, and why."""
        try:
            self._patterns = path_patterns(project.config.documents or [], location.root, self.top)
        except ValueError as error:
            what = f"A pattern is not valid, or leads out of the repository: {error}"
            raise ConfigError(what, where="documents", fix="Name folders in it, such as docs/.") from None

    def holds(self, name: str) -> bool:
        return is_document(name) and self._patterns.match_file(name)

    def read(self, without: frozenset[str] = frozenset()) -> list[Document]:
        """The documents on disk. A link is not followed: it may lead to any file of the machine."""
        start = len(str(self.top)) + 1
        files = {path.as_posix()[start:]: path for path in files_under(self.top)}
        wanted = {name: path for name, path in files.items() if name not in without and self.holds(name)}
        return read_documents(
            {n: path for n, path in wanted.items() if not path.is_symlink()}, self.notes.append
        )


@dataclass(frozen=True)
class Changes:
    """The documents whose text a change altered. To rename or re-wrap one alters no text."""

    collection: Collection
    old: Mapping[str, Document] = field(default_factory=dict)
    new: Mapping[str, Document] = field(default_factory=dict)

    @cached_property
    def unchanged(self) -> list[Document]:
        """All the others. They are read only if a row's source is missing from the changed ones."""
        return self.collection.read(without=frozenset(self.new))


def changes_since(base: str, collection: Collection, repository: Repository) -> Changes:
    """Compares the work tree with a commit, whose files are fetched if the clone lacks them."""
    checkout, snapshot = repository.checkout, repository.snapshot(base)
    touched = snapshot.changes(checkout.head.id) if checkout.head else []
    names = sorted(filter(collection.holds, {*touched, *checkout.uncommitted(untracked=True)}))
    before = snapshot.read_all(names)
    old, new = {}, {}
    for name in names:
        path = collection.top / name
        try:
            after = read_file(path) if path.is_file() and not path.is_symlink() else None
            was, now = (None if data is None else text_of(name, data) for data in (before.get(name), after))
        except DataError as error:
            collection.notes.append(f"The change to {shown(name)} was not checked: {error.what}")
            continue
        if was is not None:
            old[shown(name)] = Document(shown(name), was)
        if now is not None:
            new[shown(name)] = Document(shown(name), now)
    return Changes(collection, *_without_equals(old, new))


def _without_equals(*sides: dict[str, Document]) -> list[dict[str, Document]]:
    """Both sides without the documents whose words the other has too, under whatever name."""
    keys = [{name: hash(tuple(one.text.split())) for name, one in side.items()} for side in sides]
    equal = set(keys[0].values()) & set(keys[1].values())
    return [
        {name: one for name, one in side.items() if key[name] not in equal}
        for side, key in zip(sides, keys, strict=True)
    ]
