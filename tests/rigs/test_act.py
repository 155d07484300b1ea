"""The action under act, and the workflows under their linters."""

import os
import re
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from ragas_action.action.install import REQUIREMENTS, Home

pytestmark = pytest.mark.rig
TOP = Path(__file__).parents[2]
STORIES = TOP / "tests/rigs/act/stories.py"
WORKFLOWS = [*TOP.glob("examples/workflows/*.yml"), *TOP.glob(".github/workflows/*.yml")]


def succeeds(*command, **options):
    done = subprocess.run(command, cwd=TOP, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


@pytest.fixture(scope="module")
def offline(tmp_path_factory):
    """Fetches what the action will install, while there is a network. Returns the stories' environment."""
    folder = tmp_path_factory.mktemp("act")
    venv.create(folder / "venv", with_pip=True, symlinks=True)
    wanted = ("--quiet", "-r", REQUIREMENTS / "uv.txt", "--dest", folder / "wheels")
    succeeds(folder / "venv/bin/python", "-m", "pip", "download", *wanted)
    env = os.environ | {"ACT_RIG": str(folder), "UV_CACHE_DIR": succeeds("uv", "cache", "dir")}
    home = Home(folder / "home", env | {"PATH": f"{folder}/venv/bin:/usr/bin:/bin"})
    home.create()
    for group in ("scoring", "local-judge"):
        home.install(group)
    return env


@pytest.mark.parametrize("story", re.findall(r"^def test_(\w+)", STORIES.read_text(), re.MULTILINE))
def test_under_act(story, offline, tmp_path):
    # At its start act opens a socket towards a public address, so it gets a network of nothing but loopback.
    isolated = ["unshare", "--net", *(["--map-root-user"] if os.getuid() else [])]
    loopback = ["sh", "-c", 'ip link set lo up && exec "$@"', "-"]
    test = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "--basetemp",
        tmp_path / "story",
        f"{STORIES}::test_{story}",
    ]
    succeeds(*isolated, *loopback, *test, env=offline)


def test_the_workflows_pass_actionlint():
    succeeds("actionlint", *WORKFLOWS)


def test_the_workflows_and_the_action_pass_zizmor():
    succeeds("zizmor", "--offline", "--config", ".github/zizmor.yml", "action.yml", *WORKFLOWS)
