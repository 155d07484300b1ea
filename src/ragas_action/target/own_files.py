"""The files of the repository that a target consists of, found by reading them. Nothing is run."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from ragas_action.project import Location, Project

_MAX_BYTES = 2 << 20
"""A larger file is data, and is not searched for imports."""
_WORD = re.compile(r"""(?<=")[^"\n]+(?=")|(?<=')[^'\n]+(?=')|[^\s"'=;&|<>()]+""")
"""A word of a shell command, with or without quotes."""
_MODULE_OPTION = re.compile(r"\s-m\s*([\w.]+)")
_CHANGE_OF_FOLDER = re.compile(r"\bcd\s+([^\s;&|]+)")
_PACKAGE_SCRIPT = re.compile(r"\b(?:npm|pnpm|yarn|bun)\b")
_SCRIPT_IMPORT = re.compile(r"""\b(?:from|import|require)\s*\(?\s*["'](\.[^"'\n]*)["']""")
_PYTHON_IMPORT = re.compile(
    r"(?:^|[:;])[ \t]*+(?:from\b\s*+(\.*+)\s*+([\w.]*)\s*+)?\bimport\b\s*+(\([^()]*\)|[^;\n]*)", re.MULTILINE
)
"""An import statement: the dots and the package after `from`, and the names after `import`."""
_SCRIPT_SUFFIXES = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")
_INSTALLED = {"node_modules", "site-packages", ".venv"}


def own_files(project: Project) -> list[Path]:
    """The target's module, or the files that its command names, and all that those import. Absolute."""
    target, location = project.config.target, project.location
    if target and target.python:
        return files_of_function(target.python, location)
    if target and target.command:
        return _with_imports(list(_named_in(target.command, location.root, _folders(location))), location)
    return _with_imports([location.root / target.file] if target and target.file else [], location)


def files_of_function(name: str, location: Location) -> list[Path]:
    """The module of `module:function` or `file.py:function`, and all that it imports."""
    module = name.rpartition(":")[0]
    files = [location.root / module] if module.endswith(".py") else _module_files(module, _folders(location))
    return _with_imports(list(files), location)


def _folders(location: Location) -> list[Path]:
    """Where an import is looked for."""
    top = location.repository or location.root
    return [location.root, location.root / "src", top, top / "src"]


def _with_imports(unread: list[Path], location: Location) -> list[Path]:
    root, top = location.root, location.repository or location.root
    folders = [*_folders(location), *(path.parent for path in unread)]
    found: set[Path] = set()
    while unread:
        path = Path(os.path.normpath(unread.pop()))
        is_own = path.is_relative_to(top) and not _INSTALLED.intersection(path.relative_to(top).parts)
        if is_own and path not in found and os.path.isfile(path):  # noqa: PTH113  (a word may be no path)
            found.add(path)
            unread += [path.resolve(), *_used_by(path, root, folders)]
    return sorted(found)


def source_of(path: Path) -> str:
    """The text of a file, or nothing if it is too large to be code."""
    with suppress(OSError):
        if path.stat().st_size <= _MAX_BYTES:
            return path.read_text(encoding="utf-8-sig", errors="replace")
    return ""


def _used_by(path: Path, root: Path, folders: Sequence[Path]) -> Iterator[Path]:
    """The paths that a Python, JavaScript, TypeScript or shell file may use. Most do not exist."""
    source = source_of(path)
    interpreter = source.partition("\n")[0] if source.startswith("#!") else ""
    if path.suffix == ".py" or "python" in interpreter:
        yield from _python_imports(source, path, folders)
    elif path.suffix in _SCRIPT_SUFFIXES or "node" in interpreter:
        for name in _SCRIPT_IMPORT.findall(source):
            # TypeScript imports x.ts under the name x.js.
            for stem in (name, f"{name}/index", name.removesuffix(".js")):
                yield from (path.parent / f"{stem}{suffix}" for suffix in ("", *_SCRIPT_SUFFIXES))
    elif path.suffix == ".sh" or "sh" in interpreter:
        yield from _named_in(source, root, [path.parent, *folders])
        yield from _named_in(source, path.parent, [])


def _named_in(command: str, folder: Path, folders: Sequence[Path]) -> Iterator[Path]:
    """The paths that a shell command may name: as a word, after `-m`, or through a package.json script."""
    words = _WORD.findall(command)
    for start in [folder, *(folder / name for name in _CHANGE_OF_FOLDER.findall(command))]:
        yield from (start / word for word in words)
        for module in _MODULE_OPTION.findall(command):
            yield from _module_files(f"{module}.__main__", [start, *folders])
        if _PACKAGE_SCRIPT.search(command):
            yield start / "package.json"
            yield from _named_in_scripts(start, words)


def _named_in_scripts(folder: Path, words: Sequence[str]) -> Iterator[Path]:
    """The paths in those scripts of the folder's package.json whose names are among `words`."""
    with suppress(ValueError, LookupError, TypeError):
        scripts = json.loads(source_of(folder / "package.json"))["scripts"]
        for name in set(words).intersection(scripts):
            yield from (folder / word for word in _WORD.findall(scripts[name]))


def _python_imports(source: str, path: Path, folders: Sequence[Path]) -> Iterator[Path]:
    """Where the modules that a Python file imports may lie. It is not parsed, as its Python may be newer."""
    code = re.sub(r"#.*", "", source).replace("\\\n", " ")
    for dots, package, names in _PYTHON_IMPORT.findall(code):
        # The slice is empty if the dots of a relative import lead past the root.
        starts = path.parents[len(dots) - 1 : len(dots)] if dots else [path.parent, *folders]
        for name in re.findall(r"(?:^|[,(])\s*([\w.*]+)", names):
            yield from _module_files(f"{package}.{name}", starts)


def _module_files(module: str, folders: Sequence[Path]) -> Iterator[Path]:
    """Where a module and each package above it may lie."""
    for folder in dict.fromkeys(folders):
        if module.startswith("."):
            yield folder / "__init__.py"
        for part in filter(None, module.split(".")):
            yield folder / f"{part}.py"
            folder = folder / part
            if not folder.is_dir():
                break
            yield folder / "__init__.py"
