"""Text and credentials through the real `baseline`, `run` and `publish`, and every place that they write."""

import json
import sys

import pytest

from tests.ci.stories import Publisher
from tests.evals import Eval, damaged, golden
from tests.standins.git import Repo, git

PASSWORD = "Zq7w-Xk29fLm"


class Team:
    def __init__(self, folder, cli, github):
        self.repo, self.github, self.folder = Repo(folder), github, folder
        self.project = Eval(self.repo.work, cli)
        self.publish = Publisher(cli, github, folder)
        self.config = ("--config", self.repo.work / "ragas.yml")

    def merge(self, **env):
        event = self.github.event("push", self.repo.commit(), ref="refs/heads/main")
        return self._job("baseline", event, env)

    def propose(self, **env):
        self.repo.branch("change")
        return self._job("run", self.github.push(self.repo.commit()), env)

    def _job(self, command, event, env):
        """Everything that anyone with access to the repository could read afterwards."""
        variables = self.github.env(event, self.folder / "runner") | env
        self.result = self.project.run(*self.config, command=command, env=variables)
        step = self.publish(event, None, *self.config, **env)
        posted = json.dumps([request.body for request in self.github.requests])
        branches = git(self.repo.origin, "branch", "--list", "ragas-baselines")
        stored = git(self.repo.origin, "log", "-p", "ragas-baselines") if branches else ""
        return "\n".join(
            [self.project.stored_bytes().decode("latin-1"), step.log, step.summary, posted, stored]
        )


@pytest.fixture
def team(tmp_path, cli, github):
    return Team(tmp_path, cli, github)


def test_a_public_repository_shows_no_answer_and_no_reference_of_a_golden_set_kept_outside(team, judge):
    team.github.private = False
    rows = [row | {"must_contain": ["litres nightly"], "note": "Keepers know"} for row in golden()]
    (team.folder / "private.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    target, metrics = team.project.application(rows), ["faithfulness", "context_recall"]
    team.project.write(judge, [], dataset="../private.jsonl", target=target, metrics=metrics)
    seen = team.merge()
    team.project.application(damaged(rows, 3))
    seen += team.propose()

    assert team.result.verdict == "fail" and "How much oil" in team.github.comments[0]["body"]
    assert team.result.findings.changes.edited == []
    assert [word for word in ("litres", "Keepers", "Dragons", "Ferry") if word in seen] == []


def test_a_password_that_an_answer_quotes_is_stored_nowhere(team, judge):
    url = f"postgres://app:{PASSWORD}@db.example/app"
    rows = [row | {"response": f"{row['response']} It is in {url}."} for row in golden()]
    team.project.write(judge, target=team.project.application(rows), metrics=["faithfulness"])
    seen = team.merge(DATABASE_URL=url)
    assert "postgres://***@db.example/app" in seen and PASSWORD not in seen


def test_a_crash_shows_no_variable_of_the_job(team):
    names = ["PGPASSWORD", "DB_PASS", "DOCS_PAT", "OPENAI_API_KEY_PROD", "WHATEVER"]
    crash = f"import os\nraise SystemExit('no luck with ' + ' '.join(os.environ[name] for name in {names}))"
    team.repo.write({"app.py": crash})
    team.project.write(target={"command": f"{sys.executable} -S app.py"}, metrics=["exact_match"])
    team.repo.commit()
    seen = team.propose(**{name: f"{PASSWORD}{number}" for number, name in enumerate(names)})
    assert "no luck with" in team.github.comments[0]["body"] and PASSWORD not in seen


def test_a_run_that_compared_nothing_is_blocked_in_the_same_words_twice_until_it_is_accepted(team, judge):
    team.github.private = False
    team.project.write(judge, target=team.project.application(golden()), metrics=["faithfulness"])
    team.merge()
    target = team.project.application(damaged(golden(), 4))
    team.project.write(judge, judge_settings={"model": "judge-2"}, target=target, metrics=["faithfulness"])
    team.propose()

    status, title = team.github.statuses[-1], team.github.comments[0]["body"].splitlines()[1]
    assert status["state"] == "failure" and status["description"].rstrip("…") in title.replace("\\", "")
    assert team.publish(team.github.label("ragas-accept"), None, *team.config).outputs["exit-code"] == "0"
