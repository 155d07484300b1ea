"""A team's repository, whose pushes and pull requests run as they do on GitHub."""

import json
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

    @property
    def starts(self):
        return len(self._starts.read_text().splitlines())

    @property
    def comment(self):
        return (self._project.folder / ".ragas/out/report.md").read_text()

    @property
    def exit_code(self):
        return self._project.last.exit_code

    def push(self, golden=None, answers=None, files=None, env=None, exit_code=0, trailers=(), **config):
        """Commit to main, and record its baseline."""
        if self._main:
            self.repo.branch("main", self._main)
        self.config |= config
        before, self._main = self._main, self._commit(golden, answers, files, self.config, trailers)
        job = {"GITHUB_REF": "refs/heads/main"} | (env or {})
        result = self._job("push", {"before": before}, self._main, job, "baseline")
        assert self.exit_code == exit_code, self._project.last.output
        return result

    def pull_request(self, golden=None, answers=None, files=None, env=None, args=(), trailers=(), **config):
        self.repo.branch("change", self._main)
        head = self._commit(golden, answers, files, self.config | config, trailers)
        branches = {"head": {"sha": head, "repo": {"full_name": "acme/app"}}, "base": {"ref": "main"}}
        merge = self.repo.test_merge(self._main, head)
        return self._job("pull_request", {"pull_request": branches}, merge, env or {}, "run", *args)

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

    def _job(self, event, payload, commit, env, command, *args):
        self._project.folder = self.repo.checkout(commit)
        self._monkeypatch.chdir(self._project.folder)
        repository = {"full_name": "acme/app", "private": self.private, "default_branch": "main"}
        self._event.write_text(json.dumps({"repository": repository} | payload))
        self._starts.write_text("")
        job = {"GITHUB_EVENT_NAME": event, "GITHUB_EVENT_PATH": str(self._event), "GITHUB_SHA": commit}
        own = {"STARTS_FILE": str(self._starts), "PYTHONDONTWRITEBYTECODE": "1"}
        return self._project.run(*args, command=command, env=SEALED | job | own | env)
