"""An application in a process of its own calls a sampling model, through the proxy."""

import asyncio
import json
import shutil
import sqlite3
import time
import zlib
from contextlib import closing

import pytest
from aiohttp import web

from tests.replay.application import APP, MERGE, PULL_REQUEST, as_baseline
from tests.standins.model import model
from tests.target.asked import opened, rows, run, write_app

ROWS = rows(10)


@pytest.fixture
def llm():
    with model() as served:
        yield served


@pytest.fixture
def ask(tmp_path, llm):
    """Runs the application with an edit, as a pull request unless it is `recording`."""

    def ask(edit="", *reruns, env=None, first=ROWS, stored=True, **options):
        write_app(tmp_path, APP + edit)
        target = {} if "command" in options else {"python": "app:answer"}
        env = llm.env | ({"CI": "true"} if options.get("recording") else PULL_REQUEST) | (env or {})
        settings = {"replay": True, "baseline": ask.baseline} | target | options
        app, *samples = run(tmp_path, first, *reruns, env=env, **settings)
        if options.get("recording") and stored:
            ask.baseline = as_baseline(app, first, samples[0])
        return app, *(sorted(sample, key=lambda reply: int(reply.id[1:])) for sample in samples)

    ask.baseline = None
    return ask


def recorded_bytes(folder):
    """All that the recordings hold, uncompressed."""
    with closing(sqlite3.connect(folder / ".ragas/cache/replay.db")) as database:
        entries = database.execute("SELECT key, value FROM entry").fetchall()
    return b"".join(key.encode() + zlib.decompress(value) for key, value in entries)


def live(replies):
    return {reply.id for reply in replies if not reply.replayed}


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
    assert app.replay_info().model_dump(exclude={"recordings"}) == {"replayed": 10, "live": 1, "changes": []}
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
    assert app.notes() == []


def test_a_time_in_the_prompt_is_pointed_out(ask):
    ask("SYSTEM += ' It is 10:15.'", recording=True)
    app, _ = ask("SYSTEM += ' It is 10:17:30.'")
    assert "a time or a random id" in app.notes()[0]


def test_a_second_push_gets_its_own_samples_again_also_after_main_has_moved(ask, llm):
    ask(recording=True)
    _, first, again = ask("SYSTEM = 'New.'", ROWS * 3)
    assert len({*texts(first), *texts(again)}) == 40
    ask(recording=True, env=MERGE)
    llm.calls()
    _, *second = ask("SYSTEM = 'New.'", ROWS * 3)
    assert llm.calls() == 0
    assert list(map(texts, second)) == [texts(first), texts(again)]
    assert len(live(second[0])) == 10


def test_replayed_samples_keep_their_order_whatever_else_the_application_returns(ask, llm):
    traced = "def answer(question, usual=answer):\n"
    traced += "    return {'response': usual(question), 'trace': os.urandom(8).hex()}"
    *_, again = ask(traced, ROWS * 3)
    *_, second = ask(traced, ROWS * 3)
    assert len(set(texts(again))) == 30
    assert texts(second) == texts(again)


def test_a_merge_pays_again_for_a_pull_requests_requests_and_its_replies_then_win(ask, llm):
    ask(recording=True)
    _, proposed = ask("SYSTEM = 'New.'")
    _, merged = ask("SYSTEM = 'New.'", recording=True, env=MERGE)
    assert llm.calls() == 30
    assert not set(texts(proposed)) & set(texts(merged))
    assert texts(ask("SYSTEM = 'New.'")[1]) == texts(merged)


def test_merges_ask_a_few_rows_in_rotation_and_each_baseline_keeps_its_own_replies(ask, llm):
    _, oldest = ask(recording=True)
    oldest_baseline, renewed = ask.baseline, set()
    for _ in range(3):
        _, merged = ask(recording=True, env=MERGE)
        renewed |= live(merged)
    assert (llm.calls(), len(renewed)) == (10 + 9, 9)
    ask(recording=True, stored=False)
    llm.calls()
    assert texts(ask()[1]) == texts(merged)
    assert texts(ask(baseline=oldest_baseline)[1]) == texts(oldest)
    assert llm.calls() == 0


def test_a_merge_renews_only_the_last_turns_of_conversations(ask):
    turns = [row.replace(conversation_id=f"c{place // 5}") for place, row in enumerate(ROWS)]
    ask(recording=True, first=turns)
    assert live(ask(recording=True, env=MERGE, first=turns)[1]) == {"q5", "q10"}


def test_nightly_baselines_do_not_pile_up_their_indexes(ask, tmp_path, monkeypatch):
    start = time.time_ns()
    for night in range(4):
        monkeypatch.setattr(time, "time_ns", lambda night=night: start + night * 2 * 86400 * 10**9)
        ask("post('/embeddings', model='m', input='A document.')", recording=True, first=ROWS[:1])
    assert recorded_bytes(tmp_path).count(b'"object": "list"') == 2


def test_a_merge_renews_what_is_four_weeks_old(ask, llm, monkeypatch):
    with monkeypatch.context() as past:
        then = time.time_ns() - 29 * 86400 * 10**9
        past.setattr(time, "time_ns", lambda: then)
        ask(recording=True)
    assert live(ask()[1]) == set()
    assert len(live(ask(recording=True, env=MERGE)[1])) == 10


