"""The shipped templates and a user's own, run in Jinja's sandbox."""

import traceback
from functools import cache
from pathlib import Path
from typing import Any, get_args, get_origin

from jinja2 import (
    FileSystemLoader,
    StrictUndefined,
    Template,
    TemplateNotFound,
    TemplateSyntaxError,
    nodes,
    select_autoescape,
)
from jinja2.exceptions import SecurityError
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.utils import missing

from ragas_action.errors import ConfigError, suggest
from ragas_action.report.view import View
from ragas_action.result.metrics import Verdict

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
    )


def render(template: str, /, **values: object) -> str:
    """One of the shipped templates, filled in."""
    return environment().get_template(template).render(values)


def load_override(path: Path) -> Template:
    return environment().from_string(_read(path))


def check_template(path: Path) -> None:
    """Refuse a user's template that cannot work, by rendering it on made-up values for each verdict."""
    trial, source = environment().overlay(undefined=_Misspelt), _read(path)
    try:
        template = trial.from_string(source)
    except TemplateSyntaxError as error:
        what, fix = f"The template is not valid Jinja: {error.message}", "Correct that line."
        raise ConfigError(what, where=f"{path}:{error.lineno}", fix=fix) from None
    _check_blocks(trial.parse(source), path)
    for verdict in get_args(Verdict):
        values = _sample(View) | {"verdict": verdict} | ({} if verdict == "error" else {"error": None})
        try:
            template.render(values)
        except TemplateNotFound as error:
            what, fix = f"There is no template '{error.name}'.", suggest(str(error.name), [COMMENT])
            raise ConfigError(what, where=_place(path, error), fix=fix) from None
        except SecurityError as error:
            what, fix = f"The template leaves Jinja's sandbox: {error}", "Use only the documented values."
            raise ConfigError(what, where=_place(path, error), fix=fix) from None
        except ConfigError as error:
            raise ConfigError(error.what, where=_place(path, error), fix=error.fix) from None
        except Exception:  # such as `metrics[2]`, which real values may satisfy
            continue


class _Fields(dict[str, object]):
    """A made-up view, as against a dict of the template's own."""


class _Misspelt(StrictUndefined):
    """Raises a ConfigError when a value or a field that no result has is used."""

    def __init__(self, hint: str | None = None, obj: Any = missing, name: Any = None, **rest: Any) -> None:
        if hint is None and isinstance(name, str) and (obj is missing or isinstance(obj, _Fields)):
            kind, known = ("value", View._fields) if obj is missing else ("field", obj)
            rest["exc"] = lambda _: ConfigError(f"There is no {kind} '{name}'.", fix=suggest(name, known))
        super().__init__(hint, obj, name, **rest)


def _sample(kind: Any) -> Any:
    """A value of the type with nothing left empty."""
    if get_origin(kind):
        inner = _sample(get_args(kind)[0])
        return [inner] if get_origin(kind) is list else inner
    if issubclass(kind, tuple):
        return _Fields({name: _sample(field) for name, field in kind.__annotations__.items()})
    return kind(1)


def _check_blocks(tree: nodes.Template, path: Path) -> None:
    """Jinja ignores a block that the extended template lacks."""
    known = environment().get_template(COMMENT).blocks
    for node in tree.body if tree.find(nodes.Extends) else []:
        if isinstance(node, nodes.Block) and node.name not in known:
            where, fix = f"{path}:{node.lineno}", suggest(node.name, known)
            raise ConfigError(f"There is no block '{node.name}'.", where=where, fix=fix)


def _place(path: Path, error: Exception) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == "<template>"]
    return f"{path}:{lines[-1]}" if lines else str(path)


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        why = error.strerror if isinstance(error, OSError) else "it is not UTF-8"
        fix = "Point `report.template` at a UTF-8 file, relative to the config."
        raise ConfigError(f"The template cannot be read: {why}.", where=str(path), fix=fix) from None
