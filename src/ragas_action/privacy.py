"""What must not leave a run: credentials, and the application's text where it may become public."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal, TypeVar

from ragas_action.result.models import Result
from ragas_action.result.rows import Scored
from ragas_action.rows import APPLICATION_TEXT

_SECRET_NAME = re.compile(r"(?:^|_)(?:KEY|APIKEY|TOKEN|SECRET|PASSWORD)S?$", re.IGNORECASE)
_URL_CREDENTIALS = re.compile(r"(?<=://)[^/\s:@]*:[^/\s]*@")
_SHORTEST = 8  # shorter values are placeholders such as "none", and hiding them would garble text
_SURELY_SECRET = 20
_HIDDEN = "***"


class Redactor:
    def __init__(self, env: Mapping[str, str], also: Sequence[str] = ()) -> None:
        """Hide the values of variables named like credentials, and the values in `also`."""
        values = [value for name, value in env.items() if _SECRET_NAME.search(name)] + list(also)
        secrets = {value.strip() for value in values if len(value.strip()) >= _SHORTEST}
        self._secrets = sorted(secrets, key=len, reverse=True)
        named = {value.strip() for value in also}
        self._sure = [secret for secret in self._secrets if secret in named or len(secret) >= _SURELY_SECRET]

    def in_answer(self, text: str) -> str:
        """Hide only what is surely a credential, since changing an answer changes its score."""
        for secret in self._sure:
            text = text.replace(secret, _HIDDEN)
        return text

    def __call__(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, _HIDDEN)
        return _URL_CREDENTIALS.sub(f"{_HIDDEN}@", text) if "://" in text else text


S = TypeVar("S", bound=Scored)
TextSetting = Literal["auto", "show", "hide"]


def may_keep_text(setting: TextSetting, *, public: bool) -> bool:
    """Whether the application's text may be stored and shown. `setting` is `report.text`."""
    return setting == "show" or (setting == "auto" and not public)


def apply_text_policy(result: Result, setting: TextSetting, *, public: bool) -> Result:
    """The result as it may be stored and shown, with `run.text` saying which it is."""
    if setting == "auto" and result.run.text == "opted_in":
        setting = "show"
    if result.run.text == "withheld" or not may_keep_text(setting, public=public):
        return withhold_text(result)
    run = result.run.model_copy(update={"text": "opted_in" if setting == "show" else "kept"})
    return result.model_copy(update={"run": run})


def withhold_text(result: Result) -> Result:
    """The result with no answers, passages or judge's words. Scores, fingerprints and digests stay."""
    rows = [_bare(row).model_copy(update={"before": row.before and _bare(row.before)}) for row in result.rows]
    return result.model_copy(
        update={
            "rows": rows,
            "removed_rows": [_bare(row) for row in result.removed_rows],
            "replay": result.replay and result.replay.without_text(),
            "against": result.against and withhold_text(result.against),
            "run": result.run.model_copy(update={"text": "withheld"}),
            "error": result.error and result.error.model_copy(update={"output": ""}),
        }
    )


def _bare(side: S) -> S:
    cells = {name: cell.model_copy(update={"evidence": []}) for name, cell in side.cells.items()}
    return side.model_copy(update=dict.fromkeys(APPLICATION_TEXT) | {"cells": cells})
