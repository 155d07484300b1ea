"""One row's trouble stays with that row, and a judge that is gone ends the run."""

import asyncio

import pytest

from tests.evals import golden, scores
from tests.standins.judge import completion, error, prompt_of

RECALL = {"metrics": "context_recall"}


@pytest.mark.parametrize("marker", ["L1x", "L3x"], ids=["the first row", "a later row"])
def test_a_complaint_about_one_row_does_not_change_how_the_others_are_judged(project, judge, marker):
    complaint = "Cannot process the input 'the temperature of n samples, in plain grammar'."
    judge.on_chat = lambda body: error(400, complaint) if marker in prompt_of(body) else None

    result = project.write(judge, golden(8), judge_settings={"concurrency": 1}, **RECALL).run()

    assert scores(result, "context_recall").count(1) == 7
    others = [body for body in judge.chat_requests if marker not in prompt_of(body)]
    assert {(body["temperature"], body["response_format"]["type"]) for body in others} == {
        (0.01, "json_schema")
    }


def test_a_judge_that_rejects_everything_ends_the_run_after_three_rows(project, judge):
    judge.on_chat = lambda _: error(400, "Invalid model name passed in.")

    result = project.write(judge, golden(30), **RECALL).run()

    assert "Invalid model name" in result.error.what
    assert len(judge.chat_requests) <= 12


def test_a_judge_that_hangs_for_good_ends_the_run_after_four_timeouts(project, judge):
    judge.on_chat = lambda _: asyncio.sleep(60) if len(judge.chat_requests) > 1 else None

    result = project.write(
        judge, golden(30), judge_settings={"timeout": 0.5, "concurrency": 1}, **RECALL
    ).run()

    assert "judge.timeout" in result.error.fix
    assert len(judge.chat_requests) == 1 + 4


def test_a_larger_max_tokens_that_does_not_fit_the_context_is_left_to_the_server(project, judge):
    def small_context(body):
        if body.get("max_tokens", 0) > 3000:
            return error(400, "This model's maximum context length is 4096 tokens. You requested 5000.")
        return completion(body, ["{"], "length") if "max_tokens" in body else None

    judge.on_chat = small_context

    assert scores(project.write(judge, **RECALL).run(), "context_recall") == [1] * 4


def test_the_max_tokens_that_one_reply_needed_is_given_to_those_that_were_waiting(project, judge):
    judge.on_chat = lambda body: completion(body, ["{"], "length") if body["max_tokens"] < 4000 else None

    result = project.write(judge, golden(20), judge_settings={"concurrency": 1}, **RECALL).run()

    assert scores(result, "context_recall") == [1] * 20
    assert len(judge.chat_requests) <= 20 + 3


def test_a_reply_that_is_cut_off_at_the_servers_own_limit_is_said_to_be(project, judge):
    def capped(body):
        if (body.get("max_tokens") or body.get("max_completion_tokens") or 0) > 4096:
            return error(400, "max_tokens is too large. This model supports at most 4096.")
        return completion(body, ["{"], "length")

    judge.on_chat = capped

    result = project.write(judge, golden(1), **RECALL).run()

    assert "cut off" in result.rows[0].cells["context_recall"].cause


def test_llama_cpps_shared_context_filling_up_is_no_fault_of_the_row(project, judge):
    full = "Context size has been exceeded."
    judge.on_chat = lambda _: error(500, full) if len(judge.chat_requests) == 2 else None

    assert scores(project.write(judge, **RECALL).run(), "context_recall") == [1] * 4


def test_geminis_words_for_a_row_past_the_window_are_known(project, judge):
    judge.on_chat = lambda _: error(400, "The input token count (9) exceeds the maximum number of tokens.")

    assert project.write(judge, **RECALL).run().rows[0].cells["context_recall"].state == "refused"


def test_embeddings_that_never_work_end_the_run_with_the_servers_words(project, judge):
    judge.on_embed = lambda _: error(500, "No embedding model is loaded.", {"Retry-After": "0"})

    result = project.write(judge).run()

    assert (result.error.where, "No embedding model" in result.error.what) == ("embeddings", True)
