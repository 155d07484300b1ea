import json

from hypothesis import given
from hypothesis import strategies as st

from ragas_action.target.process import Output
from ragas_action.target.reply import last


@given(st.binary().filter(lambda noise: b"{" not in noise), st.text(), st.integers(1, 50))
def test_an_answer_is_found_after_any_print_and_in_any_pieces(noise, text, size):
    record = {"id": "q1", "response": text, "inner": {"id": "q2"}}
    data = noise + json.dumps(record, ensure_ascii=False).encode() + b" done\r\n"
    found = []
    output = Output(found.append)
    for start in range(0, len(data), size):
        output.add(data[start : start + size])
    assert found == [record]


def test_deep_nesting_is_ignored():
    found = []
    Output(found.append).add(b'{"a":' * 50_000 + b"\n")
    assert found == []


def test_the_last_output_never_starts_inside_a_key():
    assert last("sk-" + "k" * 40 + " x" * 1990).startswith("… x")
