"""The action's own steps, without a runner. tests/rigs/test_act.py runs them through action.yml."""

import json
import re

import pytest

from ragas_action.action.__main__ import main
from tests.standins.github import GitHub


@pytest.fixture
def step(tmp_path, monkeypatch):
    """step("prepare", mode="merge") gives the outputs, with the exit code as `code`."""
    monkeypatch.chdir(tmp_path)
    with GitHub() as github:
        events = {
            "pull_request": github.push("a" * 40),
            **{name: github.event(name, "a" * 40) for name in ("push", "schedule", "workflow_run")},
        }

        def run(which, event="pull_request", ref="refs/heads/main", server="github.localhost", **inputs):
            env = github.env(events[event], tmp_path / "runner")
            env |= {
                "GITHUB_REF": ref,
                "GITHUB_SERVER_URL": f"http://{server}:9",
                "RUNNER_TEMP": str(tmp_path),
            }
            with monkeypatch.context() as patch:
                for name, value in (env | {f"INPUT_{k.upper()}": v for k, v in inputs.items()}).items():
                    patch.setenv(name, value)
                code = main(which)
            written = re.findall(
                r"(?s)([\w-]+)<<(\w+)\n(.*?)\n\2\n", (tmp_path / "runner/output").read_text()
            )
            return {name: value for name, _, value in written} | {"code": code}

        run.github = github
        yield run


@pytest.mark.parametrize(
    ("given", "records", "gates"),
    [
        ({}, False, True),
        ({"event": "push"}, True, False),
        ({"event": "push", "record": "False"}, False, True),
        ({"event": "push", "ref": "refs/heads/topic"}, False, True),
        ({"event": "push", "ref": "refs/tags/main"}, False, True),
        ({"event": "push", "ref": "refs/heads/release", "record": "true"}, True, False),
        ({"event": "schedule"}, False, True),
        ({"event": "push", "shard": "1/2"}, False, False),
        ({"event": "push", "mode": "merge"}, True, False),
        ({"mode": "merge"}, False, True),
        ({"mode": "publish"}, False, True),
        ({"event": "workflow_run", "mode": "publish"}, False, False),
    ],
)
def test_what_each_event_does(step, given, records, gates):
    outputs = step("prepare", **given)
    assert (json.loads(outputs["plan"])["records"], json.loads(outputs["gates"])) == (records, gates)


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"mode": "mrege"}, "Did you mean 'merge'?"),
        ({"shard": "0/4"}, "Write I/N"),
        ({"shard": "1/4", "mode": "merge"}, "takes no shard"),
        ({"results": "folder"}, "reads no results"),
        ({"record": "true"}, "cannot record"),
        ({"mode": "merge", "results": ".ragas/out/parts"}, "another folder"),
        ({"mode": "merge", "server": "127.0.0.1"}, "Enterprise Server"),
    ],
)
def test_a_wrong_input_is_named(step, capsys, given, said):
    assert step("prepare", **given) == {"code": 2}
    assert said in capsys.readouterr().out


def test_each_config_name_and_shard_has_its_own_cache_and_artifact_and_each_run_its_own_key(step):
    variants = [{}, {"config": "a/ragas.yml"}, {"name": "a b"}, {"name": "a,b"}, {"shard": "1/2"}]
    outputs = [step("prepare", **variant) for variant in variants]
    prefixes = {each["cache-fallback"].split()[0] for each in outputs}
    assert len(prefixes) == len({each["upload-name"] for each in outputs}) == len(variants)
    assert all(re.fullmatch(r"[\w-]+", each["cache-key"] + each["upload-name"]) for each in outputs)
    assert outputs[0]["cache-key"] != step("prepare")["cache-key"]
    assert outputs[1]["cache-path"] == "a/.ragas/cache/change"


def test_a_pull_request_restores_mains_cache_beside_its_own_and_main_never_gets_the_latter(step, tmp_path):
    change = step("prepare")
    step("evaluate", plan=change["plan"])
    assert (tmp_path / change["cache-path"]).is_dir()
    main = step("prepare", event="push")
    assert not (tmp_path / change["cache-path"]).exists()
    assert (main["cache-path"], "base-key" in main) == (change["base-path"], False)
    assert main["cache-key"].startswith(change["base-key"])
    assert not change["cache-key"].startswith((*main["cache-fallback"].split(), change["base-fallback"]))


def test_nothing_is_uploaded_on_enterprise_server_or_when_turned_off(step):
    assert "upload-name" not in step("prepare", server="127.0.0.1")
    assert "upload-name" not in step("prepare", upload_artifact="false")


def test_a_job_with_secrets_saves_no_cache_of_what_may_be_a_fork(step):
    assert "cache-key" not in step("prepare", event="workflow_run")


def test_stale_reports_are_removed_and_a_link_is_not_followed(step, tmp_path):
    for folder in (".ragas/out", "elsewhere"):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "result.json").write_text('{"verdict": "pass"}')
    step("prepare")
    assert not (tmp_path / ".ragas/out").exists()
    (tmp_path / ".ragas/out").symlink_to(tmp_path / "elsewhere")
    assert step("publish", plan=step("prepare")["plan"])["exit-code"] == "2"
    assert (tmp_path / "elsewhere/result.json").exists()


@pytest.mark.parametrize("mode", ["run", "merge"])
def test_an_error_is_published_before_it_fails_the_job(step, mode):
    plan = step("prepare", mode=mode)["plan"]
    assert step("evaluate", plan=plan) == {"cache-unchanged": "true", "code": 0}
    published = step("publish", plan=plan)
    assert (published["verdict"], published["exit-code"]) == ("error", "2")
    assert len(step.github.comments) == 1


@pytest.mark.parametrize("given", [{"event": "push"}, {"shard": "1/2"}])
def test_where_no_gate_follows_an_error_fails_the_step_itself(step, given):
    plan = step("prepare", **given)["plan"]
    assert step("evaluate", given.get("event", "pull_request"), plan=plan)["code"] == 2
