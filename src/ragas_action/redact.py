"""Hides credentials. How much counts as one depends on what a mistake would cost."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar
from urllib.parse import quote, unquote

from pydantic import BaseModel

M = TypeVar("M", bound=BaseModel)

HIDDEN = "***"
_SHORTEST = 8
"""Shorter values are mostly flags and placeholders, and hiding them would garble text."""
_SHORTEST_PASSWORD = 5

_SECRET_WORD = (
    r"(?:(?<![a-z])(?:key|pass|pw|pat|auth|sig|dsn|jwt|cookie|webhook|cred|connection_string)"
    r"|(?:api|account|access|private)key|token|secret|passw(?:or)?d|passphrase|credential|pwd)s?(?![a-z])"
)
_SECRET_NAME = re.compile(_SECRET_WORD, re.IGNORECASE)
_ENDS_IN_SECRET = re.compile(f"{_SECRET_WORD}$", re.IGNORECASE)
_PASSWORD_NAME = re.compile(r"(?:pass(?:w(?:or)?d|phrase)?|pwd?|secret)$", re.IGNORECASE)
_SYSTEM_NAME = re.compile(
    r"GITHUB_(?:ACTION\w*|\w*ACTOR|\w+_URL|\w*REF(?:_NAME)?|EVENT_NAME|JOB|REPOSITORY\w*|RUN_ID|SHA|WORKFLOW)"
    r"|(?:RUNNER|INPUT|CI_COMMIT|CI_PROJECT|CI_MERGE_REQUEST|CI_PIPELINE|LC|XDG)_\w+"
    r"|USER(?:NAME)?|LOGNAME|HOSTNAME|LANG(?:UAGE)?|(?:COLOR)?TERM|TZ|(?:PYTHON)?PATH|(?i:no_proxy)"
    r"|BRANCH_NAME|CHANGE_TARGET|JOB_NAME|OLLAMA_HOST"
)
_SETTING_NAME = re.compile(
    r"(?:\w+_)?(?:MODEL|DEPLOYMENT|VERSION|REGION|BRANCH|DIR|BASE_URL|API_BASE|ENDPOINT)"
)
_RANDOM_PART = re.compile(r"(?=[A-Za-z]{0,19}\d)[A-Za-z\d]{20}")
_FOLDERS = ("PWD", "OLDPWD")
_LOOPBACK = re.compile(r"(?:https?://)?(?:localhost|127\.0\.0\.1)(?::\d+)?/?")
_WORD_OR_NUMBER = re.compile(r"[A-Z]?[a-z_]{1,19}|[\d.,]+")
_KNOWN_TOKEN = re.compile(
    r"(?:sk-|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|AKIA|AIza|eyJ)\S{16,}"
    r"|-----BEGIN [A-Z ]*PRIVATE KEY.+",
    re.DOTALL,
)
_URL_LOGIN = re.compile(r"://([^/\s:@]*:([^/\s]*)@)")
"""Its groups are the login with its @, and the password."""
_PAIR = re.compile(r"""(?<![\w-])([\w-]{1,64})(?:=['"]?([^;&\s'"]+)|"\s*:\s*"([^"]+))""")


class Redactor:
    def __init__(self, env: Mapping[str, str], also: Sequence[str] = ()) -> None:
        """`also` holds values that are known to be credentials."""
        sure = [value.strip() for value in also if len(value.strip()) >= _SHORTEST]
        possible: dict[str, str] = {}
        for name, padded in env.items():
            if name in _FOLDERS:
                continue
            value = padded.strip()
            sure += _sure_secrets(name, value)
            possible |= _possible_secrets(name, value)
        self._sure = _spellings((secret, f"{HIDDEN}@" if secret.endswith("@") else HIDDEN) for secret in sure)
        self._possible = _spellings([*possible.items(), *self._sure])

    def __call__(self, text: str) -> str:
        """For an error or a program's output: hide every variable that is not known to be harmless."""
        return _hide_logins(_replace(text, self._possible))

    def in_report(self, text: str) -> str:
        """For text that has been scored: hide what is surely a credential, and the login of any URL."""
        return _hide_logins(self.in_answer(text))

    def in_answer(self, text: str) -> str:
        """Hide only what is surely a credential, since changing an answer changes its score."""
        return _replace(text, self._sure)

    def in_record(self, record: M) -> M:
        """`in_report` on every string. Once a credential is escaped or cut short, it no longer matches."""
        text = record.model_dump_json(exclude_defaults=True)
        return record if self.in_report(text) == text else self._each_string(record)

    def _each_string(self, value: Any) -> Any:
        if isinstance(value, BaseModel):
            given = value.model_fields_set
            return value.model_copy(update={name: self._each_string(getattr(value, name)) for name in given})
        if isinstance(value, dict):
            return {self._each_string(key): self._each_string(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self._each_string, value))
        return self.in_report(value) if isinstance(value, str) else value


