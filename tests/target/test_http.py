import threading
from urllib.parse import parse_qs, urlsplit

import pytest

from ragas_action.config.target import TargetSettings
from ragas_action.errors import ConfigError
from ragas_action.rows import Row
from ragas_action.target import check_target
from tests.standins.service import service
from tests.target.asked import replies, responses, rows

ANSWER = (200, {"answer": "A", "contexts": ["p"]})


def test_a_bare_url_is_posted_the_rows_at_once(tmp_path):
    all_here = threading.Barrier(3, timeout=20)

    def reply(request):
        all_here.wait()
        return 200, {"response": request.json["user_input"]}, {"Set-Cookie": "chat=1"}

    with service(reply) as app:
        got = replies(tmp_path, rows(6), http=app.url, concurrency=3)
    assert responses(got) == {row.id: row.user_input for row in rows(6)}
    assert got["q1"].seconds > 0
    assert not any("Cookie" in request.headers for request in app.seen)


def test_a_template_paths_and_a_header_from_the_environment(tmp_path):
    question = 'Is "{{id}}" & ${APP_KEY} ü/#?\n'
    body = {"choices": [{"text": "A"}], "hits": [{"doc": {"text": "p"}, "id": 7}], "response": "ok"}
    http = {
        "url": "${BASE}/ask?q={{user_input}}",
        "headers": {"Authorization": "Bearer ${APP_KEY}"},
        "body": {"messages": [{"content": "Q: {{ user_input }}"}], "k": "{{k}}", "stream": False},
        "response": "choices[0].text",
        "retrieved_contexts": "$.hits[*].doc.text",
        "retrieved_context_ids": "hits[*].id",
    }
    with service(lambda _: (200, body)) as app:
        env = {"BASE": app.url, "APP_KEY": "key\n"}
        answer = replies(tmp_path, [Row(id="a", user_input=question, extra={"k": 3})], env, http=http)[
            "a"
        ].answer
    assert (answer.response, answer.retrieved_contexts, answer.retrieved_context_ids) == ("A", ["p"], ["7"])
    (request,) = app.seen
    assert request.json == {"messages": [{"content": f"Q: {question}"}], "k": 3, "stream": False}
    assert parse_qs(urlsplit(request.path).query) == {"q": [question]}
    assert request.headers["Authorization"] == "Bearer key"


def test_fields_without_a_path_are_found_by_their_usual_names(tmp_path):
    with service(lambda _: (200, {"answer": "A", "contexts": 3, "hits": ["p"]})) as app:
        answer = replies(tmp_path, rows(1), http={"url": app.url, "retrieved_contexts": "hits"})["q1"].answer
    assert (answer.response, answer.retrieved_contexts) == ("A", ["p"])


def test_plain_text_is_a_response(tmp_path):
    with service(lambda _: (200, "Ja, schön".encode(), {"Content-Type": "text/plain"})) as app:
        got = replies(tmp_path, rows(1), http={"url": app.url, "method": "get"})
    assert responses(got) == {"q1": "Ja, schön"}


def test_a_busy_service_is_asked_again(tmp_path):
    script = iter([(429, {}, {"Retry-After": "0"}), (503, {}), ANSWER])
    with service(lambda _: next(script)) as app:
        assert responses(replies(tmp_path, rows(1), http=app.url)) == {"q1": "A"}


@pytest.mark.parametrize(
    ("reply", "failure"),
    [
        ((500, {"detail": "private"}), "HTTP 500"),
        ((200, b"<html>private", {"Content-Type": "text/html"}), "neither JSON nor plain text"),
        ((200, {"answer": "A", "hits": [{"body": "private"}]}), "nothing at hits[*].text"),
    ],
)
def test_a_bad_reply_fails_its_row_and_is_shown(tmp_path, reply, failure):
    with service(lambda _: reply) as app:
        got = replies(tmp_path, rows(1), http={"url": app.url, "retrieved_contexts": "hits[*].text"})["q1"]
    assert failure in got.failure
    assert "private" in got.output
    assert "private" not in got.failure


