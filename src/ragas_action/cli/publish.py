"""`ragas-action publish`."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from ragas_action.ci.context import Runner
from ragas_action.ci.github import artifact
from ragas_action.ci.github.publish import Publication
from ragas_action.ci.github.workflow_commands import Job
from ragas_action.ci.trust import copy_template, read_settings
from ragas_action.cli import options
from ragas_action.errors import DataError
from ragas_action.privacy import Redactor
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
    runner, location = Runner.from_env(os.environ), locate(config, name)
    job = Job(runner, Redactor(runner.env))
    path = (path or location.out / "result.json").absolute()
    if runner.event == "workflow_run" and runner.get("workflow_run", "conclusion") == "skipped":
        job.say("Nothing to publish: the run was skipped.")
        return
    settings, unreadable = read_settings(location, runner), False
    try:
        result = artifact.load(path, location, runner, settings)
    except DataError as error:
        job.annotate("error", str(error))
        result, unreadable = artifact.could_not_evaluate(error, location), True
    with TemporaryDirectory() as folder:
        template = copy_template(settings, location, runner, Path(folder))
        if settings.template and not template:
            job.warn(f"The template {settings.template} was not used: it is not a file of the repository.")
        result = artifact.redacted(result, job.redact)
        Publication(
            result, path, runner, job, settings, template, artifact_url or None, accept_label.strip()
        ).publish()
    if not runner.event:
        job.say("This is not a job of GitHub Actions (GITHUB_EVENT_NAME is not set), so nothing was posted.")
    if unreadable:
        raise SystemExit(2)
