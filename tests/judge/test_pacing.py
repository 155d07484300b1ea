import asyncio
import time

from hypothesis import given
from hypothesis import strategies as st

from ragas_action.judge.rate_limit import duration
from tests.evals import golden
from tests.standins.judge import Judge, completion, error, right_reply


def test_the_window_settles_at_the_servers_capacity(project):
    with Judge(latency=0.02, capacity=6) as judge:
        result = project.write(judge, golden(100, passages=4), metrics="context_precision").run()

    assert (result.metrics["context_precision"].scored, judge.peak) == (100, 6)
    assert judge.throttled < 0.15 * judge.requests


def test_refusals_that_come_whatever_the_load_do_not_close_the_window(project):
    in_flight = []

    def now_and_then(_):
        in_flight.append(judge.active)
        return error(429, "Busy.", {"Retry-After": "0"}) if len(in_flight) % 8 == 0 else asyncio.sleep(0.03)

    with Judge(on_chat=now_and_then) as judge:
        project.write(judge, golden(300), metrics="context_recall", judge_settings={"concurrency": 8}).run()

    assert max(in_flight[150:250]) >= 4


def test_a_set_concurrency_is_never_passed_by_chat_and_embeddings_together(project):
    with Judge(latency=0.01) as judge:
        project.write(judge, judge_settings={"concurrency": 1}).run()

    assert judge.peak == 1


def test_a_metrics_independent_calls_are_made_together(project):
    with Judge(latency=0.2) as judge:
        project.write(judge, golden(1, passages=5), metrics="noise_sensitivity").run()

    assert judge.peak == 11


def test_rate_limit_headers_keep_requests_within_the_limit(project, judge):
    window = {"ends": 0.0, "left": 0}
    turned_away = []

    def limited(body):
        if time.monotonic() >= window["ends"]:
            window.update(ends=time.monotonic() + 0.25, left=10)
        if not window["left"]:
            turned_away.append(body)
            return error(429, "Rate limit reached.", {"retry-after-ms": "250"})
        window["left"] -= 1
        response = completion(body, [right_reply(body)])
        response.headers["x-ratelimit-limit-requests"] = "10"
        response.headers["x-ratelimit-remaining-requests"] = str(window["left"])
        response.headers["x-ratelimit-reset-requests"] = (
            f"{(window['ends'] - time.monotonic()) * 1000 + 1:.0f}ms"
        )
        return response

    judge.on_chat = limited
    result = project.write(judge, golden(50), metrics="context_recall").run()

    assert result.metrics["context_recall"].scored == 50
    assert len(turned_away) <= 2


@given(st.integers(0, 99), st.integers(0, 59), st.integers(0, 999))
def test_a_reset_time_is_read_in_every_unit(minutes, seconds, milliseconds):
    assert (
        abs(
            duration(f"{minutes}m{seconds}s{milliseconds}ms") - (minutes * 60 + seconds + milliseconds / 1000)
        )
        < 1e-9
    )


@given(st.text("0123456789.msh-e ", max_size=12))
def test_no_header_gives_a_negative_time(text):
    assert duration(text) >= 0