@pytest.mark.parametrize(
    "failure", [{"status": "error"}, {"success": False}, {"code": 429}, {"errorMessage": 1}]
)
def test_no_answer_beside_a_stated_failure_is_not_scored_as_an_empty_one(tmp_path, failure):
    with service(lambda r: (200, failure | {"answer": "A" if r.json["id"] == "q1" else None})) as app:
        got = replies(tmp_path, rows(2), http=app.url)
    assert responses(got) == {"q1": "A", "q2": None}
    assert got["q2"].failure == "the application reported an error"


def test_a_redirect_is_followed_only_within_the_named_origin(tmp_path):
    with service(lambda _: ANSWER) as other:
        moves = {"/q1": "/here", "/q2": other.url}
        with service(lambda r: (307, b"", {"Location": moves[r.path]}) if r.path in moves else ANSWER) as app:
            got = replies(tmp_path, rows(2), http={"url": app.url + "/{{id}}", "headers": {"X-Key": "k"}})
    assert responses(got) == {"q1": "A", "q2": None}
    assert "redirects" in got["q2"].failure
    assert other.seen == []


def test_a_hung_service_is_given_up_on(tmp_path):
    released = threading.Event()
    with service(lambda _: released.wait() and ANSWER) as app:
        got = replies(tmp_path, rows(500), http=app.url, timeout=0.2)
        released.set()
    assert "within 0.2 s" in got["q1"].failure
    assert "not sent" in got["q500"].failure
    assert len(app.seen) < 20


def test_a_dead_service_says_so(tmp_path):
    with service(lambda _: ANSWER) as app:
        pass
    reply = replies(tmp_path, rows(1), http=app.url, timeout=0.2)["q1"]
    assert reply.failure == "the connection to the service failed"
    assert "refused" in reply.output


@pytest.mark.parametrize(
    ("http", "message"),
    [
        ({"headers": {"X-Key": "${MISSING}"}}, "MISSING is not set"),
        ({"headers": {"X-Key": "${GITHUB_TOKEN}"}}, "GitHub token"),
        ({"headers": {"X-Key": "${TWO_LINES}"}}, "one line"),
        ({"url": "localhost:8000"}, "not an HTTP address"),
        ({"url": "http://{{host}}/ask"}, "not an HTTP address"),
    ],
)
def test_a_wrong_request_is_known_before_the_run(tmp_path, http, message):
    env = {"GITHUB_TOKEN": "ghs_0123456789", "TWO_LINES": "a\nb"}
    with pytest.raises(ConfigError, match=message):
        check_target(TargetSettings(http={"url": "http://127.0.0.1:9"} | http), tmp_path, env)


def test_a_template_cannot_name_the_reference(tmp_path):
    with service(lambda _: ANSWER) as app, pytest.raises(ConfigError, match="no field that a target is sent"):
        replies(tmp_path, rows(1), http={"url": app.url, "body": {"hint": "{{reference}}"}})
    assert app.seen == []


def test_a_part_of_the_set_may_lack_a_column_that_the_template_names(project):
    golden = [{"id": name, "question": f"{name}?", "reference": "A"} for name in "ab"]
    golden[1]["locale"] = "de"
    with service(lambda _: ANSWER) as app:
        http = {"url": app.url, "body": {"locale": "{{locale}}"}}
        result = project.write(rows=golden, target={"http": http}, metrics="exact_match").run("--id", "a")
    assert (result.verdict, [request.json for request in app.seen]) == ("pass", [{"locale": None}])


def test_a_web_proxy_is_used_unless_no_proxy_names_the_service(tmp_path):
    with service(lambda _: ANSWER) as app, service(lambda _: (200, {"answer": "By proxy"})) as proxy:
        env = {"ALL_PROXY": proxy.url.replace("//", "//me:pw@")}
        assert responses(replies(tmp_path, rows(1), env, http=app.url)) == {"q1": "By proxy"}
        for direct in ("127.0.0.1", "127.0.0.0/8", "*"):
            assert (
                responses(replies(tmp_path, rows(1), env | {"NO_PROXY": direct}, http=app.url))["q1"] == "A"
            )
    assert proxy.seen[0].headers["Proxy-Authorization"] == "Basic bWU6cHc="
