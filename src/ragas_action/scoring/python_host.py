"""Calls the metric functions of one module, and finds the files and packages that they depend on.

This runs in the user's interpreter, so it keeps to the standard library of Python 3.8.
"""

from __future__ import annotations

import ast
import importlib.util
import inspect
import os
import re
import site
import sys
import sysconfig
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import Any

LIKE_A_PATH = re.compile(r"[\w*.][\w*./ -]*")
INSTALLED = tuple(
    os.path.realpath(folder) + os.sep
    for folder in (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
)


def serve(main: Callable[..., None], load: Callable[[str], Any], repository: str, names: list[str]) -> None:
    """Run the target's shim, whose `main` and `load` these are, for the functions of these names."""
    watch = Watch(repository)
    functions: dict[str, Any] = {}
    known: set[Path] = set()
    packages: list[str] = []

    def load_all(first: str) -> Any:
        for name in names:
            functions[name] = load(name)
            try:
                inspect.signature(functions[name]).bind({})
            except TypeError:
                raise TypeError(f"{name} must be a function that takes one argument, the row.") from None
        files, found = watch.dependencies()
        known.update(files)
        packages.extend(found)
        return functions[first]

    def call(first: object, signature: object, request: dict[str, Any]) -> Any:
        if request:
            return functions[request["function"]](request["row"])
        awaited = [name for name in names if inspect.iscoroutinefunction(functions[name])]
        return {"files": sorted(map(str, known)), "packages": packages, "awaited": awaited}

    def convert(value: Any) -> Any:
        return {"returned": value, "unforeseen": sorted(map(str, watch.files - known))}

    main(load_all, call, convert)


def real(path: str | Path) -> Path:
    return Path(os.path.realpath(path))


def is_installed(path: str | Path) -> bool:
    return os.path.realpath(path).startswith(INSTALLED) or "site-packages" in Path(path).parts


class Watch:
    """From its creation on, notes each module of the user's that is imported and each file that is read."""

    def __init__(self, repository: str) -> None:
        self.files: set[Path] = set()
        self._repository = real(repository)
        self._imported_before = set(sys.modules)
        cached_code = SourceFileLoader.get_code

        def fresh_code(loader: SourceFileLoader, name: str) -> Any:
            """Python's cached bytecode misses an edit that keeps the file's size and second."""
            if is_installed(loader.path):
                return cached_code(loader, name)
            self.files.add(real(loader.path))
            return compile(loader.get_data(loader.path), loader.path, "exec", dont_inherit=True)

        SourceFileLoader.get_code = fresh_code  # type: ignore[assignment, method-assign]
        sys.addaudithook(self._note_reading)

    def dependencies(self) -> tuple[set[Path], list[str]]:
        """The files seen so far with all that their code names, and the packages with their versions."""
        files, waiting = set(), list(self.files)
        packages = {name.partition(".")[0] for name in set(sys.modules) - self._imported_before}
        while waiting:
            path = waiting.pop()
            if path in files:
                continue
            files.add(path)
            if path.suffix == ".py":
                with suppress(OSError, SyntaxError, ValueError):  # what is missed here is noted when used
                    tree = ast.parse(path.read_bytes())
                    waiting += map(real, imported_files(tree, path, packages))
                    waiting += filter(
                        self._is_data, map(real, filter(os.path.isfile, named_files(tree, path)))
                    )
        return files, versions(packages)

    def _note_reading(self, event: str, details: tuple[Any, ...]) -> None:
        if (
            event == "open"
            and not isinstance(details[0], int)
            and not details[2] & (os.O_WRONLY | os.O_CREAT)
        ):
            path = real(os.fsdecode(details[0]))
            if self._is_data(path):
                self.files.add(path)

    def _is_data(self, path: Path) -> bool:
        if self._repository not in path.parents or path.suffix in (".pyc", ".log") or is_installed(path):
            return False
        parts = path.relative_to(self._repository).parts
        return not {".git", ".ragas", ".env"}.intersection(parts) and os.path.isfile(path)  # noqa: PTH113


def imported_files(tree: ast.AST, path: Path, packages: set[str]) -> Iterator[Path]:
    """The user's files that any import could load, in a function or not. Others are added to `packages`."""
    for level, name in imports(tree):
        top, *rest = name.split(".")
        if level:
            folders, rest = list(path.parents)[level - 1 : level], [top, *rest]
        else:
            folders = []
            with suppress(ImportError, ValueError):
                spec = importlib.util.find_spec(top)
                folders = [Path(folder) for folder in (spec and spec.submodule_search_locations) or ()]
                if spec and spec.has_location and spec.origin and not is_installed(spec.origin):
                    yield Path(spec.origin)
            packages.add(top)
        for part in filter(None, rest):
            folders = [folder for folder in folders if not is_installed(folder)]
            for pattern in (f"{part}.py", f"{part}/__init__.py"):
                yield from (found for folder in folders for found in folder.glob(pattern))
            folders = [found for folder in folders for found in folder.glob(part) if found.is_dir()]


def imports(tree: ast.AST) -> Iterator[tuple[int, str]]:
    """Each import's number of leading dots, and its dotted name, in which `*` stands for any text."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((0, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            names = [alias.name.strip("*") for alias in node.names]
            yield from ((node.level, f"{node.module or ''}.{name}") for name in names)
        elif isinstance(node, ast.Call) and called(node) in ("import_module", "__import__") and node.args:
            name = as_pattern(node.args[0])
            yield len(name) - len(name.lstrip(".")), name.lstrip(".")


def named_files(tree: ast.AST, path: Path) -> Iterator[Path]:
    """Files that a string in the code names: near the module or the config, or in a folder that is named."""
    written = written_strings(tree)
    patterns = {as_pattern(node) for node in ast.walk(tree)}
    patterns = {text for text in patterns if LIKE_A_PATH.fullmatch(text) and len(text.encode()) < 200}
    nearby = {Path.cwd(), path.parent, path.parent.parent}
    named: set[Path] = set()
    for _ in range(2):
        candidates = [folder / pattern for folder in nearby | named for pattern in patterns]
        named |= set(map(real, filter(os.path.isdir, candidates)))
    for pattern in patterns - written:
        if "*" not in pattern:
            yield from (folder / pattern for folder in nearby | named)
        elif re.search(r"\.\w+$", pattern):
            # A bare *.json would take in every result and baseline beside the config.
            folders = named - nearby if pattern.startswith("*") else nearby | named
            yield from (found for folder in folders for found in folder.glob(pattern))


def written_strings(tree: ast.AST) -> set[str]:
    """The strings that name what the code writes, directly or through a variable. Those files are output."""
    inside: list[ast.AST] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Call):
            given = [*node.args, *(keyword.value for keyword in node.keywords)]
            if called(node) in ("write_text", "write_bytes", "touch"):
                inside += ast.walk(node.func)
            elif called(node) == "open" and any(re.fullmatch(r"[wax][bt+]*", as_pattern(a)) for a in given):
                inside += ast.walk(node)
    variables = {node.id for node in inside if isinstance(node, ast.Name)}
    for node in ast.walk(tree):
        if isinstance(node, (ast.Assign, ast.AnnAssign)):
            stored = [name for name in ast.walk(node) if isinstance(getattr(name, "ctx", None), ast.Store)]
            if any(getattr(name, "id", None) in variables for name in stored):
                inside += ast.walk(node)
    return set(map(as_pattern, inside))


def as_pattern(node: ast.AST) -> str:
    """A string's text, with `*` for each field of an f-string. Empty for any other node."""
    if isinstance(node, ast.JoinedStr):
        return re.sub(r"\*+", "*", "".join(as_pattern(part) or "*" for part in node.values))
    is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
    return re.sub(r"\*+", "*", node.value) if is_text else ""  # type: ignore[attr-defined]


def called(call: ast.Call) -> str:
    return getattr(call.func, "attr", None) or getattr(call.func, "id", "")


def versions(modules: set[str]) -> list[str]:
    """Such as "numpy-2.1.0", for each installed package that holds one of these top-level modules."""
    modules = modules - set(getattr(sys, "stdlib_module_names", ())) - {"__pycache__", ""}
    found = set()
    for folder in filter(is_installed, sys.path):
        for record in Path(folder).glob("*.dist-info/RECORD"):
            if modules.intersection(re.findall(r"(?m)^\w+(?=[/.])", record.read_text("utf-8", "replace"))):
                found.add(record.parent.stem)
    return sorted(found)
