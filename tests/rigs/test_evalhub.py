import base64
import json
import re
from pathlib import Path

import pytest
import requests

from ragas_action.metrics.catalog import SUITES
from tests.evalhub.jobs import DATASET, job_spec, write_spec
from tests.rigs.evalhub import LOGIN, evalhub, eventually, free_port, pull, registry

pytestmark = pytest.mark.rig

ENV = {"REGISTRY_USERNAME": LOGIN[0], "REGISTRY_PASSWORD": LOGIN[1], "REGISTRY_INSECURE": "true"}


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    with registry(tmp_path_factory.mktemp("registry"), basic=True) as host:
        yield host


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    with evalhub(tmp_path_factory.mktemp("evalhub"), ENV) as url:
        yield url


@pytest.fixture
def submit(jobs, judge):
    """Submits a job, and returns it as the server shows it at its end."""

    def submit(benchmark, parameters=None, **fields):
        parameters = {"data_path": str(DATASET), "max_workers": 4, **(parameters or {})}
        request = {
            "name": "test",
            "model": {"name": "my-model", "url": judge.url},
            "benchmarks": [{"id": benchmark, "provider_id": "ragas", "parameters": parameters}],
        }
        created = requests.post(jobs, json=request | fields, timeout=30)
        assert created.ok, created.text

        def ended():
            job = requests.get(f"{jobs}/{created.json()['resource']['id']}", timeout=30).json()
            return job["status"]["state"] not in ("pending", "running") and job

        return eventually(ended)

    return submit


@pytest.fixture
def push(cli, tmp_path, judge):
    spec = job_spec(judge.url, {"metrics": ["exact_match"]})
    return lambda env: cli("job", write_spec(tmp_path, spec), env=env)


@pytest.mark.parametrize("suite", ["ragas_rag_default", "ragas_rag_full"])
def test_each_suite_completes_whole_and_its_artifact_can_be_pulled(submit, guarded, suite):
    coordinates = {"oci_host": guarded, "oci_repository": "evals/rag", "annotations": {"team": "search"}}
    job = submit(suite, {"num_examples": 2}, exports={"oci": {"coordinates": coordinates}})
    assert job["status"]["state"] == "completed", job["status"]
    (result,) = job["results"]["benchmarks"]
    assert set(result["metrics"]) == set(SUITES[suite])
    assert result["test"]["primary_score"] == result["metrics"]["faithfulness"]
    assert result["test"]["pass"] is True

    manifest, rows = pull(result["artifacts"]["oci_reference"])
    assert manifest["artifactType"] == "application/vnd.eval-hub.github.io"
    assert manifest["annotations"]["io.github.eval-hub.job_id"] == job["resource"]["id"]
    assert manifest["annotations"]["team"] == "search"
    assert [set(row) >= {"user_input", *SUITES[suite]} for row in rows] == [True, True]


def test_a_low_score_completes_and_the_server_applies_the_threshold(submit, tmp_path):
    row = {
        "user_input": "Why?",
        "response": "Owls hunt mice.",
        "retrieved_contexts": ["Tides follow the moon."],
    }
    unscorable = row | {"user_input": "When?", "response": ""}
    (tmp_path / "poor.json").write_text(json.dumps([row | {"reference": "Tides."}, unscorable]))
    job = submit("ragas_rag_default", {"data_path": str(tmp_path / "poor.json")})
    assert job["status"]["state"] == "completed", job["status"]
    assert job["results"]["benchmarks"][0]["test"]["pass"] is False
    assert "context_recall 1" in job["status"]["benchmarks"][0]["warning_message"]["message"]


@pytest.mark.parametrize("fault", ["data", "judge"])
def test_a_broken_job_shows_as_failed_with_its_message(submit, fault):
    parameters, message = {
        "data": ({"data_path": "gone.jsonl"}, "There is no gone.jsonl"),
        "judge": ({"judge_url": f"http://127.0.0.1:{free_port()}"}, "no connection could be made"),
    }[fault]
    job = submit("ragas_rag_default", parameters)
    assert job["status"]["state"] == "failed"
    assert message in job["status"]["benchmarks"][0]["error_message"]["message"]


def pushed_rows(run):
    assert run.exit_code == 0, run.output
    return pull(re.search("Pushed: (.*)", run.output)[1])[1]


def test_an_open_registry_named_by_the_environment_alone(push, tmp_path):
    with registry(tmp_path, basic=False) as host:
        assert len(pushed_rows(push({"REGISTRY_URL": f"http://{host}/team/evals"}))) == 3


def test_the_login_may_come_from_a_docker_config(push, guarded, tmp_path):
    auth = base64.b64encode(":".join(LOGIN).encode()).decode()
    (tmp_path / "config.json").write_text(json.dumps({"auths": {guarded: {"auth": auth}}}))
    env = {"REGISTRY_URL": guarded, "OCI_INSECURE": "true", "OCI_AUTH_CONFIG_PATH": "config.json"}
    assert len(pushed_rows(push(env | {"HOME": str(tmp_path)}))) == 3


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"REGISTRY_PASSWORD": "not-the-password"}, "login that it accepts"),
        ({"REGISTRY_USERNAME": ""}, "login that it accepts"),
        ({"REGISTRY_INSECURE": "false"}, "no TLS connection"),
    ],
)
def test_a_refused_push_exits_2_and_keeps_the_results(push, guarded, tmp_path, change, message):
    run = push(ENV | {"REGISTRY_URL": guarded, "HOME": str(tmp_path)} | change)
    assert run.exit_code == 2
    assert message in run.output
    assert "password" not in run.output
    assert len(Path(".ragas/out/results.jsonl").read_text().splitlines()) == 3
