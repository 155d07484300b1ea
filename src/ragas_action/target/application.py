"""The user's application for the length of one run."""

import asyncio
import random
from collections import Counter, defaultdict, deque
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Coroutine, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, closing
from importlib import import_module
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING, Any, TypeVar

from ragas_action.cache import text_store
from ragas_action.config.target import TargetSettings
from ragas_action.plumbing import packages
from ragas_action.plumbing.digest import digest
from ragas_action.project import Project
from ragas_action.result.models import Result
from ragas_action.result.run import ReplayInfo
from ragas_action.rows import ANSWER_FIELDS, Row
from ragas_action.target.base import Payload, Target
from ragas_action.target.caller import Caller
from ragas_action.target.conversation import Conversation, conversations_in, key_of
from ragas_action.target.environment import without_tokens
from ragas_action.target.reply import Reply
from ragas_action.target.reruns import Reruns

if TYPE_CHECKING:
    from ragas_action.target.model_calls import ModelCalls

T = TypeVar("T")

_FEWEST_REWORDED, _REWORDED_SHARE = 2, 0.2
_RESTARTED = (
    "The application repeats its answers inside a process but not from one process to the next, "
    "as with a cache or a seed drawn at start-up, so it was started again for each sample."
)


def check_target(settings: TargetSettings, root: Path, env: Mapping[str, str]) -> None:
    """Raise for what is known to be wrong without running the application."""
    _build(settings, root, without_tokens(env))


def _build(settings: TargetSettings, root: Path, env: Mapping[str, str]) -> Target:
    """Only the module of this kind is imported, since `http` brings aiohttp with it."""
    if settings.kind == "http":
        packages.require("http")
    module = import_module(f"{__package__}.{settings.kind}")
    target: Target = getattr(module, f"{settings.kind.title()}Target")(settings, root, env)
    return target


