import json
import re
from pathlib import Path

import pytest
import yaml

from ragas_action.metrics.catalog import SUITES
from tests.evalhub.jobs import DATASET, EXAMPLE, job_spec, write_spec
from tests.standins.judge import completion, error, prompt_of
from tests.standins.service import service

FAST = {"metrics": ["exact_match"]}


@pytest.fixture
def hub():
    with service(lambda _: (204, b"")) as hub:
        yield hub


@pytest.fixture
def job(cli, tmp_path, judge):
    def job(parameters=None, env=None, **fields):
        return cli("job", write_spec(tmp_path, job_spec(judge.url, parameters, **fields)), env=env)

    return job


def events(hub):
    return [request.json["benchmark_status_event"] for request in hub.seen]


def stored():
    return json.loads(Path(".ragas/out/result.json").read_text())


def test_with_no_callback_the_scores_are_printed_and_written(job, judge):
    run = job()
    assert run.exit_code == 0, run.output
    assert list(stored()["metrics"]) == list(SUITES["ragas_rag_default"])
    assert re.search(r"faithfulness: \d\.\d", run.output)
    files = {"result.json", "report.md", "report.html", "junit.xml", "rows.csv", "results.jsonl"}
    assert {path.name for path in Path(".ragas/out").iterdir()} == files
    assert {body["model"] for body in judge.chat_requests + judge.embedding_requests} == {"my-model"}
    assert not any("max_tokens" in body or "max_completion_tokens" in body for body in judge.chat_requests)
    assert judge.peak == 1


def test_the_full_suite_reports_its_phases_and_eleven_metrics(job, hub):
    run = job(benchmark_id="ragas_rag_full", benchmark_index=2, callback_url=hub.url, num_examples=1)
    assert run.exit_code == 0, run.output
    *running, done = events(hub)
    phases = ["initializing", "loading_data", "running_evaluation", "post_processing"]
    assert [event["phase"] for event in running] == phases
    assert {request.path for request in hub.seen} == {"/api/v1/evaluations/jobs/example/events"}
    assert (done["status"], done["id"], done["benchmark_index"]) == ("completed", "ragas_rag_full", 2)
    assert list(done["metrics"]) == list(SUITES["ragas_rag_full"])
    assert done["overall_score"] == done["metrics"]["faithfulness"]
    assert len(stored()["rows"]) == 1


def test_parameters_reach_the_judge_and_a_low_score_is_still_completed(job, judge, hub, tmp_path):
    row = {"q": "Why?", "said": "Owls hunt mice.", "found": ["Tides follow the moon."], "gold": "Tides."}
    (tmp_path / "own.json").write_text(json.dumps([row]))
    parameters = {
        "data_path": "own.json",
        "column_map": {
            "q": "user_input",
            "said": "response",
            "found": "retrieved_contexts",
            "gold": "reference",
        },
        "metrics": ["faithfulness", "semantic_similarity", "nv_accuracy"],
        "max_tokens": 77,
        "temperature": 0,
        "judge_model": "big",
        "judge_url": None,
        "embedding_model": "small",
        "max_wokers": 3,
    }
    run = job(parameters, env={"SERVICE_URL": hub.url})
    assert run.exit_code == 0, run.output
    assert list(events(hub)[-1]["metrics"]) == parameters["metrics"]
    assert events(hub)[-1]["overall_score"] == 0
    assert {(body["model"], body["max_tokens"], body["temperature"]) for body in judge.chat_requests} == {
        ("big", 77, 0)
    }
    assert {body["model"] for body in judge.embedding_requests} == {"small"}
    assert "Did you mean 'max_workers'?" in run.output


@pytest.mark.parametrize("rows", [1, 3])
def test_one_bad_judge_reply_does_not_fail_the_job(job, judge, hub, rows):
    answer = json.loads(DATASET.read_text().splitlines()[0])["response"]

    def garble(body):
        if answer in prompt_of(body) and "noncommittal" in prompt_of(body):
            return completion(body, ["I would rather not."] * body.get("n", 1))
        return None

    judge.on_chat = garble
    run = job(callback_url=hub.url, num_examples=rows)
    assert run.exit_code == 0, run.output
    done = events(hub)[-1]
    assert done["status"] == "completed"
    assert ("answer_relevancy" in done["metrics"]) == (rows > 1)
    assert f"answer_relevancy {rows - 1}" in done["warning_message"]["message"]


