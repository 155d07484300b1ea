"""`python -I -m ragas_action.action STEP`, in the environment that install.py made."""

import os
import sys
from pathlib import Path

from ragas_action.action import steps
from ragas_action.action.install import Home
from ragas_action.action.lazy_install import OnDemand
from ragas_action.ci.context import Runner
from ragas_action.ci.github.workflow_commands import Job
from ragas_action.errors import UserError
from ragas_action.privacy import Redactor


def main(step: str) -> int:
    home = Home(Path(sys.prefix).parent, os.environ)
    if home.has("core"):
        OnDemand(home).activate()
    runner = Runner.from_env(os.environ)
    job = Job(runner, Redactor(runner.env))
    try:
        return {"prepare": steps.prepare, "evaluate": steps.evaluate, "publish": steps.publish}[step](
            runner, job
        )
    except UserError as error:
        job.annotate("error", str(error))
        return 2


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
