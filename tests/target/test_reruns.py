"""A failed call is tried again, and re-runs are independent samples from as few starts as possible."""

import pytest

from tests.standins.service import service
from tests.target.asked import rows, run, write_app

START = """
import functools, random
open("starts", "a").write("x")
def once(name):
    return not os.path.exists(name) and not open(name, "w").close()
"""
LINES = """
if __name__ == "__main__":
    for row in map(json.loads, sys.stdin):
        try: print(json.dumps({"id": row["id"], **answer(row["id"])}))
        except KeyError: print(json.dumps({"id": row["id"], "error": "flaky"}))
"""
KINDS = {
    "python": {"python": "app:answer"},
    "line by line": {"command": "python app.py", "line_by_line": True},
    "plain command": {"command": "python app.py"},
}


@pytest.fixture
def app(tmp_path):
    def ask(source, *samples, kind="python", **options):
        write_app(tmp_path, START + source + LINES)
        return *run(tmp_path, *samples, **KINDS[kind], **options), len((tmp_path / "starts").read_text())

    return ask


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("slip", ["raise KeyError", "os._exit(1)"])
def test_one_flaky_call_in_300_costs_no_row(app, kind, slip):
    source = f"def answer(id):\n    if id == 'q150' and once('slip'): {slip}\n    return {{'response': id}}"
    _, got, starts = app(source, rows(300), kind=kind)
    assert all(reply.answer.response == reply.id for reply in got)
    assert starts <= 2


def test_a_call_that_hangs_once_is_tried_again_even_if_it_holds_the_only_thread(app):
    source = "def answer(id):\n    if id == 'q2' and once('slip'): time.sleep(600)\n    return id"
    _, got, _ = app(source, rows(3), concurrency=1, timeout=1.5)
    assert [reply.answer.response for reply in got] == ["q1", "q2", "q3"]


def test_a_function_that_never_returns_is_waited_for_once(tmp_path):
    (tmp_path / "calls").touch()
    write_app(tmp_path, "def answer(id): print(id, file=open('calls', 'a'), flush=True); time.sleep(600)")
    _, got = run(tmp_path, rows(50), python="app:answer", timeout=0.5)
    assert all("0.5 s" in reply.failure for reply in got)
    assert len((tmp_path / "calls").read_text().split()) <= 8


def test_an_application_that_always_fails_is_not_asked_four_times_a_row(app, tmp_path):
    _, got, starts = app("def answer(id): open('calls', 'a').write('x'); raise KeyError", rows(300))
    assert {reply.failure for reply in got} == {"the function raised KeyError"}
    assert len((tmp_path / "calls").read_text()) < 340
    assert starts == 1


@pytest.mark.parametrize("kind", KINDS)
def test_an_application_that_cannot_start_is_given_one_more_chance(app, kind):
    _, got, starts = app("raise SystemExit(3)", rows(300), kind=kind)
    assert all(reply.failure for reply in got)
    assert starts == 2


def test_a_service_that_fails_once_is_asked_again(tmp_path):
    script = iter([(500, {}), (200, {"response": "A"})])
    with service(lambda _: next(script)) as server:
        _, (reply,) = run(tmp_path, rows(1), http=server.url)
    assert reply.answer.response == "A"


@pytest.mark.parametrize("kind", ["python", "line by line"])
@pytest.mark.parametrize(
    "response", ["id", "str(random.random())", "str(random.random() < 0.1)"], ids=["fixed", "noisy", "seldom"]
)
def test_a_deterministic_or_noisy_application_starts_twice(app, kind, response):
    source = f"random.seed(os.path.getsize('starts'))\ndef answer(id): return {{'response': {response}}}"
    application, *_, starts = app(source, rows(50), rows(3), rows(3) * 4, rows(50), rows(2) * 8, kind=kind)
    assert starts == 2
    assert application.notes() == []


@pytest.mark.parametrize("kind", ["python", "line by line"])
@pytest.mark.parametrize(
    "source",
    [
        "@functools.cache\ndef answer(id): return {'response': str(random.random())}",
        "seed = str(random.random())\n"
        "def answer(id): return {'response': str(random.random()), 'retrieved_contexts': [seed]}",
    ],
    ids=["memoised", "retrieval drawn at start-up"],
)
def test_an_application_that_repeats_itself_is_started_for_each_sample(app, kind, source):
    application, _, one, three, starts = app(source, rows(20), rows(1), rows(1) * 3, kind=kind)
    assert len({str(reply.answer.retrieved_contexts or reply.answer.response) for reply in one + three}) == 4
    assert starts == 5
    assert "started again for each sample" in application.notes()[0]


def test_other_rows_are_the_control_when_the_rerun_row_happens_to_agree(app):
    source = "seed = random.random()\ndef answer(id): return 'same' if id < 'q5' else str(seed)"
    *_, starts = app(source, rows(9), rows(1) * 2)
    assert starts == 3


def test_a_plain_command_gets_each_sample_in_a_process_of_its_own(app):
    _, _, got, _ = app(
        "def answer(id): return {'response': str(os.getpid())}", rows(2), rows(2) * 2, kind="plain command"
    )
    assert len({(reply.id, reply.answer.response) for reply in got}) == 4
    assert len({reply.answer.response for reply in got}) == 2


@pytest.mark.parametrize("kind", KINDS)
def test_start_up_is_no_part_of_a_rows_time(app, kind):
    _, got, _ = app("time.sleep(0.7)\ndef answer(id): return {'response': id}", rows(3), kind=kind)
    assert max(reply.seconds or 0 for reply in got) < 0.7
