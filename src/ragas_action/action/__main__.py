"""`python -I -m ragas_action.action STEP`, in the environment that install.py made."""

import os
import sys
import time
from functools import partial
from pathlib import Path

from ragas_action import console
from ragas_action.action import steps
from ragas_action.action.install import FIX, Home, InstallError
from ragas_action.ci.context import CiContext
from ragas_action.ci.github.workflow_commands import WorkflowStep
from ragas_action.errors import UserError
from ragas_action.plumbing import packages


def main(name: str) -> int:
    home = Home(Path(sys.prefix).parent, os.environ)
    if home.has("core"):
        packages.install_with(partial(install_group, home))
    ci = CiContext.from_env(os.environ)
    step = WorkflowStep(ci)
    try:
        return {"prepare": steps.prepare, "evaluate": steps.evaluate, "publish": steps.publish}[name](
            ci, step
        )
    except UserError as error:
        step.annotate("error", step.redact(str(error)))
        return 2


def install_group(home: Home, group: str) -> None:
    if home.has(group):
        return
    started = time.monotonic()
    try:
        home.install(group)
    except InstallError as error:
        raise UserError(f"The packages for {group} could not be installed: {error}", fix=FIX) from None
    console.note(f"Installed the packages for {group} in {time.monotonic() - started:.1f} s.")


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
