"""Fills a request's template from the environment and a row."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

from ragas_action.config.target import VARIABLE
from ragas_action.errors import ConfigError

FIELD = re.compile(r"\{\{\s*([^{}]*?[^{}\s])\s*\}\}")


def expand(text: str, env: Mapping[str, str], where: str) -> str:
    """The text with each `${VARIABLE}` replaced."""
    for name in VARIABLE.findall(text):
        if not env.get(name, "").strip():
            raise ConfigError(
                f"The variable {name} is not set, or holds the GitHub token, which no target is given.",
                where=where,
                fix=f"Set it: in a workflow, `env: {{{name}: ${{{{ secrets.{name} }}}}}}` on the step.",
            )
    return VARIABLE.sub(lambda match: env[match[1]].strip(), text)


def fill_text(template: str, fields: Mapping[str, Any], escape: Callable[[str], str] = str) -> str:
    def as_text(match: re.Match[str]) -> str:
        value = fields[match[1]]
        return escape(value or "") if isinstance(value, str | None) else escape(json.dumps(value))

    return FIELD.sub(as_text, template)


def fill(template: Any, fields: Mapping[str, Any]) -> Any:
    """A string that is one `{{field}}` becomes that value, of whatever type; in others it becomes text."""
    if isinstance(template, dict):
        return {key: fill(value, fields) for key, value in template.items()}
    if isinstance(template, list):
        return [fill(value, fields) for value in template]
    if not isinstance(template, str):
        return template
    whole = FIELD.fullmatch(template)
    return fields[whole[1]] if whole else fill_text(template, fields)


def fields_in(template: Any) -> set[str]:
    """The names of the fields that filling the template asks for."""
    asked: defaultdict[str, str] = defaultdict(str)
    fill(template, asked)
    return set(asked)
