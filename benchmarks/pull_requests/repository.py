"""A team's repository, whose pull requests are checked as on GitHub Actions: in a clone of one commit."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

from benchmarks.pull_requests.changes import METRICS

APPLICATION = Path(__file__).with_name("application.py").read_text()
NOWHERE = "http://127.0.0.1:9"


def git(folder, *arguments):
    person = ("-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com")
    return subprocess.run(["git", *person, *arguments], cwd=folder, check=True, capture_output=True).stdout


class Repository:
    def __init__(self, folder, source):
        """`source` is the clone whose docs/ this one follows."""
        self._folder, self._work, self._source = folder, folder / "work", source
        self._work.mkdir(parents=True)
        git(folder, "init", "--bare", "--initial-branch=main", "origin")
        git(self._work, "init", "--initial-branch=main")
        git(self._work, "remote", "add", "origin", folder / "origin")
        target = {"python": "app:answer", "interpreter": sys.executable}
        config = {"dataset": "golden.jsonl", "documents": "docs/", "target": target, "metrics": METRICS}
        (self._work / "ragas.yml").write_text(yaml.safe_dump(config))
        (self._work / ".gitignore").write_text("__pycache__\n")

    def merge(self, commit, rows):
        """Puts the docs of `commit` on the main branch, and records its baseline."""
        head = self._commit(commit, rows, APPLICATION)
        git(self._work, "push", "origin", "HEAD:main")
        self._job("baseline", head, "push", "refs/heads/main", {})

    def pull_request(self, commit, rows, application=APPLICATION):
        """The result and the comment."""
        head = self._commit(commit, rows, application)
        git(self._work, "push", "--force", "origin", "HEAD:refs/heads/change")
        git(self._work, "reset", "--hard", "HEAD^")
        pull = {"head": {"sha": head, "repo": {"full_name": "team/app"}}, "base": {"ref": "main"}}
        out = self._job("run", head, "pull_request", "refs/pull/1/merge", {"pull_request": pull})
        return json.loads((out / "result.json").read_bytes()), (out / "report.md").read_text()

    def _commit(self, commit, rows, application):
        shutil.rmtree(self._work / "docs", ignore_errors=True)
        archive = git(self._source, "archive", commit, "docs")
        subprocess.run(["tar", "-x"], cwd=self._work, input=archive, check=True)
        (self._work / "golden.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        (self._work / "app.py").write_text(application)
        git(self._work, "add", "--all")
        git(self._work, "commit", "--message", commit)
        return git(self._work, "rev-parse", "HEAD").decode().strip()

    def _job(self, command, head, event, ref, payload):
        clone, event_path = self._folder / "job", self._folder / "event.json"
        shutil.rmtree(clone, ignore_errors=True)
        branch = "main" if event == "push" else "change"
        git(self._folder, "clone", "--depth=1", "--branch", branch, (self._folder / "origin").as_uri(), clone)
        repository = {"private": True, "default_branch": "main", "full_name": "team/app"}
        event_path.write_text(json.dumps({"repository": repository, **payload}))
        env = {name: value for name, value in os.environ.items() if not name.startswith("GITHUB_")}
        env |= {"GITHUB_EVENT_NAME": event, "GITHUB_EVENT_PATH": str(event_path), "GITHUB_REF": ref}
        env |= {"GITHUB_SHA": head, "GITHUB_API_URL": NOWHERE, "GITHUB_SERVER_URL": NOWHERE}
        arguments = [sys.executable, "-m", "ragas_action", command]
        done = subprocess.run(arguments, cwd=clone, env=env, capture_output=True, text=True)
        if done.returncode > 1:
            sys.exit(done.stdout + done.stderr)
        return clone / ".ragas/out"
