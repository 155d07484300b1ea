import asyncio
import math
import time
from email.utils import formatdate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ragas_action.plumbing.retry import Backoff, Transient, retry, retry_after, retry_async


def failing(times, **how):
    calls = []

    def attempt():
        calls.append(None)
        if len(calls) <= times:
            raise Transient(OSError(f"failure {len(calls)}"), **how)
        return "done"

    return attempt


def test_pauses_double_up_to_the_longest():
    pauses = []

    assert retry(failing(4), Backoff(first=1, longest=5, jitter=0), pauses.append) == "done"
    assert pauses == [1, 2, 4, 5]


@pytest.mark.parametrize(
    ("how", "backoff", "last"),
    [({}, Backoff(3), 3), ({"attempts": 7}, Backoff(3), 7), ({"wait": 61}, Backoff(deadline=60), 1)],
)
def test_the_last_failures_own_error_is_raised(how, backoff, last):
    with pytest.raises(OSError, match=f"failure {last}"):
        retry(failing(9, **how), backoff, lambda _: None)


def test_an_async_attempt_is_repeated_also_when_a_lambda_gives_it():
    attempt = failing(2, wait=0)

    assert asyncio.run(retry_async(lambda: asyncio.to_thread(attempt), Backoff(3))) == "done"


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "2"}, 2),
        ({"retry-after": " 0.5"}, 0.5),
        ({"Retry-After": "2", "Retry-After-Ms": "1500"}, 1.5),
        ({"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"}, 0),
        ({"Retry-After": "-1"}, None),
        ({"Retry-After": "nan"}, None),
        ({}, None),
    ],
)
def test_retry_after_is_read_in_each_form(headers, seconds):
    assert retry_after(headers) == seconds


def test_a_date_is_counted_from_now():
    assert 3000 < retry_after({"Retry-After": formatdate(time.time() + 3600, usegmt=True)}) <= 3600


@given(st.text(max_size=30))
def test_no_header_gives_a_wait_that_cannot_be_slept(value):
    assert 0 <= (retry_after({"Retry-After": value}) or 0) < math.inf
