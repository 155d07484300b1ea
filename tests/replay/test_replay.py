"""An application in a process of its own calls a sampling model, through the proxy."""

import shutil

import pytest
from aiohttp import web

from tests.replay.application import APP
from tests.standins.model import model
from tests.target.asked import rows, run, write_app

ROWS = rows(10)


@pytest.fixture
def llm():
    with model() as served:
        yield served


@pytest.fixture
def ask(tmp_path, llm):
    """Runs the application with an edit, as a pull request unless it is `recording`."""

    def ask(edit="", *reruns, env=None, **options):
        write_app(tmp_path, APP + edit)
        target = {} if "command" in options else {"python": "app:answer"}
        env = llm.env | {"CI": "true"} | (env or {})
        app, *samples = run(tmp_path, ROWS, *reruns, env=env, **{"replay": True} | target | options)
        return app, *(sorted(sample, key=lambda reply: int(reply.id[1:])) for sample in samples)

    return ask


def texts(replies):
    return [reply.answer.response for reply in replies]


def changes(app):
    return [
        (change.what, change.requests, change.before, change.after) for change in app.replay_info().changes
    ]


def test_a_refactor_gets_the_baselines_first_sample_and_a_rerun_is_live(ask, llm):
    _, baseline, _ = ask("", ROWS, recording=True)
    assert llm.calls() == 20
    app, first, again = ask("# tidied", ROWS[:1], env={"OPENAI_API_KEY": "a-rotated-key-0123456789"})
    assert [reply.answer for reply in first] == [reply.answer for reply in baseline]
    assert {(reply.replayed, reply.seconds) for reply in first} == {(True, None)}
    assert llm.calls() == 1
    assert again[0].answer.response not in texts(baseline)
    assert again[0].seconds and not again[0].replayed
    assert app.replay_info().model_dump() == {"replayed": 10, "live": 1, "changes": []}
    assert app.notes() == []


def test_only_the_rows_that_a_change_touches_go_live(ask, llm):
    ask(recording=True)
    llm.calls()
    app, got = ask("def passage(question): return 'Another.' if '3' in question else 'A passage.'")
    assert [reply.id for reply in got if not reply.replayed] == ["q3"]
    assert llm.calls() == 1
    assert changes(app) == [("prompt", 1, "A passage.", "Another.")]


def test_the_changed_model_parameter_and_line_are_named(ask):
    ask(recording=True)
    app, got = ask(
        "SYSTEM = SYSTEM.replace('Cite a source', 'Guess'); OPTIONS = {'model': 'gpt-4o', 'temperature': 0}"
    )
    assert not any(reply.replayed for reply in got)
    assert changes(app) == [
        ("model", 10, "gpt-4o-mini", "gpt-4o"),
        ("system prompt", 10, "Cite a source.", "Guess."),
        ("temperature", 10, "1", "0"),
    ]
    assert "Every request for an answer differs" in app.notes()[0]


def test_a_pull_requests_own_draw_is_kept_only_outside_ci(ask, llm):
    for env, calls in ({"CI": "true"}, 20), ({"CI": ""}, 10):
        app, _ = ask(env=env)
        assert "no recording" in app.notes()[0]
        _, got = ask(env=env)
        assert llm.calls() == calls
        assert not any(reply.replayed for reply in got)


def test_a_push_and_a_scheduled_run_are_live_and_an_older_baselines_replies_are_gone(ask, llm):
    ask(recording=True)
    ask(env={"GITHUB_EVENT_NAME": "schedule"})
    ask(recording=True)
    ask("SYSTEM = 'New.'", recording=True)
    ask()
    assert llm.calls() == 50


def test_equal_requests_each_keep_their_own_reply(ask):
    votes = "def answer(question): return ' '.join(chat(question) for _ in range(3))"
    _, baseline = ask(votes, recording=True)
    assert texts(ask(votes)[1]) == texts(baseline)


def test_the_attempt_that_follows_a_429_is_the_one_recorded(ask, llm):
    busy = [web.json_response({}, status=429)]

    async def intercept(request, body):
        return busy.pop() if busy else None

    llm.intercept = intercept
    _, baseline = ask(recording=True)
    assert llm.calls() == 11
    assert texts(ask()[1]) == texts(baseline)


def test_an_index_is_paid_for_once_and_is_no_rows_cost(ask, llm):
    index = "post('/embeddings', model='text-embedding-3-small', input=['Question 1? ' * 99] * 500)\n"
    serve = """for row in map(json.loads, sys.stdin):
    print(json.dumps({'id': row['id'], 'response': answer(row['user_input'])}))"""
    _, got, _ = ask(index + serve, ROWS[:1], command="python app.py", recording=True)
    assert llm.calls() == 1 + 10 + 1
    assert max(reply.answer.usage.input_tokens for reply in got) < 100
    _, got, _ = ask(index + serve, ROWS[:1], command="python app.py")
    assert llm.calls() == 1
    assert all(reply.replayed for reply in got)


def test_tokens_go_to_the_row_that_asked_and_add_up(ask, llm):
    llm.latency = 0.02
    _, got = ask(
        "def answer(question): chat(question * (300 if '3' in question else 1)); return chat('No question.')"
    )
    tokens = {reply.id: reply.answer.usage.input_tokens + reply.answer.usage.output_tokens for reply in got}
    assert sum(tokens.values()) == llm.tokens
    assert max(tokens, key=tokens.get) == "q3"
    usage = got[0].answer.usage
    assert got[0].answer.cost == pytest.approx((usage.input_tokens * 0.15 + usage.output_tokens * 0.6) / 1e6)


def test_with_a_latency_limit_a_replay_waits(ask, llm):
    llm.latency = 0.1
    ask(recording=True)
    _, got = ask(resources={"latency": {"max": 9}})
    assert all(reply.replayed and reply.seconds >= 0.1 for reply in got)


def test_where_text_is_withheld_nothing_is_kept(ask, tmp_path):
    ask(recording=True)
    app, got = ask(recording=True, keep_text=False)
    assert not list(tmp_path.glob(".ragas/**/replay.db*"))
    assert all(reply.answer.usage for reply in got)
    assert "paid for 10 model calls" in app.notes()[0]


def test_no_credential_is_stored_even_from_a_prompt_or_a_reply(ask, llm, tmp_path):
    key = llm.env["OPENAI_API_KEY"]
    llm.write = lambda body, number: key if "2?" in str(body) else "Sound."
    ask(f"def passage(question): return {key!r} if '1?' in question else ''", recording=True)
    stored = b"".join(path.read_bytes() for path in tmp_path.glob(".ragas/cache/*"))
    assert b"Sound." in stored
    assert key.encode() not in stored


@pytest.mark.parametrize("damage", ["lost", "garbage", "a flipped byte", "a folder"])
def test_a_damaged_recording_only_costs_money(ask, tmp_path, damage):
    _, baseline = ask(recording=True)
    path = tmp_path / ".ragas/cache/replay.db"
    content = path.read_bytes()
    shutil.rmtree(path.parent)
    if damage == "a folder":
        path.mkdir(parents=True)
    elif damage != "lost":
        path.parent.mkdir()
        path.write_bytes(b"x" * 9999 if damage == "garbage" else content.replace(b"Draft", b"Drift"))
    _, got = ask()
    assert all(text.startswith("Draft") and text not in texts(baseline) for text in texts(got))


def test_an_application_that_goes_round_the_proxy_is_told(ask):
    app, got = ask("def answer(question): return 'A'")
    assert got[0].answer.usage is None
    assert "No model call came through" in app.notes()[0]
