"""An event loop in a thread of its own, so that scoring, which keeps the main loop busy, delays no clock."""

import asyncio
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from threading import Thread
from typing import Any, TypeVar

T = TypeVar("T")


class LoopThread:
    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._loop = loop

    def run(self, work: Coroutine[Any, Any, T]) -> asyncio.Future[T]:
        """Cancelling the future cancels the work."""
        return asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, self._loop))


@asynccontextmanager
async def loop_thread() -> AsyncIterator[LoopThread]:
    loop = asyncio.new_event_loop()
    done = asyncio.Event()

    def serve() -> None:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:  # which cancels what is left at its end
            runner.run(done.wait())

    thread = Thread(target=serve, name="target", daemon=True)
    thread.start()
    try:
        yield LoopThread(loop)
    finally:
        loop.call_soon_threadsafe(done.set)
        thread.join(5)
