"""`python -I -m ragas_action.action STEP`, in the environment that install.py made."""

import os
import sys
from pathlib import Path

from ragas_action.action import steps
from ragas_action.action.install import Home
from ragas_action.action.lazy_install import OnDemand
from ragas_action.ci.context import CiContext
from ragas_action.ci.github.workflow_commands import WorkflowStep
from ragas_action.errors import UserError


def main(name: str) -> int:
    home = Home(Path(sys.prefix).parent, os.environ)
    if home.has("core"):
        OnDemand(home).activate()
    ci = CiContext.from_env(os.environ)
    step = WorkflowStep(ci)
    try:
        return {"prepare": steps.prepare, "evaluate": steps.evaluate, "publish": steps.publish}[name](
            ci, step
        )
    except UserError as error:
        step.annotate("error", step.redact(str(error)))
        return 2


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
