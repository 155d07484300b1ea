"""Runs a target in a thread of its own, so that a busy event loop does not affect its clocks."""

import asyncio
import re
from collections.abc import AsyncGenerator, Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from threading import Event
from typing import Protocol

from ragas_action.config.target import TargetSettings
from ragas_action.rows import Row
from ragas_action.target.reply import Reply


class Target(Protocol):
    """What each kind's module builds with `prepare(settings, root, env)`, which also checks it."""

    def replies(self, rows: Sequence[Row], stop: Event) -> Iterator[Reply]:
        """One reply for each row. Blocks, and ends soon after `stop` is set, leaving nothing running."""


def check_target(settings: TargetSettings, root: Path, env: Mapping[str, str]) -> None:
    """Raise for what is known to be wrong without running the application."""
    _prepare(settings, root, env)


async def ask(
    settings: TargetSettings, rows: Sequence[Row], root: Path, env: Mapping[str, str]
) -> AsyncGenerator[Reply, None]:
    """Exactly one reply for each row, as answers arrive. Closing or cancelling it stops the application."""
    if not rows:
        return
    loop, stop = asyncio.get_running_loop(), Event()
    arrived: asyncio.Queue[Reply | None] = asyncio.Queue()

    def pump() -> None:
        for reply in _prepare(settings, root, env).replies(rows, stop):
            loop.call_soon_threadsafe(arrived.put_nowait, reply)

    running = _in_own_thread(pump)
    running.add_done_callback(lambda _: arrived.put_nowait(None))
    try:
        while reply := await arrived.get():
            yield reply
    finally:
        stop.set()
        await asyncio.shield(running)


def _prepare(settings: TargetSettings, root: Path, env: Mapping[str, str]) -> Target:
    target: Target = import_module(f"{__package__}.{settings.kind}").prepare(
        settings, root, without_tokens(env)
    )
    return target


def _in_own_thread(work: Callable[[], None]) -> asyncio.Future[None]:
    """The loop's shared pool may be full, or have one thread that others need."""
    pool = ThreadPoolExecutor(1, thread_name_prefix="target")
    running = asyncio.wrap_future(pool.submit(work))
    pool.shutdown(wait=False)
    return running


_TOKEN = re.compile(r"(?:GITHUB|GH)_(?:ENTERPRISE_)?TOKEN|INPUT_GITHUB[-_]TOKEN|ACTIONS_.*TOKEN.*")
_RUNNER = re.compile(r"INPUT_.*|GITHUB_(?:OUTPUT|ENV|PATH|STATE|STEP_SUMMARY)")
_SHORTEST = 8  # a shorter value is a placeholder, which other variables hold by chance


def without_tokens(env: Mapping[str, str]) -> dict[str, str]:
    """The environment less the runner's tokens, under any name, its inputs and its command files."""
    tokens = {value.strip() for name, value in env.items() if _TOKEN.fullmatch(name)}
    return {
        name: value
        for name, value in env.items()
        if not (_TOKEN.fullmatch(name) or _RUNNER.fullmatch(name))
        and not any(token in value for token in tokens if len(token) >= _SHORTEST)
    }
