"""Runs the asynchronous part of a run from ordinary code."""

import asyncio
from collections.abc import Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")


def complete(work: Coroutine[Any, Any, T]) -> T:
    """In a notebook or an async test a loop is already running, so the work gets a thread of its own."""
    if asyncio._get_running_loop() is None:
        return asyncio.run(work)
    started: Future[Any] = Future()

    async def in_thread() -> T:
        started.set_result(asyncio.current_task())
        return await work

    with ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(asyncio.run, in_thread()).result()
        except KeyboardInterrupt:  # the thread would go on spending
            task = started.result()
            task.get_loop().call_soon_threadsafe(task.cancel)
            raise
