import os
import sys
from pathlib import Path

import click

from ragas_action.cli import options, output
from ragas_action.evalhub.job import run_job


@click.command("job")
@click.argument("spec", type=options.PATH, required=False)
@options.out
def command(spec: Path | None, out: Path | None) -> None:
    """Run an EvalHub JobSpec: SPEC, else EVALHUB_JOB_SPEC_PATH, else /meta/job.json."""
    with output.progress() as progress:
        code = run_job(spec, out, os.environ, progress)
    sys.exit(code)
