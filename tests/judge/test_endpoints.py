"""How real judge endpoints differ and fail, each over HTTP."""

import asyncio
import json
import socket
from itertools import count

import pytest
from aiohttp import web

from tests.evals import golden, scores
from tests.standins.judge import Judge, completion, embedding_items, error, prompt_of, right_reply

KEY = "sk-test-4f9a7c2e81d3b6a05e7f"
WITH_KEY = {"OPENAI_API_KEY": KEY}
DECOY = '{"statements": []}'


def assert_rightly_scored(result):
    assert result.verdict == "pass", result.reason
    assert set(scores(result, "faithfulness")) == set(scores(result, "context_precision")) == {1}
    assert all(metric.scored == len(result.rows) for metric in result.metrics.values())


def on_first(times, respond):
    seen = count()
    return lambda body: respond(body) if next(seen) < times else None


def on_row(marker, respond):
    return lambda body: respond(body) if marker in prompt_of(body) else None


@pytest.mark.parametrize(
    "wrap",
    [
        "```json\n%s\n```",
        "Here is my assessment {as asked}:\n%s\nI hope it helps.",
        f'<think>Perhaps {DECOY}, or {{"reason": "x", "verdict": 0}}.</think>\n%s',
        f"Perhaps {DECOY}.\n</think>\n\n%s",
    ],
    ids=["fence", "prose", "think block", "think block opened by the template"],
)
def test_json_is_found_wherever_the_judge_puts_it(project, judge, wrap):
    judge.on_chat = lambda body: completion(body, [wrap % right_reply(body)] * body.get("n", 1))

    assert_rightly_scored(project.write(judge).run())


def reasoning_model(body):
    if "max_tokens" in body:
        return error(
            400,
            "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
            param="max_tokens",
        )
    for name in ("temperature", "top_p"):
        if name in body:
            return error(400, f"Unsupported value: '{name}' is not supported with this model.", param=name)
    return None


def refusing(is_refused, message, status=400):
    return lambda body: error(status, message) if is_refused(body) else None


def form_of(body):
    return body.get("response_format", {}).get("type")


@pytest.mark.parametrize(
    ("quirk", "refusals", "settled"),
    [
        (reasoning_model, 3, lambda body: body["max_completion_tokens"] == 1024),
        (
            refusing(lambda body: "top_p" in body, "`temperature` and `top_p` cannot both be specified."),
            1,
            lambda body: body["temperature"] == 0.01,
        ),
        (
            refusing(
                lambda body: form_of(body) == "json_object", "'response_format.type' must be 'json_schema'"
            ),
            0,
            lambda body: body["response_format"]["json_schema"]["strict"],
        ),
        (
            refusing(
                lambda body: form_of(body) == "json_schema", "This response_format type is unavailable now"
            ),
            1,
            lambda body: form_of(body) == "json_object",
        ),
        (refusing(form_of, "response_format is not supported", 500), 2, lambda body: not form_of(body)),
        (refusing(form_of, "Bad request", 422), 2, lambda body: not form_of(body)),
    ],
    ids=["reasoning", "claude", "lm studio", "json mode only", "no json mode", "unexplained"],
)
def test_what_a_server_refuses_is_learnt_once(project, judge, quirk, refusals, settled):
    judge.on_chat = quirk

    assert_rightly_scored(project.write(judge, golden(8)).run())

    assert sum(quirk(body) is not None for body in judge.chat_requests) == refusals
    assert settled(judge.chat_requests[-1])


def test_a_refused_n_is_left_out_of_every_request_that_starts_afterwards(project, judge):
    judge.on_chat = refusing(lambda body: "n" in body, "'n' : number must be at most 1")

    assert_rightly_scored(project.write(judge, golden(8), judge_settings={"concurrency": 2}).run())

    assert sum("n" in body for body in judge.chat_requests) in (1, 2)


def test_samples_come_from_one_call_or_from_separate_ones_where_n_is_ignored(project, judge):
    project.write(judge, metrics="answer_relevancy").run()
    assert [body["n"] for body in judge.chat_requests] == [3] * 4

    judge.reset()
    judge.on_chat = lambda body: completion(body, [right_reply(body)])
    result = project.write(judge, metrics="answer_relevancy", judge_settings={"model": "other"}).run()
    assert (len(judge.chat_requests), result.metrics["answer_relevancy"].scored) == (12, 4)


def test_a_reply_that_is_cut_off_is_asked_again_with_more_room(project, judge):
    fragment = '{"reason": "x", "verdict": 0}'
    judge.on_chat = lambda body: completion(body, [fragment], "length") if body["max_tokens"] < 4000 else None

    assert_rightly_scored(project.write(judge).run())


@pytest.mark.parametrize(
    "trouble",
    [
        lambda _: error(429, "Slow down.", {"retry-after-ms": "20"}),
        lambda _: error(429, "Slow down.", {"Retry-After": "0"}),
        lambda _: error(503, "Overloaded.", {"Retry-After": "0"}),
        lambda _: ConnectionError(),
        lambda _: web.json_response({"error": {"message": "Upstream failed."}}),
    ],
    ids=["429 in ms", "429", "503", "dropped", "an error sent as 200"],
)
def test_passing_trouble_loses_no_row(project, judge, trouble):
    seen = count()
    judge.on_chat = lambda body: trouble(body) if next(seen) in (0, 5, 6, 11) else None

    result = project.write(judge).run()

    assert_rightly_scored(result)
    assert result.usage.retries == 4


