import os
import signal
import subprocess
import sys

import pytest

from ragas_action.result.io import read_result
from tests.target.asked import ends

RUN = [sys.executable, "-m", "ragas_action", "run"]
AS_A_BACKGROUND_JOB = ["sh", "-c", 'trap "" INT; exec "$@"', "sh"]


@pytest.mark.parametrize(("launcher", "end"), [([], signal.SIGHUP), (AS_A_BACKGROUND_JOB, signal.SIGTERM)])
def test_a_run_that_is_told_to_end_stops_the_application(project, launcher, end):
    os.mkfifo(project.folder / "pid")
    project.write(metrics=["exact_match"], target={"command": "echo $$ > pid; exec sleep 30"})

    with subprocess.Popen([*launcher, *RUN]) as run:
        application = int((project.folder / "pid").read_text())
        run.send_signal(end)

    assert run.returncode == 2
    assert ends(application)
    assert "cancelled" in read_result(project.folder / ".ragas/out/result.json").error.what


def test_a_reader_that_leaves_early_changes_neither_the_reports_nor_the_exit_code(project):
    project.write()
    reader, writer = os.pipe()
    os.close(reader)

    done = subprocess.run(RUN, stdout=writer, stderr=writer)
    os.close(writer)

    assert done.returncode == 2
    assert "judge" in read_result(project.folder / ".ragas/out/result.json").error.what


def test_a_run_that_is_killed_leaves_no_earlier_result_to_be_published(project):
    project.write(metrics=["string_present"]).run()
    os.mkfifo(project.folder / "pid")
    project.write(metrics=["string_present"], target={"command": "echo $$ > pid; exec sleep 30"})

    with subprocess.Popen(RUN) as run:
        application = int((project.folder / "pid").read_text())
        run.kill()
    os.kill(application, signal.SIGKILL)

    assert list((project.folder / ".ragas/out").iterdir()) == []
    assert project.cli("publish").exit_code == 2
