"""Finds documents, and reads Markdown, text, HTML and PDF files as text."""

import logging
import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from html.parser import HTMLParser
from pathlib import Path

from ragas_action.errors import DataError
from ragas_action.text import listing

MAX_FILES = 20_000
MAX_FILE_BYTES = 100_000_000
MAX_CHARACTERS = 200_000_000
_NOT_DOCUMENTS = ("node_modules", "__pycache__", "site-packages")
_FRONT_MATTER = re.compile(r"\A---\n(?=[\w-]+:).*?\n---\n", re.DOTALL)
_HIDDEN_TAGS = {"script", "style", "template", "noscript", "svg", "nav", "footer", "title"}
_BLOCK_TAGS = re.compile(
    r"p|div|h[1-6]|[uod]l|table|pre|blockquote|section|article|main|header|aside|hr|details"
)
_LINE_TAGS = ("br", "li", "tr", "dt", "dd", "summary", "caption")


@dataclass(frozen=True)
class Document:
    name: str
    """Its path from the working folder, or from the folder that was named if it lies elsewhere."""
    text: str


def read_documents(paths: Sequence[Path], warn: Callable[[str], None]) -> list[Document]:
    """A file that cannot be read is left out with a warning, so that it does not stop a whole folder."""
    documents, characters = [], 0
    for path, name in _find(paths, warn).items():
        try:
            documents.append(Document(name, _read(path)))
        except DataError as error:
            warn(f"{name} is left out: {error.what}")
        else:
            if (characters := characters + len(documents[-1].text)) > MAX_CHARACTERS:
                what = f"The documents are past the limit of {MAX_CHARACTERS:,} characters."
                raise DataError(what, fix="Name fewer files or folders.")
    if not documents:
        fix = f"Name files that end in {', '.join(_READERS)}, or folders that hold some."
        raise DataError("There is no document to read.", where=", ".join(map(str, paths[:3])), fix=fix)
    return documents


def _find(paths: Sequence[Path], warn: Callable[[str], None]) -> dict[Path, str]:
    found: dict[Path, str] = {}
    here = Path.cwd()
    for given in (Path(os.path.normpath(path.absolute())) for path in paths):
        if not given.exists():
            raise DataError("There is no such file or folder.", where=str(given), fix="Check the path.")
        others = set()
        for path in _files_under(given) if given.is_dir() else [given]:
            if path.suffix.lower() not in _READERS:
                others.add(path.suffix.lower() if given.is_dir() else path.name)
            elif path.is_file():
                name = path.relative_to(here if path.is_relative_to(here) else given.parent).as_posix()
                found.setdefault(path.resolve(), os.fsencode(name).decode(errors="replace"))
            if len(found) > MAX_FILES:
                raise DataError(f"There are more than {MAX_FILES:,} documents.", fix="Name fewer folders.")
        if others := others - {""}:
            warn(f"Only Markdown, text, HTML and PDF files are read, and not {listing(sorted(others))}.")
    return found


def _files_under(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in _NOT_DOCUMENTS)
        yield from (Path(parent, name) for name in sorted(files) if name[0] != ".")


def _read(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise DataError(f"it is past the limit of {MAX_FILE_BYTES // 10**6} MB. Split it.")
        text = _READERS.get(path.suffix.lower(), _plain)(path)
    except OSError as error:
        raise DataError(f"it cannot be read: {error.strerror}.") from None
    except UnicodeError:
        raise DataError("it is not UTF-8 text. Save it as UTF-8.") from None
    if not text.strip():
        raise DataError("it holds no text." + " A scan needs OCR first." * (path.suffix.lower() == ".pdf"))
    return text


def _plain(path: Path) -> str:
    if "\0" in (text := path.read_text("utf-8-sig")):
        raise UnicodeError
    return text


def _markdown(path: Path) -> str:
    return _FRONT_MATTER.sub("", _plain(path))


def _html(path: Path) -> str:
    page = _VisibleText()
    page.feed(_plain(path))
    page.close()
    return re.sub(
        r"\n{3,}", "\n\n", "\n".join(" ".join(line.split()) for line in "".join(page.parts).split("\n"))
    )


def _pdf(path: Path) -> str:
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # it warns of each oddity that it has coped with
    try:
        text = "\n\n".join(page.extract_text() for page in pypdf.PdfReader(path).pages)
    except (pypdf.errors.FileNotDecryptedError, pypdf.errors.DependencyError):
        raise DataError("it is encrypted. Save a copy without protection.") from None
    except Exception:  # a damaged file raises many of Python's own classes
        raise DataError("it is damaged, or is no PDF.") from None
    return text.encode(errors="ignore").decode().replace("\0", "")


class _VisibleText(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._hidden: list[str] = []

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag in _HIDDEN_TAGS:
            self._hidden.append(tag)
        elif tag in ("td", "th"):
            self.parts.append(" ")
        elif tag in _LINE_TAGS or _BLOCK_TAGS.fullmatch(tag):
            self.parts.append("\n" if tag in _LINE_TAGS else "\n\n")

    def handle_endtag(self, tag: str) -> None:
        if tag in _HIDDEN_TAGS and tag in self._hidden:
            while self._hidden.pop() != tag:
                pass
        elif _BLOCK_TAGS.fullmatch(tag):
            self.parts.append("\n\n")

    def handle_data(self, data: str) -> None:
        if not self._hidden:
            self.parts.append(data.replace("\n", " "))


_READERS = {
    **dict.fromkeys((".md", ".markdown", ".mdx"), _markdown),
    **dict.fromkeys((".txt", ".rst"), _plain),
    **dict.fromkeys((".html", ".htm"), _html),
    ".pdf": _pdf,
}