def _sure_secrets(name: str, value: str) -> Iterator[str]:
    """The value, or those parts of it, that no ordinary answer would hold."""
    yield from filter(_is_unusual, _passwords_in(value))
    yield from (login for login, password in _URL_LOGIN.findall(value) if password)
    # OPENAI_API_KEY_PROD holds a secret. PASSWORD_RESET_URL and PASSWORD_POLICY do not.
    is_token = re.search(r"\d", value) and not re.search(r"\s|://", value)
    is_named = _ENDS_IN_SECRET.search(name) or (_SECRET_NAME.search(name) and is_token)
    if (is_named and _is_unusual(value) and not _is_path(value)) or _KNOWN_TOKEN.fullmatch(value):
        yield value


def _possible_secrets(name: str, value: str) -> dict[str, str]:
    """What to hide of a variable in an error, each with what to show in its place."""
    hidden = {password: HIDDEN for password in _passwords_in(value) if len(password) >= _SHORTEST_PASSWORD}
    shortest = _SHORTEST_PASSWORD if _PASSWORD_NAME.search(name) else _SHORTEST
    if len(value) < shortest or _is_harmless(name, value):
        return hidden
    lines = [line for line in map(str.strip, value.splitlines()) if len(line) >= 2 * _SHORTEST]
    return dict.fromkeys([value, *lines], HIDDEN if _SECRET_NAME.search(name) else f"${{{name}}}") | hidden


def _passwords_in(value: str) -> Iterator[str]:
    """Those of a URL, a connection string or a JSON key file."""
    for _, password in _URL_LOGIN.findall(value):
        yield from (password, unquote(password))
    yield from (plain or quoted for key, plain, quoted in _PAIR.findall(value) if _ENDS_IN_SECRET.search(key))


def _is_harmless(name: str, value: str) -> bool:
    if _is_path(value) or _LOOPBACK.fullmatch(value):
        return True
    is_setting = _SETTING_NAME.fullmatch(name) and not _RANDOM_PART.search(value)
    return bool(is_setting or _SYSTEM_NAME.fullmatch(name)) and not _SECRET_NAME.search(name)


def _is_path(value: str) -> bool:
    return os.path.exists(value)  # noqa: PTH110  (Path.exists raises on a long value)


def _is_unusual(value: str) -> bool:
    return len(value) >= _SHORTEST and not _WORD_OR_NUMBER.fullmatch(value)


def _spellings(secrets: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    """Each secret as JSON, Python and URLs write it too, the longest first."""
    spelled = {
        spelling: shown
        for secret, shown in secrets
        for spelling in (
            secret,
            json.dumps(secret, ensure_ascii=False)[1:-1],
            json.dumps(secret)[1:-1],
            repr(secret)[1:-1],
            quote(secret, safe="", errors="replace"),
        )
    }
    return sorted(spelled.items(), key=lambda entry: -len(entry[0]))


def _replace(text: str, secrets: list[tuple[str, str]]) -> str:
    for secret, shown in secrets:
        text = text.replace(secret, shown)
    return text


def _hide_logins(text: str) -> str:
    return _URL_LOGIN.sub(f"://{HIDDEN}@", text)
