import pytest

from ragas_action.evalhub.access import embeddings_access, judge_access
from ragas_action.evalhub.spec import JobSpec
from tests.evalhub.jobs import job_spec, write_spec
from tests.standins.judge import Judge

MODEL, OTHER = "http://model.test", "http://other.test"
OWN = {"api-key": "model"}
ENV = {"OPENAI_API_KEY": "env"}
PROXY = {"judge_url": MODEL, "judge_api-key": "judge_api-key:ref"}


@pytest.mark.parametrize(
    ("parameters", "mounted", "env", "judge_key", "embeddings_key"),
    [
        ({}, {}, ENV, "env", "env"),
        ({}, {}, {"OPENAI_API_KEY": "sk-proj-madeUp"}, "", ""),
        ({}, OWN, ENV, "model", "model"),
        ({"judge_url": f"{MODEL}/v1/"}, OWN, {}, "model", "model"),
        ({"judge_url": f"{MODEL}/elsewhere"}, OWN, {}, "", "model"),
        ({"judge_url": OTHER}, OWN, ENV, "env", "model"),
        ({"judge_url": OTHER}, {}, ENV, "env", ""),
        ({"judge_url": OTHER, "judge_api_key": "given"}, {}, {}, "given", ""),
        ({"judge_url": OTHER, "judge_api_key": "given", "embedding_url": OTHER}, OWN, ENV, "given", "given"),
        ({"embedding_url": OTHER}, OWN, {}, "model", ""),
        ({}, PROXY, {}, "judge_api-key:ref", ""),
        ({"judge_url": OTHER}, PROXY, {}, "", ""),
        ({}, {"embedding_url": OTHER, "embedding_api-key": "vectors"} | OWN, {}, "model", "vectors"),
    ],
)
def test_each_key_goes_only_to_its_own_endpoint(parameters, mounted, env, judge_key, embeddings_key):
    spec = JobSpec.model_validate(job_spec(MODEL, parameters))
    judge = judge_access(spec, mounted, env)
    assert (judge.key, embeddings_access(spec, mounted, env, judge).key) == (judge_key, embeddings_key)


def test_a_separate_judge_never_sees_the_models_mounted_key(cli, tmp_path):
    (tmp_path / "api-key").write_text("the-models-key\n")
    with Judge() as model, Judge() as judge:
        spec = job_spec(model.url, {"judge_url": judge.url, "metrics": ["answer_relevancy"]})
        spec["model"]["auth"] = {"secret_ref": tmp_path.as_uri()}
        env = {"EVALHUB_MODE": "local", "OPENAI_API_KEY": "the-judges-key"}
        assert cli("job", write_spec(tmp_path, spec), env=env).exit_code == 0
    assert (model.keys, model.chat_requests) == ({"the-models-key"}, [])
    assert (judge.keys, judge.embedding_requests) == ({"the-judges-key"}, [])


@pytest.mark.parametrize(
    ("metric", "has_judge", "exit_code"),
    [
        ("answer_relevancy", True, 0),
        ("exact_match", False, 0),
        ("faithfulness", False, 2),
        ("answer_similarity", False, 2),
    ],
)
def test_a_job_on_recorded_answers_needs_a_url_only_for_what_a_model_scores(
    cli, tmp_path, judge, metric, has_judge, exit_code
):
    parameters = {"metrics": [metric]} | ({"judge_url": judge.url, "judge_model": "j"} if has_judge else {})

    run = cli("job", write_spec(tmp_path, job_spec("", parameters)))

    assert (run.exit_code, bool(judge.embedding_requests)) == (exit_code, has_judge), run.output
    assert ("`model.url` is missing" in run.output) == bool(exit_code)
