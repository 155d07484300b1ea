"""Requests in the cache."""

import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ragas_action.cache import Store
from ragas_action.replay.request import ModelRequest
from ragas_action.replay.store import ReplayStore


def request(messages):
    content = json.dumps({"model": "m", "messages": messages}).encode()
    return ModelRequest.parse("http://own.invalid/chat/completions", [], content, ["none"])


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.text('a,\\n\n"\u2028é', max_size=9), max_size=20), st.sampled_from([1, 400]))
def test_a_request_comes_back_as_it_was(texts, times):
    store, sent = ReplayStore(Store(None), ""), request([{"content": text} for text in texts] * times)
    store.put_request(sent)
    assert store.request(sent.key) == sent


@pytest.mark.parametrize("as_one_text", [False, True])
def test_a_conversation_takes_room_in_proportion_to_its_turns(tmp_path, as_one_text):
    def size(turns):
        draw, history = random.Random(0), []
        cache = Store(path := tmp_path / f"{turns}.db")
        store = ReplayStore(cache, "")
        for _ in range(turns):
            history.append(draw.randbytes(200).hex())
            texts = [draw.randbytes(50).hex(), *history]
            store.put_request(
                request([{"content": text} for text in (["\n".join(texts)] if as_one_text else texts)])
            )
        cache.close()
        return path.stat().st_size

    assert size(400) < 6 * size(100)
