"""Runs the asynchronous part of a run from ordinary code."""

import asyncio
from collections.abc import Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")


def _has_running_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


def complete(work: Coroutine[Any, Any, T]) -> T:
    """Run the work to its end.

    In a notebook or an async test a loop is already running, so the work gets a thread of its own.
    """
    started: Future[Any] = Future()
    results: list[T] = []

    async def main() -> None:  # returns nothing, since asyncio.run takes the repr of a task with its result
        started.set_result(asyncio.current_task())
        results.append(await work)

    if not _has_running_loop():
        asyncio.run(main())
        return results[0]
    with ThreadPoolExecutor(1) as thread:
        try:
            thread.submit(asyncio.run, main()).result()
        except KeyboardInterrupt:  # the thread would go on spending
            task = started.result()
            task.get_loop().call_soon_threadsafe(task.cancel)
            raise
    return results[0]
