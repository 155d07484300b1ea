"""Workflows under act, with the real action.yml. test_act.py runs each in a namespace with only loopback."""

import asyncio
import json
import os
import signal

import pytest

from ragas_action.local_judge.models import ENTAILMENT_MODEL, FILES, REVISIONS
from tests.rigs.act.forge import KEY, Forge
from tests.standins.git import GitServer, Repo
from tests.standins.github import READ_ONLY, GitHub
from tests.standins.judge import Judge
from tests.standins.model import last_message, model
from tests.standins.openapi import check_traffic

RECIPES = "examples/workflows"
PLACES = "Alder Birch Cedar Dogwood Elm Fir Ginkgo Hazel Ivy Juniper Kapok Larch".split()  # noqa: SIM905
FACTS = {name: f"The {name} room has {seats} seats." for seats, name in enumerate(PLACES, 4)}
CONFIG = """
dataset: golden.jsonl
judge: {model: gpt-4o-mini}
target: {command: python3 app.py}
metrics: {faithfulness: {min: 0.9}}
"""
APP = """
import json, os, shutil, sys

# The job's Python and environment are as the user left them, less the token.
assert sys.prefix == {prefix!r} and not shutil.which("uv"), os.environ["PATH"]
assert not {{"GITHUB_TOKEN", "INPUT_PLAN", "VIRTUAL_ENV", "UV_PYTHON_INSTALL_DIR"}} & set(os.environ)
answers = json.load(open("answers.json"))
for line in sys.stdin:
    row = json.loads(line)
    print(json.dumps({{"id": row["id"], **answers[row["id"]]}}), flush=True)
"""
ASKS_A_MODEL = """
import json, os, urllib.request

def answer(question, id):
    passages = json.load(open("answers.json"))[id]["retrieved_contexts"]
    messages = [{"role": "user", "content": f"{passages[0]}\\n{open('prompt.txt').read()}\\n{question}"}]
    body = json.dumps({"model": "gpt-4o-mini", "messages": messages}).encode()
    reply = json.load(urllib.request.urlopen(os.environ["LLM_URL"] + "/v1/chat/completions", body))
    return {"response": reply["choices"][0]["message"]["content"], "retrieved_contexts": passages}
"""


def answers(**changed):
    rows = {
        name: {"response": changed.get(name, fact), "retrieved_contexts": [fact]}
        for name, fact in FACTS.items()
    }
    return json.dumps(rows)


DAMAGED = answers(**dict.fromkeys(PLACES[:6], "Bananas grow quickly under purple moonlight."))


def application(forge, folder="", config=CONFIG):
    golden = "".join(json.dumps({"id": name, "user_input": f"How big is {name}?"}) + "\n" for name in FACTS)
    app = APP.format(prefix=str(forge.python))
    files = {"ragas.yml": config, "golden.jsonl": golden, "app.py": app, "answers.json": answers()}
    # A module in the workspace must not stand in for one of the action's.
    return {folder + name: text for name, text in files.items()} | {"click.py": "raise SystemExit(99)"}


@pytest.fixture
def forge(tmp_path):
    with GitHub() as github, Judge() as judge:
        repo = Repo(tmp_path, github.repository)
        with GitServer(repo.served, writers=[github.token]) as server:
            forge = Forge(tmp_path, repo, server, github, judge)
            forge.server = server
            yield forge
        check_traffic(github.requests)


@pytest.fixture
def recorded(forge, cli):
    """Commits files to main and records their baselines with the command, which is quicker than a job."""

    def record(files, *configs):
        sha = forge.repo.commit(files)
        env = {
            "OPENAI_API_KEY": KEY,
            "OPENAI_BASE_URL": forge.judge.url,
            "PATH": f"{forge.python}/bin:/usr/bin:/bin",
        }
        for config in configs or ["ragas.yml"]:
            done = cli("baseline", "--config", forge.repo.work / config, env=env)
            assert done.exit_code == 0, done.output
        forge.repo.branch("change")
        return sha

    return record


def test_basic(forge):
    repo, github, workflow = forge.repo, forge.github, f"{RECIPES}/basic.yml"
    main = repo.commit(application(forge))
    assert forge.push(workflow, main).passed
    assert json.loads(repo.read("ragas.yml/latest.json"))["run"]["commit"] == main
    assert forge.judge.keys == {KEY}

    repo.branch("change")
    run = forge.pull_request(workflow, repo.commit({"answers.json": DAMAGED}))
    assert not run.passed
    assert (run.result()["verdict"], run.result()["baseline"]["commit"]) == ("fail", main)
    ((key, failing),) = [(comment["id"], comment["body"]) for comment in github.comments]
    assert "Bananas" in failing and f"{forge.url}/artifacts/" in failing
    assert github.statuses[-1]["state"] == "failure"

    # The label starts the job again. The failed job saved its cache, so nothing is paid for or installed.
    head = repo.git("rev-parse", "HEAD")
    run = forge.pull_request(workflow, head, github.label("ragas-accept"))
    assert run.passed and run.result()["verdict"] == "fail"
    assert forge.judge.requests == 0 and "packages for scoring" not in run.log

    run = forge.pull_request(workflow, repo.commit({"answers.json": answers(Elm="The Elm room has 8 seats")}))
    assert run.passed and run.result()["verdict"] == "pass"
    assert [comment["id"] for comment in github.comments] == [key]
    assert "Bananas" not in github.comments[0]["body"] and github.statuses[-1]["state"] == "success"
    asked = [json.dumps(body) for body in forge.judge.chat_requests]
    assert 1 <= len(asked) <= 2 and all("Elm" in body for body in asked)


