"""Text and credentials through the real `baseline`, `run` and `publish`, and every place that they write."""

import json
import sys

import pytest

import ragas_action
from ragas_action.result.findings import Changes
from ragas_action.result.io import dump_result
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


def keep_outside(team, rows):
    (team.folder / "private.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    team.github.private = False
    return {"dataset": "../private.jsonl", "target": team.project.application(rows)}


def test_a_public_repository_shows_only_the_ids_of_a_golden_set_kept_outside(team, judge):
    labels = {"must_contain": ["litres nightly"], "note": "Keepers know", "tags": ["smuggling"]}
    rows = [row | labels | {"conversation_id": f"Trinity{at // 2}"} for at, row in enumerate(golden())]
    team.project.write(judge, [], metrics=["faithfulness", "context_recall"], **keep_outside(team, rows))
    seen = team.merge()
    team.project.application(damaged(rows, 3))
    seen += team.propose()

    assert team.result.verdict == "fail" and "--id q1" in team.github.comments[0]["body"]
    assert team.result.findings.changes == Changes()
    assert team.result.metrics["faithfulness"].paired == len(rows)
    private = ("litres", "Keepers", "Dragons", "Ferry", "How much", "smuggling", "Trinity")
    assert [word for word in private if word in seen] == []


def test_withheld_questions_pair_by_their_text_and_none_is_asked_without_it(team):
    rows = golden(6)
    rows[4]["conversation_id"] = rows[5]["conversation_id"] = "chat"
    team.project.write(None, [], metrics=["rouge"], **keep_outside(team, rows))
    team.merge()
    renumbered = [rows[1] | {"id": "q1"}, rows[0] | {"id": "q2"}]
    reworded = [row | {"user_input": f"Say: {row['user_input']}"} for row in (rows[2], rows[4])]
    keep_outside(team, [*renumbered, *reworded, rows[5]])
    team.propose()

    changes = team.result.findings.changes
    assert [row.scores == row.before.scores for row in team.result.rows] == [True] * 5
    assert (changes.added, changes.removed) == ([], ["q4"])
    assert team.result.removed_rows == []


def test_a_private_tag_is_in_no_sentence_and_one_that_the_config_names_stays(team):
    tag = "smuggling " * 9
    rows = [row | {"tags": ["coast", *([tag] if at < 12 else [])]} for at, row in enumerate(golden(40))]
    metrics = {"chrf": {"tags": ["coast"]}}
    team.project.write(None, [], metrics=metrics, **keep_outside(team, rows))
    seen = team.merge()
    longer = [row | {"response": f"{row['response']} So it is said by all."} for row in rows[:12]]
    shorter = [row | {"response": row["response"].replace(" weekly", "")} for row in rows[12:]]
    team.project.application(longer + shorter)
    seen += team.propose()

    assert "on the questions tagged #" in team.result.reason and "smuggling" not in seen
    assert team.result.rows[0].tags[0] == "coast"


def test_rows_from_no_file_count_as_a_set_kept_outside(monkeypatch, tmp_path):
    monkeypatch.setenv("CI", "true")
    monkeypatch.chdir(tmp_path)
    result = ragas_action.run({"metrics": ["exact_match"]}, dataset=golden(), out=tmp_path)
    assert b"How much" not in dump_result(result) and len(result.rows) == len(golden())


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
