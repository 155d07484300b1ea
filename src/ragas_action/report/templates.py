"""The shipped templates and a user's own, run in Jinja's sandbox."""

import os
from collections.abc import Iterator
from functools import cache
from importlib.util import cache_from_source
from pathlib import Path
from typing import Any, get_args

from jinja2 import (
    FileSystemBytecodeCache,
    FileSystemLoader,
    StrictUndefined,
    Template,
    TemplateSyntaxError,
    meta,
    nodes,
    select_autoescape,
)
from jinja2.runtime import LoopContext
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.utils import Cycler

from ragas_action.errors import ConfigError, suggest
from ragas_action.report.view import View
from ragas_action.version import VERSION

COMMENT = "comment.md.j2"
_PACKAGE = Path(__file__).parent.parent
# The wheel has them inside the package; a checkout has them at its top.
TEMPLATES = _PACKAGE / "templates" if (_PACKAGE / "templates").is_dir() else _PACKAGE.parents[1] / "templates"


@cache
def environment() -> ImmutableSandboxedEnvironment:
    return ImmutableSandboxedEnvironment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=select_autoescape(["html.j2", "svg.j2"], default_for_string=False),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        bytecode_cache=_bytecode_cache(),
    )


def _bytecode_cache() -> FileSystemBytecodeCache | None:
    """Compiling takes longer than all the rendering, so it is kept where Python keeps this package's own."""
    folder = Path(cache_from_source(__file__)).parent
    return FileSystemBytecodeCache(str(folder), f"%s.{VERSION}.jinja") if os.access(folder, os.W_OK) else None


_LOADS = (nodes.Extends, nodes.Include, nodes.Import, nodes.FromImport)


def load_override(path: Path) -> Template:
    return environment().from_string(_read(path))


def check_template(path: Path) -> None:
    """Refuse an override that cannot work, whatever the result: bad syntax, or a name that does not exist."""
    env, source = environment(), _read(path)
    try:
        env.compile(source)
    except TemplateSyntaxError as error:
        what, fix = f"The template is not valid Jinja: {error.message}", "Correct that line."
        raise ConfigError(what, where=f"{path}:{error.lineno}", fix=fix) from None
    for kind, used, known in _lookups(env.parse(source)):
        for word, line in used:
            if word not in known:
                fix = suggest(word, sorted(known))
                raise ConfigError(f"There is no {kind} '{word}'.", where=f"{path}:{line}", fix=fix)


def _lookups(tree: nodes.Template) -> Iterator[tuple[str, list[tuple[str, int]], set[str]]]:
    """For each kind of name: those that the template uses, with their lines, and those that exist."""
    loads = [node.template for node in tree.find_all(_LOADS) if isinstance(node, _LOADS)]
    yield "template", [(n.value, n.lineno) for n in loads if isinstance(n, nodes.Const)], {COMMENT}

    own = _own_names(tree) | {block.name for block in tree.find_all(nodes.Block)}
    if tree.find(nodes.Extends):
        shipped = environment().parse(_read(TEMPLATES / COMMENT))
        blocks = {block.name for block in shipped.find_all(nodes.Block)}
        yield "block", [(n.name, n.lineno) for n in tree.body if isinstance(n, nodes.Block)], blocks
        own |= blocks | {macro.name for macro in shipped.find_all(nodes.Macro)} | {"super"}

    free = meta.find_undeclared_variables(tree) - own
    yield (
        "value",
        [(n.name, n.lineno) for n in tree.find_all(nodes.Name) if n.name in free],
        set(View._fields),
    )

    own |= {name for kind in (str, list, dict, LoopContext, Cycler) for name in dir(kind) if name[0] != "_"}
    yield (
        "field",
        [(n.attr, n.lineno) for n in tree.find_all(nodes.Getattr) if n.attr not in own],
        field_names(View),
    )


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        why = error.strerror if isinstance(error, OSError) else "it is not UTF-8"
        fix = "Point `report.template` at a UTF-8 file, relative to the config."
        raise ConfigError(f"The template cannot be read: {why}.", where=str(path), fix=fix) from None


def _own_names(tree: nodes.Template) -> set[str]:
    """The variables, macros and keys that the template itself defines."""
    return (
        {node.name for node in tree.find_all(nodes.Name) if node.ctx != "load"}
        | {node.name for node in tree.find_all(nodes.Macro)}
        | {node.key for node in tree.find_all(nodes.Keyword)}
        | {node.attr for node in tree.find_all(nodes.NSRef)}
        | {node.key.value for node in tree.find_all(nodes.Pair) if isinstance(node.key, nodes.Const)}
    )


def field_names(kind: Any) -> set[str]:
    """The field names of a view and of all the views inside it."""
    own = kind.__annotations__ if hasattr(kind, "_fields") else {}
    return set(own).union(*map(field_names, [*own.values(), *get_args(kind)]))