def test_a_broken_config_is_red_and_a_committed_result_is_not_published(forge, recorded):
    recorded(application(forge))
    forge.repo.git("add", "-f", ".ragas/out")
    assert not forge.pull_request(
        f"{RECIPES}/basic.yml", forge.repo.commit({"ragas.yml": "datset: x"})
    ).passed
    assert "datset" in forge.github.comments[0]["body"]
    assert forge.github.statuses[-1]["state"] == "error"


def test_an_action_that_cannot_start_leaves_no_earlier_verdict_standing(forge, recorded):
    recorded(application(forge))
    head = forge.repo.commit()
    assert forge.pull_request(f"{RECIPES}/basic.yml", head).passed
    (forge.folder / "action/requirements/core.txt").write_text("no-such-package==1 --hash=sha256:" + "0" * 64)
    run = forge.pull_request(f"{RECIPES}/basic.yml", head)
    assert not run.passed and "could not install itself" in run.log
    assert "could not start" in forge.github.comments[0]["body"]
    assert forge.github.statuses[-1]["state"] == "error"


def test_the_local_judges_model_is_saved_once_it_is_whole_and_then_restored(forge):
    # The application stands in for the download, and then fails, so that nothing is scored.
    name, revision = ENTAILMENT_MODEL.replace("/", "--"), REVISIONS[ENTAILMENT_MODEL]
    folder = f"~/.cache/huggingface/hub/models--{name}/snapshots/{revision}"
    download = (
        f"if [ -f {folder}/{FILES[-1]} ]; then echo found it; fi; mkdir -p {folder}; cd {folder}; touch $*"
    )
    config = "dataset: golden.jsonl\njudge: {provider: local}\nmetrics: [local_faithfulness]\n"
    forge.repo.commit(application(forge) | {"download.sh": download})
    forge.repo.branch("change")
    saved = []
    for file in (FILES[0], " ".join(FILES), FILES[0]):
        head = forge.repo.commit({"ragas.yml": f"{config}target: {{command: sh download.sh {file} >&2}}"})
        run = forge.pull_request(f"{RECIPES}/basic.yml", head)
        saved.append("Run Main Save the local models" in run.log)
    assert saved == [False, True, False] and "found it" in run.result()["error"]["output"]


def test_a_refused_push_is_red_and_names_the_permission(forge, recorded):
    before = recorded(application(forge))
    forge.server.readers, forge.server.writers = forge.server.writers, set()
    run = forge.push(f"{RECIPES}/basic.yml", forge.repo.commit(), before)
    assert not run.passed and "contents: write" in run.log


def test_a_run_that_is_killed_is_red_and_keeps_what_it_paid_for(forge, tmp_path):
    async def kill_midway(_):
        if (number := len(forge.judge.chat_requests)) > 18:
            await asyncio.sleep(2)
            if number == 19:
                os.kill(int((tmp_path / "pid").read_text()), signal.SIGKILL)
            await asyncio.sleep(60)

    config = CONFIG.replace("python3 app.py", f"'echo $PPID > {tmp_path}/pid; python3 app.py'")
    forge.repo.commit(application(forge, config=config))
    forge.repo.branch("change")
    head, forge.judge.on_chat = forge.repo.commit(), kill_midway
    assert not forge.pull_request(f"{RECIPES}/basic.yml", head).passed
    assert "left no result" in forge.github.comments[0]["body"]
    forge.judge.on_chat = None
    assert forge.pull_request(f"{RECIPES}/basic.yml", head).passed
    assert len(forge.judge.chat_requests) == 2 * len(FACTS) - 18


def test_committed_baseline(forge):
    repo, workflow = forge.repo, f"{RECIPES}/committed-baseline.yml"
    main = repo.commit(
        application(forge, config=CONFIG + "baseline: {store: file, path: evals/baseline.json}")
    )
    assert forge.run(workflow, forge.github.event("workflow_dispatch", main)).passed
    repo.git("pull", "-q", "origin", "main")
    repo.branch("change")
    run = forge.pull_request(workflow, repo.commit({"evals/baseline.json": None}), key=None)
    assert run.passed and run.result()["baseline"]["source"] == "evals/baseline.json"


