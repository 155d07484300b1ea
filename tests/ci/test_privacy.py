"""Credentials, and text that must not become public."""

import json
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ragas_action.privacy import REFERENCE_FIELDS, apply_text_policy
from ragas_action.redact import Redactor
from ragas_action.result.io import dump_result
from ragas_action.result.models import Result
from ragas_action.rows import APPLICATION_TEXT, Answer, Row

SECRET = "Zq7w-Xk29fLm"
NAMED = ["PGPASSWORD", "DB_PASS", "MYSQL_PWD", "DOCS_PAT", "SEARCH_CREDENTIALS", "OPENAI_API_KEY_PROD"]
HOLDERS = [
    *((name, SECRET) for name in NAMED),
    ("DATABASE_URL", f"postgres://app:{SECRET}@db.example:5432/app"),
    ("REDIS", f"redis://:{SECRET}@cache"),
    ("AZURE_STORAGE_CONNECTION_STRING", f"AccountName=docs;AccountKey={SECRET};EndpointSuffix=example"),
    ("LIBPQ", f"host=db password={SECRET} dbname=app"),
    ("WAREHOUSE", f"Server=db;Uid=app;Pwd={SECRET};"),
    ("SEARCH_ENDPOINT", f"https://search.example/?api_key={SECRET}&v=2"),
    ("SERVICE_ACCOUNT", json.dumps({"type": "service_account", "private_key": SECRET})),
]


@pytest.mark.parametrize(("name", "value"), HOLDERS)
def test_a_credential_is_hidden_in_answers_and_errors_whole_or_alone(name, value):
    redact = Redactor({name: value})
    for hide in (redact, redact.in_answer):
        assert SECRET not in hide(f"Use {value}, whose password is {SECRET}.")


@given(st.from_regex(r"ZZ[A-Z]{2,8}Q", fullmatch=True), st.from_regex(r"[a-z][!-~]{7,30}", fullmatch=True))
def test_an_error_shows_the_value_of_no_unknown_variable_however_it_is_escaped(name, value):
    redact = Redactor({name: value})
    for spelling in (value, json.dumps(value)[1:-1], repr(value)[1:-1], quote(value, safe="")):
        assert spelling not in redact(f"failed: {spelling}")


def test_an_error_names_what_it_hides_and_keeps_what_is_harmless(tmp_path):
    env = {"SHARD": "blue-seven", "DB_PASS": "hunter2", "CHAT_MODEL": "gpt-4o-mini", "DATA": str(tmp_path)}
    env |= {"GITHUB_REPOSITORY": "acme/handbook", "OPENAI_BASE_URL": "https://llm.example/v1"}
    env |= {"MAX_TOKENS": "16384", "AUTH_MODE": "local"}
    harmless = f"gpt-4o-mini {tmp_path} acme/handbook https://llm.example/v1 16384 local"
    assert Redactor(env)(f"blue-seven hunter2 {harmless}") == f"${{SHARD}} *** {harmless}"


@pytest.mark.parametrize("name", ["GITHUB_APP", "CI_DEPLOY", "BUILD_SIGNING", "ALERTS_ENDPOINT"])
def test_a_name_that_only_looks_harmless_is_not(name):
    assert (
        Redactor({name: "https://hooks.example/T0Xk29fLmZq7wXk29fLmZq7w"})(
            "POST https://hooks.example/T0Xk29fLmZq7wXk29fLmZq7w failed"
        )
        == f"POST ${{{name}}} failed"
    )


def test_an_ordinary_answer_is_not_changed():
    env = {
        "APP_ENV": "production",
        "PGPASSWORD": "postgres",
        "DATABASE_URL": "postgres://postgres:postgres@localhost/app",
        "SORT_KEY": "created_at",
        "TOKEN_BUDGET": "10000000",
        "PASSWORD_RESET_URL": "https://example.com/reset/v2",
        "PASSWORD_POLICY": "at least 12 characters",
        "KEYBOARD": "Model M 1391401",
        "INDEX_ID": "9f8e7d6c5b4a39281706f5e4",
    }
    answer = " ".join(value for name, value in env.items() if name != "DATABASE_URL")
    answer += " Connect to postgres://user:password@host/db."
    assert Redactor(env).in_answer(answer) == answer
    assert Redactor(env).in_answer(env["DATABASE_URL"]) == "postgres://***@localhost/app"


def full_result(**run):
    said = [{"type": "ai", "content": "ANSWER"}]
    answer = {
        "response": "ANSWER",
        "retrieved_contexts": ["ANSWER"],
        "retrieved_context_ids": ["ANSWER"],
        "tool_calls": [{"name": "ANSWER"}],
        "messages": said,
        "answer_extra": {"trace": "ANSWER"},
        "sent_history": said,
        "cells": {"m": {"evidence": [{"kind": "claim", "text": "ANSWER"}]}},
    }
    golden = dict.fromkeys(REFERENCE_FIELDS, ("GOLD",)) | {"reference": "GOLD", "rubrics": {"1": "GOLD"}}
    golden |= {"reference_tool_calls": [{"name": "GOLD"}], "extra": {"note": "GOLD"}}
    row = {"id": "q1", "user_input": "Why?", "before": answer} | answer | golden
    return Result(
        verdict="error",
        error={"stage": "target", "what": "It failed.", "output": "ANSWER"},
        replay={"changes": [{"what": "system prompt", "requests": 1, "before": "ANSWER", "after": "ANSWER"}]},
        against={"verdict": "pass", "rows": [row]},
        rows=[row],
        removed_rows=[row],
        run=run,
    )


@pytest.mark.parametrize(
    ("setting", "public", "committed", "kept"),
    [
        ("auto", False, False, "ANSWER GOLD Why?"),
        ("show", True, False, "ANSWER GOLD Why?"),
        ("auto", True, True, "GOLD Why?"),
        ("hide", False, True, "GOLD Why?"),
        ("auto", True, False, "Why?"),
    ],
)
def test_what_a_result_keeps(setting, public, committed, kept):
    stored = dump_result(apply_text_policy(full_result(dataset_committed=committed), setting, public=public))
    assert [word for word in ("ANSWER", "GOLD", "Why?") if word.encode() in stored] == kept.split()


def test_a_new_field_of_a_row_is_withheld_or_listed_here_as_safe():
    numbers = {"usage", "cost"}
    assert set(Answer.model_fields) == {*APPLICATION_TEXT, *numbers}
    question = {
        "id",
        "line",
        "user_input",
        "history",
        "conversation_id",
        "expect",
        "tags",
        "group",
        "critical",
    }
    assert set(Row.model_fields) - set(Answer.model_fields) == {*REFERENCE_FIELDS, "extra", *question}