def test_a_judge_that_never_makes_sense_fails_the_job(job, judge):
    judge.on_chat = lambda body: completion(body, ["No."] * body.get("n", 1))
    assert job(num_examples=1).exit_code == 2


@pytest.mark.parametrize(
    ("parameters", "fields", "message"),
    [
        ({}, {"model": {"name": "m"}}, "`model.url` is missing"),
        ({}, {"benchmark_id": "ragas_rag_ful"}, "Did you mean 'ragas_rag_full'?"),
        ({"metrics": ["faithfullness"]}, {}, "Did you mean 'faithfulness'?"),
        ({"max_workers": "many"}, {}, "parameters.max_workers"),
        ({"data_path": "gone.jsonl"}, {}, "There is no gone.jsonl"),
        (
            {},
            {"exports": {"oci": {"coordinates": {"oci_host": "h", "oci_repository": "A B"}}}},
            "OCI reference",
        ),
    ],
)
def test_a_bad_job_fails_before_any_call(job, judge, hub, parameters, fields, message):
    run = job(parameters, callback_url=hub.url, **fields)
    assert run.exit_code == 2
    assert message in run.output
    failed = events(hub)[-1]
    assert failed["status"] == "failed"
    assert message in failed["error_message"].pop("message")
    assert failed["error_message"] == {"message_code": "job_failed", "message_origin": "adapter"}
    assert stored()["verdict"] == "error"
    assert judge.chat_requests == []


def test_a_refused_key_fails_the_job_and_appears_nowhere(job, judge, hub):
    key = "sk-only-for-the-judge"
    judge.on_chat = lambda _: error(401, f"Incorrect API key provided: {key}")
    run = job({"judge_api_key": key}, env={"LOG_LEVEL": "debug"}, callback_url=hub.url)
    assert (run.exit_code, events(hub)[-1]["status"]) == (2, "failed")
    assert judge.keys == {key}
    files = b"".join(path.read_bytes() for path in Path(".ragas").rglob("*") if path.is_file())
    assert key not in run.output + json.dumps(events(hub)) + files.decode(errors="replace")


def test_a_result_that_cannot_be_delivered_is_kept_and_exits_2(job):
    with service(lambda _: (404, {"message": "no such job"})) as hub:
        run = job(FAST, callback_url=hub.url)
    assert run.exit_code == 2
    assert "did not take the completed event: it answered HTTP 404" in run.output
    assert stored()["metrics"]["exact_match"]["scored"] == 3


def test_a_passing_fault_of_the_server_is_retried(job):
    script = iter([503, 503, 204])
    with service(lambda _: (next(script), b"")) as hub:
        assert job(FAST, callback_url=hub.url).exit_code == 0
    assert [event["status"] for event in events(hub)] == ["running", "completed", "completed"]


def test_a_working_folder_that_cannot_be_written_is_no_obstacle(job, tmp_path, monkeypatch):
    (tmp_path / ".ragas").write_text("in the way, even of root")
    monkeypatch.setattr("ragas_action.evalhub.job.DATA_FOLDERS", [tmp_path / "no-volume"])
    run = job(FAST)
    assert run.exit_code == 0, run.output
    assert Path(re.search("Reports: (.*)", run.output)[1], "result.json").is_file()


def test_the_environment_names_the_spec(cli, tmp_path, judge):
    path = write_spec(tmp_path, job_spec(judge.url, FAST))
    assert cli("job", env={"EVALHUB_JOB_SPEC_PATH": str(path)}).exit_code == 0
    assert "Local mode has no default" in cli("job", env={"EVALHUB_MODE": "local"}).output
    path.write_text('{"id": ')
    broken = cli("job", path)
    assert (broken.exit_code, "line 1 column 8" in broken.output) == (2, True)


def test_the_provider_lists_the_suites_metrics():
    benchmarks = yaml.safe_load((EXAMPLE / "provider.yaml").read_text())["benchmarks"]
    assert {benchmark["id"]: tuple(benchmark["metrics"]) for benchmark in benchmarks} == {
        name: SUITES[name] for name in ("ragas_rag_default", "ragas_rag_full")
    }
