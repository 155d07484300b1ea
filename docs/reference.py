"""Prints reference.md from the config's models, the metrics, the commands and action.yml. Run `make docs`."""

import json
import typing
from collections import Counter
from pathlib import Path

import click
import yaml
from pydantic import BaseModel

from ragas_action.cli import COMMANDS, main
from ragas_action.config.settings import Config
from ragas_action.metrics.catalog import KINDS

TOP = Path(__file__).parents[1]

PAGE = """\
# Reference

<!-- docs/reference.py writes this page from the code. Run `make docs` and do not edit it. -->

[Settings](#settings) · [Metrics](#metrics) · [Commands](#commands) · [The action](#the-action)

## Settings

These are the keys of `ragas.yml`, each with its default if it has one. Only `dataset` is required, and
`judge` if a metric needs one. Paths start at the config's folder, and API keys come from the environment.
Editors complete the file from [its JSON Schema](ragas.schema.json), which `init` names on its first line.

{settings}

## Metrics

[Metrics](metrics.md) explains them. P is the number of passages, and a conversation is `user_input`
followed by what the application added. Those marked † also take `language`.

{metrics}

## Commands

`run`, `compare` and `merge` exit with [their verdict's code](gate.md). The others exit with 0, or with 2 if
they could not do their job, so 1 always means that a change was blocked.

Several commands share these options:

{commands}

## The action

{inputs}

{outputs}

A later step that reads an output after a failure needs `if: ${{{{ !cancelled() }}}}`.
"""


def table(headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join("| " + " | ".join(line) + " |" for line in lines)


def code(words, between=", "):
    return between.join(f"`{word}`" for word in words)


def parts(annotation):
    """The type and every type inside it."""
    yield annotation
    for inner in typing.get_args(annotation):
        yield from parts(inner)


def choices(annotation):
    literals = [part for part in parts(annotation) if typing.get_origin(part) is typing.Literal]
    return [choice for literal in literals for choice in typing.get_args(literal)]


def model_in(field):
    models = [part for part in parts(field.annotation) if type(part) is type(BaseModel)]
    return models[0] if models else None


def setting_lines(model, seen, path):
    """A list of the model's keys. A key that an earlier section explained in the same words is only named."""
    same_as = {}
    for key, field in model.model_fields.items():
        if earlier := seen.get((key, field.description)):
            same_as.setdefault(earlier, []).append(key)
            continue
        seen[key, field.description] = path
        default = field.default
        has_default = isinstance(default, int | float | str) and default != ""
        shown = (
            f"{key}: {default if isinstance(default, str) else json.dumps(default)}" if has_default else key
        )
        others = [choice for choice in choices(field.annotation) if choice != default]
        alternatives = (
            f" (or {code(others)})" if others and has_default else f" ({code(others)})" * bool(others)
        )
        yield f"- `{shown}`{alternatives}. {field.description}"
        if inner := model_in(field):
            yield from (f"  {line}" for line in setting_lines(inner, seen, f"{path}.{key}"))
    for earlier, keys in same_as.items():
        yield f"- {code(keys)}, as for `{earlier}`."


def settings():
    seen = {}
    for section, field in Config.model_fields.items():
        yield f"### `{section}`\n\n{field.description}"
        if model := model_in(field):
            yield "\n".join(setting_lines(model, seen, section))


def metric_row(kind):
    name = f"`{kind.name}`" + ("†" if "language" in kind.options else "")
    name += f" ({code(kind.aliases)})" if kind.aliases else ""
    name += ", **lower is better**" if kind.lower_is_better else ""
    per_passage = {0: "", 1: "P"}.get(kind.calls_per_passage, f"{kind.calls_per_passage}P")
    calls = [str(kind.calls or ""), per_passage, "embeddings" if kind.embeddings else ""]
    needs = " or ".join(", ".join(fields) for fields in kind.either or [kind.needs])
    options = [
        f"`{option}`" + (f" ({', '.join(choices(annotation))})" if choices(annotation) else "")
        for option, annotation in kind.options.items()
        if option != "language"
    ]
    return [name, needs, " + ".join(filter(None, calls)), ", ".join(options)]


def option_line(option, context):
    spelling, text = option.get_help_record(context)
    return f"- `{spelling}`. {' '.join(text.split())}"


def commands():
    contexts = [click.Context(main.get_command(None, name), info_name=name) for name in COMMANDS]
    lines = {
        context: {
            option_line(param, context): param.opts[0]
            for param in context.command.params
            if isinstance(param, click.Option)
        }
        for context in contexts
    }
    uses = Counter(line for own in lines.values() for line in own)
    yield "\n".join(sorted(line for line, count in uses.items() if count > 1))
    for context, own in lines.items():
        arguments = [piece for piece in context.command.collect_usage_pieces(context) if piece != "[OPTIONS]"]
        yield f"### `{' '.join([context.info_name, *arguments])}`"
        shared = [name for line, name in own.items() if uses[line] > 1]
        yield " ".join(context.command.help.split()) + (f" It takes {code(shared)}." if shared else "")
        if listed := [line for line in own if uses[line] == 1]:
            yield "\n".join(listed)


def page():
    action = yaml.safe_load((TOP / "action.yml").read_text())
    inputs = [
        [f"`{name}`", each["default"] and f"`{each['default']}`", each["description"]]
        for name, each in action["inputs"].items()
    ]
    outputs = [[f"`{name}`", each["description"]] for name, each in action["outputs"].items()]
    metrics = [metric_row(kind) for kind in KINDS if not kind.check]
    return PAGE.format(
        settings="\n\n".join(settings()),
        metrics=table(["Name (other names)", "Needs", "Judge calls", "Options"], metrics),
        commands="\n\n".join(commands()),
        inputs=table(["Input", "Default", "Meaning"], inputs),
        outputs=table(["Output", "Value"], outputs),
    )


if __name__ == "__main__":
    print(page(), end="")