@pytest.mark.parametrize(
    "job",
    [
        {"GITHUB_EVENT_NAME": "schedule"},
        {"GITLAB_CI": "true", "CI_PIPELINE_SOURCE": "api"},
        {"TF_BUILD": "True", "BUILD_REASON": "Schedule"},
        {"JENKINS_URL": "http://jenkins.invalid"},
    ],
)
def test_a_nightly_job_is_live_and_leaves_the_recordings_alone(ask, job):
    _, baseline = ask(recording=True, first=ROWS[:2])
    assert len(live(ask(env=job | {"CHANGE_TARGET": ""}, first=ROWS[:2])[1])) == 2
    assert texts(ask(first=ROWS[:2])[1]) == texts(baseline)


SWALLOWS = """
def answer(question):
    try: return chat(question)
    except OSError: return "Sorry."
"""


def test_a_missing_key_goes_live_unless_github_withholds_it(ask, llm, tmp_path):
    async def intercept(request, body):
        return web.Response(status=401) if request.headers["Authorization"].strip() == "Bearer" else None

    llm.intercept = intercept
    _, baseline = ask(SWALLOWS, recording=True)
    app, got = ask(SWALLOWS, env={"OPENAI_API_KEY": ""})
    assert set(texts(got)) == {"Sorry."}
    assert [(what, after) for what, _, _, after in changes(app)] == [("API key", "none")]
    (tmp_path / "event.json").write_text('{"pull_request": {"head": {"repo": {"full_name": "a/fork"}}}}')
    fork = {"GITHUB_EVENT_NAME": "pull_request", "GITHUB_EVENT_PATH": str(tmp_path / "event.json")}
    assert texts(ask(SWALLOWS, env=fork | {"OPENAI_API_KEY": ""})[1]) == texts(baseline)


def test_a_timeout_that_the_model_cannot_meet_is_not_met_by_a_replay(ask, llm):
    llm.latency = 0.5
    ask(SWALLOWS, recording=True, first=ROWS[:4], concurrency=4)
    llm.calls()
    app, got = ask(SWALLOWS + "TIMEOUT = 0.1", first=ROWS[:4], concurrency=2)
    assert (set(texts(got)), len(live(got)), llm.calls()) == ({"Sorry."}, 4, 0)
    assert "gave up" in app.notes()[0]


def test_the_baselines_requests_are_sent_again_once(ask, llm, tmp_path):
    ask(
        "def answer(question): return chat(question) + ' [1]' if '1' in question else chat(question)[:3]",
        recording=True,
    )
    write_app(tmp_path, APP + "SYSTEM = 'New.'")
    llm.write = lambda body, number: f"{body['messages'][0]['content'][:4]} drifted {number}."

    async def today():
        env = llm.env | PULL_REQUEST
        async with opened(tmp_path, env, python="app:answer", replay=True, baseline=ask.baseline) as app:
            assert len([reply async for reply in app.ask(ROWS)]) == 10
            return await app.baseline_answers_today(ROWS[:2])

    assert asyncio.run(today()) == asyncio.run(today()) == {"q1": "You  drifted 20. [1]"}
    assert llm.calls() == 21


def test_a_token_in_the_base_urls_path_is_neither_stored_nor_shown(ask, llm, tmp_path):
    old, new = "tok3n-0f-last-year", "tok3n-0f-this-year"
    ask(recording=True, env={"OPENAI_BASE_URL": f"{llm.url}/gateway/{old}/v1"})
    assert {seen.path for seen in llm.seen} == {f"/gateway/{old}/v1/chat/completions"}
    tells = "def answer(question): chat(f'A passage.\\n{question}'); return os.environ['OPENAI_BASE_URL']"
    app, got = ask(tells, env={"OPENAI_BASE_URL": f"{llm.url}/gateway/{new}/v1"})
    assert "tok3n" not in json.dumps([changes(app), app.notes(), texts(got)])
    assert b"tok3n" not in recorded_bytes(tmp_path)


@pytest.mark.parametrize("seen", ["post('/embeddings', model='m', input=question)", "chat(question)"])
def test_a_figure_that_misses_the_call_behind_the_answer_is_not_given(ask, seen):
    elsewhere = (
        f"def answer(question): {seen}; return 'Another model wrote all these words far from any proxy.'"
    )
    ask(elsewhere, recording=True)
    app, got = ask(elsewhere)
    assert {(reply.answer.usage, reply.answer.cost, reply.replayed) for reply in got} == {(None, None, False)}
    assert "did not see the model call that wrote 10 answers" in app.notes()[-1]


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
    stored = recorded_bytes(tmp_path)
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
        path.write_bytes(b"x" * 9999 if damage == "garbage" else content.replace(b"x\x01", b"x\x02"))
    _, got = ask()
    assert all(text.startswith("Draft") and text not in texts(baseline) for text in texts(got))


def test_an_application_that_goes_round_the_proxy_is_told(ask):
    app, got = ask("def answer(question): return 'A'")
    assert got[0].answer.usage is None
    assert "No model call came through" in app.notes()[0]


def test_a_variable_for_signed_requests_is_left_alone(ask, llm):
    variable = "AWS_ENDPOINT_URL_BEDROCK_RUNTIME"
    app, got = ask(
        f"def answer(question): return os.environ[{variable!r}]", env={variable: llm.url}, replay=[variable]
    )
    assert set(texts(got)) == {llm.url}
    assert "signed for AWS" in app.notes()[0]
    assert "Set the" not in app.notes()[0]
