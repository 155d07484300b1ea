"""Helpers for asking a target as the pipeline does."""

import asyncio
import os
import subprocess
import sys
import textwrap
import time
from pathlib import Path

from ragas_action.config.settings import Config
from ragas_action.project import Location, Project
from ragas_action.rows import Row
from ragas_action.target import open_application

ENV = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}"}


def rows(count):
    return [Row(id=f"q{number}", user_input=f"Question {number}?") for number in range(1, count + 1)]


def project(root, resources=None, **target):
    config = {"dataset": "golden.jsonl", "target": target, "resources": resources or {}}
    return Project(Location(root / "ragas.yml"), Config.model_validate(config))


def opened(root, env=None, *, keep_text=True, recording=False, baseline=None, **settings):
    environment = ENV | (env or {})
    return open_application(
        project(root, **settings), environment, keep_text=keep_text, recording=recording, baseline=baseline
    )


def run(root, first, *reruns, **options):
    """A first sample, then each re-run. Gives the closed application and each sample's replies."""

    async def collect():
        async with opened(root, **options) as app:
            samples = [[reply async for reply in app.ask(first)]]
            for again in reruns:
                samples.append([reply async for reply in app.ask(again, rerun=True)])
        return app, samples

    app, samples = asyncio.run(collect())
    for asked, got in zip([first, *reruns], samples, strict=True):
        assert sorted(reply.id for reply in got) == sorted(row.id for row in asked)
        assert all((reply.answer is None) == bool(reply.failure) for reply in got)
    return app, *samples


def replies(root, asked, env=None, **settings):
    """The replies by id."""
    _, got = run(root, asked, env=env, **settings)
    return {reply.id: reply for reply in got}


def responses(got):
    return {row_id: reply.answer and reply.answer.response for row_id, reply in got.items()}


def write_app(root, source):
    (root / "app.py").write_text("import json, os, sys, time\n" + textwrap.dedent(source))


def ends(pid):
    """Whether the process goes, or is left as a zombie for init to collect."""
    for _ in range(100):
        state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
        if state.strip()[:1] in ("", "Z"):
            return True
        time.sleep(0.05)
    return False
