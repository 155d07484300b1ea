"""GitHub in one object: a git server, the API, a judge, and act as the runner."""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from tests.rigs.act.nested import write_actions
from tests.standins.git import SEALED

TOP = Path(__file__).parents[3]
KEY = "sk-standin-0123456789"


@dataclass
class Run:
    passed: bool
    log: str
    artifacts: dict

    def result(self):
        (folder,) = (folder for name, folder in self.artifacts.items() if "-shard-" not in name)
        return json.loads((folder / "result.json").read_text())


class Forge:
    def __init__(self, folder, repo, server, github, judge):
        self.folder, self.repo, self.github, self.judge = folder, repo, github, judge
        # A name under .localhost is loopback, and is not taken for Enterprise Server.
        self.url = server.url.replace("127.0.0.1", "github.localhost")
        self.state = folder / "state"
        self.state.mkdir()
        self.env = {}
        """Further variables of every job."""
        (self.state / "origin").symlink_to(repo.origin)
        write_actions(folder / "nested", self.state)
        for name in ("src", "templates", "requirements"):
            shutil.copytree(
                TOP / name, folder / "action" / name, ignore=shutil.ignore_patterns("__pycache__")
            )
        shutil.copy(TOP / "action.yml", folder / "action")
        # The user's own Python, which has pip and no uv.
        self.python = Path(os.environ["ACT_RIG"]) / "venv"

    def push(self, workflow, sha, before=None, **options):
        event = self.github.event("push", sha, ref="refs/heads/main", before=before, after=sha)
        return self.run(workflow, event, **options)

    def pull_request(self, workflow, head, event=None, **options):
        self.event = event or self.github.push(head, base=self.repo.git("rev-parse", "main"))
        return self.run(
            workflow, self.event, self.repo.test_merge("main", head), "refs/pull/1/merge", **options
        )

    def run(self, workflow, event, sha=None, ref="refs/heads/main", key=KEY):
        assert {line.split(":")[0].strip() for line in _interfaces()} == {"lo"}, "Not in a namespace."
        job = self.folder / f"run-{event.run}"
        (job / "empty").mkdir(parents=True)
        (job / "event.json").write_text(json.dumps(event.payload))
        workflow = TOP / workflow
        variables = {
            "GITHUB_SERVER_URL": self.url,
            "GITHUB_API_URL": self.github.url,
            "GITHUB_GRAPHQL_URL": self.github.url,
            "GITHUB_REPOSITORY": self.github.repository,
            "GITHUB_RUN_ID": event.run,
            "GITHUB_REF": ref,
            "SHA_REF": sha or event.sha,
            "OPENAI_BASE_URL": self.judge.url,
            **self.env,
        }
        command = [shutil.which("act"), event.name, "-W", workflow, "-e", job / "event.json"]
        command += ["-P", "ubuntu-latest=-self-hosted", "--container-daemon-socket", "-", "--no-cache-server"]
        command += ["--action-offline-mode", "--no-skip-checkout", "--concurrent-jobs", "1"]
        command += [
            "-s",
            f"GITHUB_TOKEN={self.github.token}",
            "-s",
            f"OPENAI_API_KEY={key}" if key else "NONE=-",
        ]
        command += [f"--env={name}={value}" for name, value in variables.items()]
        command += [f"--local-repository={name}={path}" for name, path in self._actions(workflow).items()]
        self.judge.reset()
        done = subprocess.run(
            command, cwd=job / "empty", env=self._machine(job), text=True, timeout=900,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        )  # fmt: skip
        print(done.stdout, file=sys.stderr)
        artifacts = {path.name: path for path in self.state.glob(f"artifacts/{event.run}/*")}
        return Run(done.returncode == 0, done.stdout, artifacts)

    def _actions(self, workflow):
        text = workflow.read_text() + (TOP / "action.yml").read_text()
        nested = re.findall(r"uses: actions/([\w-]+)[\w/]*@(\w+)", text)
        folders = {f"actions/{name}@{commit}": self.folder / "nested" / name for name, commit in nested}
        return folders | {"org/ragas-action@v1": self.folder / "action"}

    def _machine(self, job):
        return SEALED | {
            "PATH": f"{self.python}/bin:/usr/bin:/bin",
            "HOME": str(job),
            "ACT_DISABLE_VERSION_CHECK": "1",
            "PIP_NO_INDEX": "1",
            "PIP_FIND_LINKS": str(self.python.parent / "wheels"),
            "UV_OFFLINE": "1",
            **{
                name: value
                for name, value in os.environ.items()
                if re.fullmatch("UV_.*(CACHE|INDEX).*", name)
            },
        }


def _interfaces():
    listed = subprocess.run(["ip", "-o", "link", "show", "up"], capture_output=True, text=True, check=True)
    return [line.partition(": ")[2] for line in listed.stdout.splitlines()]