class _LoopThread:
    """An event loop in a thread, so that scoring, which keeps the main loop busy, delays no clock."""

    def __init__(self) -> None:
        self._loop, self._done = asyncio.new_event_loop(), asyncio.Event()
        self._thread = Thread(target=self._serve, name="target", daemon=True)
        self._thread.start()

    def run(self, work: Coroutine[Any, Any, T]) -> asyncio.Future[T]:
        """Start the work on this loop. Cancelling the future cancels it."""
        return asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, self._loop))

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._done.set)
        self._thread.join(5)

    def _serve(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:  # It cancels what is left at its end.
            runner.run(self._done.wait())


class Application:
    """Asks the target, on an event loop of its own."""

    def __init__(self, target: Target, thread: _LoopThread, model_calls: "ModelCalls | None") -> None:
        self._target, self._thread, self._model_calls = target, thread, model_calls
        self._caller = Caller(target, self._call)
        self._reruns = Reruns(target, self._caller)
        self._busy = asyncio.Lock()

    async def ask(self, rows: Sequence[Row], *, rerun: bool = False) -> AsyncGenerator[Reply, None]:
        """One reply for each entry of `rows`, as they arrive. Closing or cancelling it stops the work.

        A re-run is an independent sample, never the baseline's. It may name a row several times.
        """
        if not rows:
            return
        loop = asyncio.get_running_loop()
        arrived: asyncio.Queue[Reply | None] = asyncio.Queue()
        in_transit = deque[Reply]()

        def receive() -> None:
            while in_transit:
                arrived.put_nowait(in_transit.popleft())

        def emit(reply: Reply) -> None:
            """Hand a reply to this thread. Waking it is slow, so that is done only for the first in line."""
            in_transit.append(reply)
            if len(in_transit) == 1:
                loop.call_soon_threadsafe(receive)

        work = self._when_idle(lambda: self._sample(rows, rerun, emit))
        work.add_done_callback(lambda _: arrived.put_nowait(None))
        owed = len(rows)
        try:
            while reply := await arrived.get():
                owed -= 1
                yield reply
            await work
        except BaseException:
            if owed:
                work.cancel()
                await self.stop(kill=True)
            raise

    async def baseline_answers_today(self, rows: Sequence[Row]) -> dict[str, str]:
        """By row id, the baseline's response as its model words it today, from the baseline's own request.

        The change has no part in it, so a worse one shows that the model drifted. It costs one call a row,
        after the first sample. A row is left out unless its request was recorded, its response was mostly
        the model's reply as it stood, and the application still calls that address.
        """
        calls = self._model_calls
        return await self._when_idle(lambda: calls.baseline_answers_today(rows)) if calls else {}

    def replay_info(self) -> ReplayInfo | None:
        return self._model_calls.info() if self._model_calls else None

    def notes(self) -> list[str]:
        """One-line notes for the report."""
        notes = [
            self._target.history_note if self._caller.has_sent_history else "",
            _RESTARTED if self._reruns.must_restart else "",
            *(self._model_calls.notes() if self._model_calls else ()),
        ]
        return list(filter(None, notes))

    async def stop(self, *, kill: bool) -> None:
        """End the application's process. With `kill`, at once."""
        await asyncio.shield(self._when_idle(lambda: self._target.stop(kill=kill)))

    def _when_idle(self, work: Callable[[], Awaitable[T]]) -> asyncio.Future[T]:
        """Do the work on the target's loop, after all that was begun before it."""

        async def in_turn() -> T:
            async with self._busy:
                return await work()

        return self._thread.run(in_turn())

    async def _sample(self, rows: Sequence[Row], rerun: bool, emit: Callable[[Reply], None]) -> None:
        conversations = conversations_in(rows)
        owed = Counter(key_of(conversation[0]) for conversation in conversations)
        samples: defaultdict[str, list[list[Reply]]] = defaultdict(list)

        def deliver(conversation: Conversation, replies: list[Reply]) -> None:
            key = key_of(conversation[0])
            samples[key].append(replies)
            if self._model_calls and len(samples[key]) < owed[key]:
                return
            for sample in _in_repeatable_order(samples.pop(key)):
                for reply in sample:
                    emit(reply)

        self._target.expect(rows)
        if self._model_calls:
            self._model_calls.begin_sample(rows, rerun=rerun)
        if not self._target.stays_alive:
            await self._caller.ask(conversations, deliver)
        elif rerun:
            await self._reruns.ask_again(conversations, deliver)
        else:
            await self._reruns.ask(conversations, deliver)

    async def _call(self, row: Row, payload: Payload) -> Reply:
        call = self._target.call(row, payload)
        return await (self._model_calls.observe(row, call) if self._model_calls else call)


def _in_repeatable_order(samples: list[list[Reply]]) -> list[list[Reply]]:
    """One conversation's samples in a random order that does not depend on which arrived first.

    The judge's replies are cached by a sample's number, so replayed samples must get the same numbers again.
    """
    if len(samples) > 1:
        samples.sort(key=_wording)
        random.Random(digest(*map(_wording, samples))).shuffle(samples)
    return samples


def _wording(sample: list[Reply]) -> str:
    """A digest of what was said and retrieved. Token counts and extra fields may differ in a replay."""
    answers = [reply.answer for reply in sample if reply.answer]
    return digest(*(getattr(answer, field) for answer in answers for field in ANSWER_FIELDS))


@asynccontextmanager
async def open_application(
    project: Project,
    env: Mapping[str, str],
    *,
    keep_text: bool,
    recording: bool,
    baseline: Result | None = None,
    golden_set: Sequence[Row] = (),
) -> AsyncIterator[Application]:
    """The application, which starts when a row is first asked. A `recording` run makes a baseline."""
    settings, env = project.config.target, without_tokens(env)
    assert settings
    if settings.python or settings.command:  # with replay off too, so that withheld text leaves the cache
        store = text_store(project.location.state / "cache" / "replay.db", keep_text=keep_text)
    async with AsyncExitStack() as stack:
        thread = stack.enter_context(closing(_LoopThread()))
        model_calls = None
        if settings.replay is not False:
            packages.require("http")
            from ragas_action.target.model_calls import ModelCalls  # which brings aiohttp

            model_calls = ModelCalls(project, env, store, baseline, keep_text=keep_text, recording=recording)
            env |= await thread.run(model_calls.start())
            stack.push_async_callback(lambda: thread.run(model_calls.close()))
        target = _build(settings, project.location.root, env)
        target.golden_set = golden_set
        application = Application(target, thread, model_calls)
        try:
            yield application
        except BaseException:
            await application.stop(kill=True)
            raise
        await application.stop(kill=False)


def replay_hint(settings: TargetSettings, *, changed: int, total: int) -> str | None:
    """Advice to turn replay on, if many rows have `changed` their response but not their passages."""
    could_replay = settings.replay is False and settings.kind in ("python", "command")
    if not could_replay or changed < max(_FEWEST_REWORDED, _REWORDED_SHARE * total):
        return None
    return (
        f"{changed:,} of {total:,} answers were worded differently from the same passages. "
        "With `target.replay: true`, a row with unchanged model requests is free and adds no noise."
    )
