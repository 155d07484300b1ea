"""Credentials, and text that must not become public."""

import json
import re
from typing import Literal, get_args, get_origin, get_type_hints
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

from ragas_action.plumbing.model import Record
from ragas_action.privacy import PUBLISHED, PUBLISHED_IF_COMMITTED, apply_text_policy
from ragas_action.redact import Redactor
from ragas_action.result.io import dump_result
from ragas_action.result.models import Result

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


def marked(kind, path, pick):
    """A value of this type with every field filled, in which each text names its own place."""
    origin, inner = get_origin(kind), get_args(kind)
    if origin is Literal:
        return pick.choice(inner)
    if origin is list:
        return [marked(inner[0], path, pick)]
    if origin is dict:
        return {marked(inner[0], path, pick): marked(inner[1], path, pick)}
    if origin is tuple:
        return tuple(marked(each, path, pick) for each in inner)
    if inner:
        return marked(pick.choice([each for each in inner if each is not type(None)]), path, pick)
    if kind in (bool, int, float):
        return kind(1)
    if not (isinstance(kind, type) and issubclass(kind, BaseModel)):
        return f"<{path}>"
    hints = get_type_hints(kind)
    names = [name for name in kind.model_fields if issubclass(kind, Record) and f".{name}." not in f"{path}."]
    return kind(**{name: marked(hints[name], f"{path}.{name}", pick) for name in names})


def places_in(result):
    found = re.findall(r"<([.\w]+)>", dump_result(result).decode())
    return {place.replace(".against", "").replace(".removed_rows", ".rows") for place in found}


APPLICATION = (
    r"\.rows(\.before)?\.(response|retrieved_context(s|_ids)|tool_calls|messages|answer_extra|sent_history"
    r"|cells\.evidence)\b|\.error\.output|\.documents\.out_of_date\.(suggestion|edits\.(old|new))"
    r"|\.replay\.changes\.(before|after)"
)
GOLDEN = (
    r"\.rows(\.before)?\.(\w*reference\w*|rubrics|must_\w+|history|extra|user_input|tags|group|conversation_id)\b"
    r"|\.findings\.\w+\.tag"
)


@given(st.randoms(use_true_random=True), st.booleans())
@settings(max_examples=12, deadline=None)
def test_of_a_marker_in_every_field_only_the_private_ones_are_withheld(pick, committed):
    """A new field of text fails here until privacy.py lists it, or one of the two patterns does."""
    result = marked(Result, "", pick)
    result = result.replace(run=result.run.replace(dataset_committed=committed, text="kept"))
    private = APPLICATION if committed else f"{APPLICATION}|{GOLDEN}"
    expected = {place for place in places_in(result) if not re.match(private, place)}

    for setting, public in [("auto", True), ("hide", False)]:
        withheld = apply_text_policy(result, setting, public=public)
        assert places_in(withheld) == expected
        assert apply_text_policy(withheld, setting, public=public) == withheld
        assert (withheld.run.text, withheld.against.run.text) == ("withheld", "withheld")
        assert (withheld.metrics, withheld.usage) == (result.metrics, result.usage)
        assert withheld.rows[0].scores == result.rows[0].scores
        [cell], [whole] = withheld.rows[0].cells.values(), result.rows[0].cells.values()
        assert cell.replace(evidence=[]) == whole.replace(evidence=[])
    for setting, public in [("auto", False), ("show", True)]:
        assert places_in(apply_text_policy(result, setting, public=public)) == places_in(result)


def test_the_lists_name_only_fields_that_exist():
    for record, names in [*PUBLISHED.items(), *PUBLISHED_IF_COMMITTED.items()]:
        assert set(names.split()) <= set(record.model_fields)
