"""The command line. Each command is a module that is imported only when it is used."""

import io
import os
import sys
from importlib import import_module
from typing import Any

import click

from ragas_action import console
from ragas_action.ci.context import CiContext
from ragas_action.errors import UserError
from ragas_action.plumbing.collector import collect_seldom
from ragas_action.redact import Redactor
from ragas_action.version import VERSION

COMMANDS = (
    "init",
    "generate",
    "add",
    "check",
    "run",
    "show",
    "compare",
    "baseline",
    "calibrate",
    "convert",
    "merge",
    "publish",
    "job",
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{cmd_name}").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except UserError as error:
            private = error.output and not CiContext.from_env(os.environ).may_be_public
            console.note(Redactor(os.environ)(f"error: {error}" + (f"\n{error.output}" if private else "")))
        except KeyboardInterrupt:
            console.note("error: The command was cancelled.")
        except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except Exception as bug:
            console.show_bug(bug, os.environ)
        raise click.exceptions.Exit(2)  # Python's and click's own code, 1, would blame the change


@click.group(cls=_Commands)
@click.version_option(VERSION, prog_name="ragas-action")
def main() -> None:
    """Did this change make the RAG application worse, and where?"""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    collect_seldom()
