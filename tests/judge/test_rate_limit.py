"""The limiter against model servers on a clock of the test's own, so that nothing depends on real time."""

import asyncio
import selectors

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ragas_action.judge.rate_limit import RateLimiter, parse_duration
from tests.evals import golden
from tests.standins.judge import Judge, completion, right_reply


class InstantLoop(asyncio.SelectorEventLoop):
    """Where it would sleep, it moves its clock."""

    def __init__(self):
        self.now = 0.0
        selector = selectors.SelectSelector()
        selector.select = self._skip
        super().__init__(selector)

    def _skip(self, seconds):
        assert seconds is not None, "every request is waiting, and nothing will wake one"
        self.now += seconds
        return []

    def time(self):
        return self.now


class Traffic:
    """Sends requests that take a second. `refuses(traffic)` and `headers(traffic)` are the server."""

    def __init__(self, count, refuses, headers=lambda _: {}, concurrency=None):
        self.refuses, self.headers, self.limiter = refuses, headers, RateLimiter(120, concurrency)
        self.active = self.arrived = self.refused = 0
        self.loads, self.loop = [], InstantLoop()
        with asyncio.Runner(loop_factory=lambda: self.loop) as runner:
            runner.run(self._send_all(count))

    async def _send_all(self, count):
        await asyncio.gather(*(self._send() for _ in range(count)))

    async def _send(self, *, urgent=False):
        async with self.limiter.place(urgent=urgent):
            self.arrived += 1
            if not self.refuses(self):
                return await self._answer()
            self.refused += 1
            await asyncio.sleep(0.01)
            self.limiter.throttled(1)
        await asyncio.sleep(1)
        return await self._send(urgent=True)

    async def _answer(self):
        self.active += 1
        self.loads.append(self.active)
        await asyncio.sleep(1 + self.arrived % 7 / 1000)
        self.active -= 1
        self.limiter.succeeded(1)
        self.limiter.obey(self.headers(self), 1)


@pytest.mark.parametrize("capacity", [1, 6, 64, 200])
def test_the_window_settles_at_the_servers_capacity(capacity):
    count = max(600, 60 * capacity)

    traffic = Traffic(count, lambda server: server.active >= capacity)

    assert traffic.loop.now < 1.1 * count / capacity
    assert traffic.refused < 0.15 * count


def test_429s_that_come_whatever_the_load_do_not_close_the_window():
    traffic = Traffic(300, lambda server: server.arrived % 8 == 0, concurrency=8)

    assert max(traffic.loads[150:250]) >= 4


def test_rate_limit_headers_keep_requests_within_the_limit():
    used = {}

    def refuses(server):
        minute = server.loop.now // 60
        used[minute] = used.get(minute, 0) + 1
        return used[minute] > 10

    def headers(server):
        minute, second = divmod(server.loop.now, 60)
        return {
            "x-ratelimit-limit-requests": "10",
            "x-ratelimit-remaining-requests": str(max(0, 10 - used.get(minute, 0))),
            "x-ratelimit-reset-requests": f"{60.01 - second:.3f}s",
        }

    traffic = Traffic(50, refuses, headers)

    assert (traffic.refused, traffic.loop.now // 60) == (0, 4)


def test_a_servers_headers_reach_the_limiter(project, judge):
    def two_at_most(body):
        response = completion(body, [right_reply(body)])
        response.headers["x-ratelimit-limit-requests"] = "2"
        return asyncio.sleep(0.01, response)

    judge.on_chat = two_at_most
    settings = {"judge_settings": {"price": {"input": 0}}, "budget": {"max_cost": 1}}  # the first goes alone

    project.write(judge, golden(12), metrics="context_recall", **settings).run()

    assert judge.peak <= 2


def test_a_server_that_is_full_loses_no_row(project):
    with Judge(latency=0.01, capacity=6) as judge:
        result = project.write(judge, golden(15, passages=4), metrics="context_precision").run()

    assert result.metrics["context_precision"].scored == 15


def test_a_set_concurrency_is_never_passed_by_chat_and_embeddings_together(project):
    with Judge(latency=0.01) as judge:
        project.write(judge, judge_settings={"concurrency": 1}).run()

    assert judge.peak == 1


def test_a_metrics_independent_calls_are_made_together(project, judge):
    all_have_come = asyncio.Event()

    async def hold_the_verdicts(_):
        if judge.requests == 2 + 11:
            all_have_come.set()
        if judge.requests > 2:
            await all_have_come.wait()

    judge.on_chat = hold_the_verdicts

    project.write(
        judge, golden(1, passages=5), metrics="noise_sensitivity", judge_settings={"timeout": 20}
    ).run()

    assert (judge.peak, judge.requests) == (11, 13)


@given(st.integers(0, 99), st.integers(0, 59), st.integers(0, 999))
def test_a_reset_time_is_read_in_every_unit(minutes, seconds, milliseconds):
    assert (
        abs(
            parse_duration(f"{minutes}m{seconds}s{milliseconds}ms")
            - (minutes * 60 + seconds + milliseconds / 1000)
        )
        < 1e-9
    )


@given(st.text("0123456789.msh-e ", max_size=12))
def test_no_header_gives_a_negative_time(text):
    assert parse_duration(text) >= 0
