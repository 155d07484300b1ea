import asyncio

from hypothesis import strategies as st

from ragas_action.metrics.catalog import lookup
from ragas_action.metrics.resolve import Metric
from ragas_action.rows import Row
from ragas_action.scoring.functions import Functions
from ragas_action.scoring.inputs import read_inputs, settled

# For each script, its letters and what stands between its words.
SCRIPTS = [
    ("abcdefgh", " "),
    ("абвгдежз", " "),
    ("ابتثجحخد", " "),
    ("가나다라마바사아", " "),
    (["कि", "की", "मु", "से", "ना", "रो"], " "),
    ("渡轮每天上午从北码头", ""),
    ("あいうえおカキク", ""),
    (["กิ", "ขี", "คุ", "ง", "จั", "ช"], ""),
]


@st.composite
def texts(draw, most=14):
    """A list of words in one script, and what joins them."""
    letters, space = draw(st.sampled_from(SCRIPTS))
    word = st.lists(st.sampled_from(letters), min_size=1, max_size=5).map("".join)
    return draw(st.lists(word, min_size=1, max_size=most)), space


def outcome(name, options=None, **fields):
    metric, row = Metric(name, lookup(name), options or {}), Row(id="1", user_input="Well?", **fields)
    inputs = read_inputs(metric, row)
    known = settled(metric, row, inputs, has_failed=False)
    return known or asyncio.run(Functions().score(metric, inputs, 0))


def score(name, options=None, **fields):
    return outcome(name, options, **fields).value