def test_a_request_that_hangs_is_given_up_and_sent_again(project, judge):
    seen = count()
    judge.on_chat = lambda _: asyncio.sleep(60) if next(seen) == 3 else None

    assert_rightly_scored(project.write(judge, judge_settings={"timeout": 1}).run())


@pytest.mark.parametrize(
    ("refusal", "cause", "fix"),
    [
        (lambda _: error(429, "You exceeded your quota.", code="insufficient_quota"), "quota", "billing"),
        (lambda _: error(401, f"Incorrect API key provided: {KEY}"), "Incorrect API key", "OPENAI_API_KEY"),
        (lambda _: error(403, "No access to this model."), "No access", "judge-1"),
        (lambda _: error(404, "The model does not exist."), "does not exist", "judge.model"),
        (
            lambda _: web.json_response([{"error": {"message": "API key not valid."}}], status=400),
            "not valid",
            "KEY",
        ),
        (lambda _: error(429, "Come back tomorrow.", {"Retry-After": "86400"}), "tomorrow", "quota"),
        (lambda _: web.Response(status=307, headers={"Location": "http://127.0.0.1:9/"}), "307", "judge.url"),
    ],
    ids=["quota", "401", "403", "404", "gemini", "daily limit", "redirect"],
)
def test_a_refusal_for_good_ends_the_run_after_one_request(project, judge, refusal, cause, fix):
    judge.on_chat = refusal

    result = project.write(judge, golden(20)).run(env=WITH_KEY)

    assert (project.last.exit_code, result.error.stage, len(judge.chat_requests)) == (2, "judge", 1)
    assert cause in result.error.what
    assert fix in result.error.fix
    assert KEY.encode() not in project.stored_bytes()


def test_nothing_listening_ends_the_run_and_the_urls_password_is_shown_nowhere(project):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        project.write(judge=None)
        config = f"dataset: golden.jsonl\njudge: {{model: m, url: 'http://me:hunter2pass@{address}'}}\n"
        (project.folder / "ragas.yml").write_text(config)
        result = project.run()

    assert project.last.exit_code == 2
    assert f"http://{address}/v1" in result.error.what
    assert b"hunter2pass" not in project.stored_bytes()


def test_a_judge_that_never_gives_json_is_not_paid_for_the_whole_set(project, judge):
    judge.on_chat = lambda body: completion(body, ["I would rather chat."])

    result = project.write(
        judge, golden(200), metrics="faithfulness", judge_settings={"concurrency": 4}
    ).run()

    assert "JSON" in result.error.fix
    assert len(judge.chat_requests) < 200


@pytest.mark.parametrize(
    ("refusal", "cause"),
    [
        (lambda _: error(400, "The prompt was filtered.", code="content_filter"), "content filter"),
        (lambda body: completion(body, [None], "content_filter"), "content filter"),
        (lambda _: error(400, "This model's maximum context length is 8192 tokens."), "context window"),
    ],
)
def test_a_row_that_the_judge_will_not_take_is_unscored_with_its_cause(project, judge, refusal, cause):
    judge.on_chat = on_row("L1x", refusal)

    result = project.write(judge, metrics="faithfulness").run()

    assert scores(result, "faithfulness") == [None, 1, 1, 1]
    assert cause in result.rows[0].cells["faithfulness"].cause


def test_a_first_row_that_breaks_the_server_does_not_end_the_run(project, judge):
    judge.on_chat = on_row("L1x", lambda _: error(500, "Internal error.", {"Retry-After": "0"}))

    result = project.write(judge, golden(6)).run()

    assert scores(result, "faithfulness") == [None, 1, 1, 1, 1, 1]


def test_a_server_that_answers_one_at_a_time_is_not_queued_past_the_deadline(project):
    with Judge(latency=0.05, capacity=1, queue=True) as judge:
        result = project.write(judge, golden(5, passages=4), judge_settings={"timeout": 1}).run()

    assert_rightly_scored(result)


def test_embeddings_are_ordered_by_index_and_a_large_batch_is_split(project, judge):
    expected = project.write(judge, golden(12), metrics="answer_similarity").run()

    def picky(body):
        if len(body["input"]) > 5:
            return error(413, "At most 5 inputs.")
        return web.json_response({"data": embedding_items(body | {"encoding_format": "float"})[::-1]})

    judge.on_embed = picky
    result = project.write(judge, metrics="answer_similarity", embeddings={"model": "other"}).run()

    assert scores(result, "answer_similarity") == scores(expected, "answer_similarity")
    assert len(set(scores(result, "answer_similarity"))) > 1


def test_a_server_that_refuses_base64_is_asked_for_numbers(project, judge):
    judge.on_embed = refusing(lambda body: "encoding_format" in body, "Unsupported encoding_format.")

    assert project.write(judge, metrics="answer_similarity").run().metrics["answer_similarity"].scored == 4


def test_vectors_that_cannot_be_compared_give_no_score_and_are_not_asked_for_again(project, judge):
    judge.on_embed = lambda body: web.json_response({"data": [{"embedding": [0, 0]}] * len(body["input"])})

    result = project.write(judge, metrics="answer_similarity").run()

    assert "one vector for each text" in result.rows[0].cells["answer_similarity"].cause
    assert (result.verdict, judge.requests) == ("error", 1)


def test_one_text_past_the_embedding_models_window_costs_only_its_row(project, judge):
    too_long = error(400, "This model's maximum context length is 8192 tokens.")
    judge.on_embed = lambda body: error(400, too_long.text) if "L2x" in json.dumps(body["input"]) else None

    result = project.write(judge, metrics="answer_similarity").run()

    assert [value is None for value in scores(result, "answer_similarity")] == [False, True, False, False]
