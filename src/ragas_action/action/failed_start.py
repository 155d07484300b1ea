"""Tells the pull request that the action could not start, so that no earlier verdict stands in its place.

Nothing may be installed at that point. So, like install.py, this is a script for the runner's python3 that
imports nothing of the package. Its tests hold its marker and status name to those of ci/github/.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.request import Request, urlopen

HEADLINE = "Could not evaluate: the action could not start."
_MOST_PAGES = 100


def main(env: Mapping[str, str]) -> None:
    pull = json.loads(Path(env["GITHUB_EVENT_PATH"]).read_bytes())["pull_request"]
    name, run = env.get("INPUT_NAME", "").strip() or _config_name(env), env["GITHUB_RUN_ID"]
    log = f"{env['GITHUB_SERVER_URL']}/{env['GITHUB_REPOSITORY']}/actions/runs/{run}"
    quoted = json.dumps([name], ensure_ascii=False).encode()
    marker = f"<!-- ragas-action {hashlib.blake2b(quoted, digest_size=8).hexdigest()} run "
    for comment in _comments(env, pull["number"]):
        if stamp := re.match(rf"{marker}(\d+) -->", comment["body"]):
            if int(stamp[1]) > int(run) and env.get("GITHUB_RUN_ATTEMPT", "1") == "1":
                return
            body = f"{marker}{run} -->\n### {HEADLINE}\n\nThe [log]({log}) says why.\n"
            _call(env, "PATCH", f"issues/comments/{comment['id']}", {"body": body})
    context = re.sub(r"/ragas\.yml$", "", f"ragas/{name}")
    status = {"state": "error", "context": context, "description": HEADLINE, "target_url": log}
    _call(env, "POST", f"statuses/{pull['head']['sha']}", status)


def _config_name(env: Mapping[str, str]) -> str:
    path = Path(env.get("INPUT_CONFIG", "").strip() or "ragas.yml").resolve()
    path = path / "ragas.yml" if path.is_dir() else path
    top = next((folder for folder in path.parents if (folder / ".git").exists()), path.parent)
    return path.relative_to(top).as_posix()


def _comments(env: Mapping[str, str], number: int) -> list[Any]:
    comments: list[Any] = []
    for page in range(1, _MOST_PAGES + 1):
        found = _call(env, "GET", f"issues/{number}/comments?per_page=100&page={page}")
        comments += found
        if len(found) != 100:
            break
    return comments


def _call(env: Mapping[str, str], method: str, path: str, body: object = None) -> Any:
    url = f"{env['GITHUB_API_URL']}/repos/{env['GITHUB_REPOSITORY']}/{path}"
    data = json.dumps(body).encode() if body else None
    request = Request(url, data, {"Content-Type": "application/json"}, method=method)
    request.add_unredirected_header("Authorization", f"Bearer {env['GITHUB_TOKEN'].strip()}")
    with urlopen(request, timeout=20) as reply:
        return json.load(reply)


if __name__ == "__main__":
    try:
        main(os.environ)
    except (OSError, ValueError, LookupError) as error:  # Its message may quote the token.
        print(f"::warning title=ragas-action::The comment and status may be stale ({type(error).__name__}).")