def test_forks(forge, recorded):
    github, main = forge.github, recorded(application(forge))
    head, writing = forge.repo.commit({"README.md": "A typo less."}), github.permissions
    event, github.permissions = github.push(head, fork="stranger/handbook", base=main), READ_ONLY
    assert forge.pull_request(f"{RECIPES}/basic.yml", head, event, key=None).passed
    assert github.comments == []
    github.permissions = writing | {"actions": "read"}
    assert forge.run(f"{RECIPES}/forks.yml", github.completed(event, conclusion="success", sha=main)).passed
    assert len(github.comments) == 1
    assert [(status["sha"], status["state"]) for status in github.statuses] == [(head, "success")]


def test_merge_queue(forge, recorded):
    main = recorded(application(forge))
    queued = forge.repo.commit({"answers.json": DAMAGED})
    forge.github.push(queued, base=main)
    event = forge.github.enqueue(queued)
    run = forge.run(f"{RECIPES}/merge-queue.yml", event, ref=event.payload["merge_group"]["head_ref"])
    assert not run.passed and run.result()["baseline"]["commit"] == main
    assert [(status["sha"], status["state"]) for status in forge.github.statuses] == [(queued, "failure")]


def test_monorepo(forge, recorded):
    config = CONFIG + "paths: [app.py, answers.json]"
    files = application(forge, "services/search/", config) | application(forge, "services/support/", config)
    recorded(files, "services/search/ragas.yml", "services/support/ragas.yml")
    run = forge.pull_request(
        f"{RECIPES}/monorepo.yml", forge.repo.commit({"services/search/answers.json": DAMAGED})
    )
    results = [
        json.loads((folder / "result.json").read_text()) for _, folder in sorted(run.artifacts.items())
    ]
    assert [(result["verdict"], result["run"]["reused"]) for result in results] == [
        ("fail", False),
        ("pass", True),
    ]
    assert not run.passed and len(forge.github.comments) == 2
    assert len({status["context"] for status in forge.github.statuses}) == 2


def test_shards(forge, recorded):
    repo, workflow = forge.repo, f"{RECIPES}/shards.yml"
    before = recorded(application(forge))
    repo.branch("main")
    main = repo.commit()
    assert forge.push(workflow, main, before).passed
    stored = json.loads(repo.read("ragas.yml/latest.json"))
    assert (stored["run"]["commit"], len(stored["rows"])) == (main, len(FACTS))

    repo.branch("change")
    run = forge.pull_request(workflow, repo.commit({"answers.json": DAMAGED}))
    assert not run.passed and len(run.artifacts) == 4 and len(forge.github.comments) == 1
    assert (run.result()["verdict"], run.result()["metrics"]["faithfulness"]["mean"]) == ("fail", 0.5)


def replays_across_jobs(forge, workflow):
    """A refactor is free, also once main has a new prompt, and so is a second push of a bad prompt."""

    def write(body, number):
        passage, prompt, _ = last_message(body).splitlines()
        return f"Bananas grow under moon {number}." if prompt == "Guess." else f"{passage[:-1]} ({number})."

    def outcome(run):
        return run.passed, llm.calls(), forge.judge.requests

    repo = forge.repo
    config = CONFIG.replace("command: python3 app.py", "python: 'app:answer', replay: [LLM_URL]")
    with model(write=write) as llm:
        forge.env = {"LLM_URL": llm.url}
        main = repo.commit(application(forge, config=config) | {"app.py": ASKS_A_MODEL, "prompt.txt": "Say."})
        assert forge.push(workflow, main).passed and llm.calls() >= len(FACTS)

        repo.branch("change")
        head = repo.commit({"prompt.txt": "Guess."})
        passed, calls, _ = outcome(forge.pull_request(workflow, head))
        assert not passed and calls >= len(FACTS)
        assert outcome(forge.pull_request(workflow, repo.commit())) == (False, 0, 0)

        repo.git("switch", "-q", "main")
        assert forge.push(workflow, repo.commit({"prompt.txt": "Tell."}), main).passed and llm.calls()
        repo.branch("change", head)
        assert outcome(forge.pull_request(workflow, repo.commit({"prompt.txt": "Say."}))) == (True, 0, 0)


def test_replay(forge):
    replays_across_jobs(forge, f"{RECIPES}/basic.yml")


def test_replay_in_shards(forge):
    replays_across_jobs(forge, f"{RECIPES}/shards.yml")


def test_release(forge):
    def release(tag):
        sha = forge.repo.git("rev-parse", tag)
        event = forge.github.event("release", sha, action="released", release={"tag_name": tag})
        passed = forge.run(".github/workflows/release.yml", event, ref=f"refs/tags/{tag}").passed
        return passed, forge.repo.git("ls-remote", "origin", "refs/tags/v1")[:40]

    commits = {}
    for tag, version in (("v1.9.0", "1.9.0"), ("v1.10.0", "1.10.0"), ("v2.0.0", "1.10.0")):
        commits[tag] = forge.repo.commit({"src/ragas_action/version.py": f'VERSION = "{version}"\n'})
        forge.repo.git("tag", tag)
    forge.repo.git("push", "-q", "--tags", "origin")
    assert release("v1.10.0") == release("v1.9.0") == (True, commits["v1.10.0"])
    assert release("v2.0.0") == (False, commits["v1.10.0"])
