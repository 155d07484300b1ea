import os
from pathlib import Path

import click

from ragas_action.ci.context import CiContext
from ragas_action.ci.github.publish import publish_result
from ragas_action.cli import options
from ragas_action.project import locate


@click.command("publish")
@click.argument("path", metavar="[RESULT]", type=options.PATH, required=False)
@options.config
@options.name
@click.option("--artifact-url", help="The address of the uploaded reports, for the comment to link to.")
@click.option(
    "--accept-label",
    default="ragas-accept",
    show_default=True,
    help="The label by which a maintainer accepts a failing commit. Empty for none.",
)
def command(
    path: Path | None, config: Path, name: str | None, artifact_url: str | None, accept_label: str
) -> None:
    """Show a result on GitHub: comment, status, job summary, annotations and outputs.

    Exits 0 whatever the verdict, and 2 if RESULT (.ragas/out/result.json) is missing or invalid.
    """
    location, ci = locate(config, name), CiContext.from_env(os.environ)
    path = path or location.out / "result.json"
    if not publish_result(path, location, ci, artifact_url=artifact_url, accept_label=accept_label):
        raise SystemExit(2)
