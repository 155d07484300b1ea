"""A team's repository, whose pushes and pull requests run as they do on GitHub."""

import json
import shutil
import sys

import yaml

from tests.standins.git import SEALED, Repo

APPLICATION = """
import json, os, pathlib
with open(os.environ["STARTS_FILE"], "a") as log:
    print("started", file=log)
answers = json.loads(pathlib.Path("answers.json").read_text())

def answer(question):
    if os.environ.get("BACKEND") == "down":
        return {"response": "Sorry, something went wrong.", "retrieved_contexts": []}
    return answers[next(word for word in question.replace("?", " ").split() if word in answers)]
"""
TARGET = {"python": "app:answer", "interpreter": f"{sys.executable} -S"}


def fact(number):
    return f"Lighthouse L{number}x burns {number * 7} litres nightly."


def rows(numbers, **fields):
    return [
        {"id": f"q{n}", "user_input": f"How much oil does lighthouse L{n}x burn", "reference": fact(n)}
        | fields
        for n in numbers
    ]


def answers(broken=(), **changed):
    """Right answers for a hundred lighthouses, but for those that are `broken`."""
    responses = {f"L{n}x": f"Dragons guard vault V{n}z." if n in broken else fact(n) for n in range(100)}
    return {
        key: {"response": changed.get(key, response), "retrieved_contexts": [fact(int(key[1:-1]))]}
        for key, response in responses.items()
    }


class Team:
    def __init__(self, project, monkeypatch):
        self.repo, self.private = Repo(project.folder), True
        self._project, self._monkeypatch = project, monkeypatch
        self._starts, self._event = project.folder / "starts.log", project.folder / "event.json"
        self._main = None
        self.config = {"dataset": "golden.jsonl", "target": TARGET, "metrics": ["exact_match"]}
        self.keeps_cache, self._cache = False, None
        """Whether each job starts with the cache of the last push."""
        self.untracked = {}
        """The files that a job writes before it runs."""

    @property
    def starts(self):
        return len(self._starts.read_text().splitlines())

    @property
    def comment(self):
        return (self._project.folder / ".ragas/out/report.md").read_text()

    @property
    def first_line(self):
        return next(line for line in self.comment.splitlines() if not line.startswith("<!--"))

    @property
    def exit_code(self):
        return self._project.last.exit_code

    def push(
        self, golden=None, answers=None, files=None, env=None, exit_code=0, trailers=(), shards=0, **config
    ):
        """Commit to main, and record its baseline."""
        if self._main:
            self.repo.branch("main", self._main)
        self.config |= config
        before, self._main = self._main, self._commit(golden, answers, files, self.config, trailers)
        job = {"GITHUB_REF": "refs/heads/main"} | (env or {})
        self._check_out("push", {"before": before}, self._main, job)
        result = self._run(shards) if shards else self._project.run(command="baseline", env=self._env)
        if shards and result.verdict != "error":
            self._project.run(".ragas/out/result.json", command="baseline", env=self._env)
        self._cache = self._project.folder / ".ragas/cache"
        assert exit_code in (None, self.exit_code), self._project.last.output
        return result

    def pull_request(
        self, golden=None, answers=None, files=None, env=None, args=(), trailers=(), shards=0, **config
    ):
        self.repo.branch("change", self._main)
        head = self._commit(golden, answers, files, self.config | config, trailers)
        branches = {"head": {"sha": head, "repo": {"full_name": "acme/app"}}, "base": {"ref": "main"}}
        merge = self.repo.test_merge(self._main, head)
        self._check_out("pull_request", {"pull_request": branches}, merge, env or {})
        return self._run(shards, *args)

    def nightly(self, env):
        """Run on main as it stands, in the CI system that `env` describes."""
        self._check_out("schedule", {}, self._main, {})
        self._env = {name: value for name, value in self._env.items() if "GITHUB" not in name} | env
        return self._run(0)

    def _commit(self, golden, answers, files, config, trailers):
        if trailers:
            self.repo.git("commit", "--allow-empty", "-m", "Accept", "-m", "\n".join(trailers))
        written = {"app.py": APPLICATION} if not self._main else {}
        written["ragas.yml"] = yaml.safe_dump(
            {key: value for key, value in config.items() if value is not None}
        )
        if golden is not None:
            written["golden.jsonl"] = "".join(json.dumps(row) + "\n" for row in golden)
        if answers is not None:
            written["answers.json"] = json.dumps(answers)
        return self.repo.commit(written | (files or {}))

    def _check_out(self, event, payload, commit, env):
        folder = self._project.folder = self.repo.checkout(commit)
        self._monkeypatch.chdir(folder)
        for name, text in self.untracked.items():
            (folder / name).write_text(text)
        if self.keeps_cache and self._cache and self._cache.exists():
            shutil.copytree(self._cache, folder / ".ragas/cache")
        repository = {"full_name": "acme/app", "private": self.private, "default_branch": "main"}
        self._event.write_text(json.dumps({"repository": repository} | payload))
        self._starts.write_text("")
        job = {"GITHUB_EVENT_NAME": event, "GITHUB_EVENT_PATH": str(self._event), "GITHUB_SHA": commit}
        own = {"STARTS_FILE": str(self._starts), "PYTHONDONTWRITEBYTECODE": "1"}
        self._env = SEALED | job | own | env

    def _run(self, shards, *args):
        if not shards:
            return self._project.run(*args, env=self._env)
        folders = [f".ragas/shard{index}" for index in range(1, shards + 1)]
        for index, folder in enumerate(folders, 1):
            self._project.run("--shard", f"{index}/{shards}", "--out", folder, *args, env=self._env)
        return self._project.run(*(f"{each}/result.json" for each in folders), command="merge", env=self._env)
