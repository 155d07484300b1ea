"""The application's own model calls, seen through the replay proxy: what each row used, and what changed."""

import sys
from collections import defaultdict
from collections.abc import Awaitable, Mapping, Sequence
from dataclasses import replace

from ragas_action.cache import Store
from ragas_action.ci.context import CiContext
from ragas_action.project import Project
from ragas_action.replay.attribution import ModelCall
from ragas_action.replay.base_urls import Upstream, base_urls
from ragas_action.replay.changes import Outline, changes_between
from ragas_action.replay.proxy import Proxy
from ragas_action.replay.recordings import Mode, Recordings
from ragas_action.replay.upstream import bypassing_proxies
from ragas_action.result.run import ReplayInfo, RequestChange
from ragas_action.rows import Row, TokenUsage, last_question
from ragas_action.target.control import key_of
from ragas_action.target.own_files import own_files, source_of
from ragas_action.target.reply import Reply
from ragas_action.text import count, listing
from ragas_action.usage import Tokens, list_cost

_START_UP = "start-up"
_SWITCH_INTERVAL = 0.0002
"""While scoring is busy, the proxy's thread waits this long for the interpreter, several times a call."""
_TEMPLATES = (".example", ".sample", ".template")


class ModelCalls:
    """Used on the event loop that serves the proxy."""

    def __init__(
        self, project: Project, env: Mapping[str, str], store: Store, *, keep_text: bool, recording: bool
    ) -> None:
        assert project.config.target
        replay = project.config.target.replay
        self._listed = replay if isinstance(replay, list) else []
        self._base_urls = base_urls(env, self._listed, lambda: _own_config(project))
        self._keep_text = keep_text
        self._first_mode = _first_mode(CiContext.from_env(env), keep_text=keep_text, recording=recording)
        self._waits = project.config.resources.latency is not None
        self._store = store
        self._recordings = Recordings(store, project.location.name)
        self._proxy = Proxy(env, self._recordings, waits=self._waits)
        self._env = env
        self._usual_switch_interval = sys.getswitchinterval()
        self._slots: defaultdict[str, list[str]] = defaultdict(list)
        """The recordings that each row's calls in the first sample belong in."""
        self._new_requests: defaultdict[str, list[Outline]] = defaultdict(list)
        self._changes: list[RequestChange] | None = None
        """None until the first sample is complete."""
        self._has_answered = self._is_recorded = self._has_replayed = self._lacks_a_price = False

    async def start(self) -> dict[str, str]:
        """The variables that lead the application to the proxy."""
        sys.setswitchinterval(_SWITCH_INTERVAL)
        addresses: dict[Upstream, str] = {}
        for upstream in dict.fromkeys(base.upstream for base in self._base_urls):
            addresses[upstream] = await self._proxy.listen(upstream)
            list_cost(Tokens(), "", upstream.origin)  # loads the prices before any call is timed
        variables = {base.variable: base.through(addresses[base.upstream]) for base in self._base_urls}
        return variables | (bypassing_proxies(self._env) if variables else {})

    async def close(self) -> None:
        sys.setswitchinterval(self._usual_switch_interval)
        await self._proxy.close()
        self._store.close()

    def begin_sample(self, *, rerun: bool) -> None:
        # Rows that come after the first sample, as those that a change removed, are in no baseline.
        is_late = self._changes is not None and self._first_mode is Mode.RECORD
        self._recordings.mode = Mode.LIVE if rerun or is_late else self._first_mode

    def end_sample(self) -> None:
        if self._changes is not None:
            return
        self._changes = []
        if self._first_mode is Mode.RECORD:
            self._recordings.replace_rows({**self._slots, _START_UP: self._proxy.start_up_slots})
        elif self._first_mode is not Mode.LIVE:
            known = [row for row in self._slots if self._recordings.slots_of(row)]
            self._is_recorded = bool(known)
            self._changes = changes_between(
                (self._recordings.unrepeated_requests(row), self._new_requests.pop(row, [])) for row in known
            )

    async def observe(self, row: Row, call: Awaitable[Reply]) -> Reply:
        """The reply, with what the model calls made meanwhile add to it."""
        opened = self._proxy.attribution.open(last_question(row))
        try:
            reply = await call
        finally:
            calls = await self._proxy.attribution.close(opened)
            if self._changes is None:
                self._note(key_of(row), calls)
        assert reply.answer
        self._has_answered = True
        if not self._proxy.counts:
            return reply
        usage, cost = _spending(calls)
        self._lacks_a_price |= cost is None
        if self._lacks_a_price and not calls:
            cost = None  # or the rows that made no call would be the only ones with a cost
        own = reply.answer
        was_hurried = not self._waits and any(call.is_replayed for call in calls)
        return replace(
            reply,
            answer=own.model_copy(
                update={"usage": own.usage or usage, "cost": cost if own.cost is None else own.cost}
            ),
            seconds=None if was_hurried else reply.seconds,
            replayed=bool(calls) and all(call.lookup and call.lookup.from_baseline for call in calls),
        )

    def info(self) -> ReplayInfo:
        counts = self._proxy.counts
        return ReplayInfo(replayed=counts["replayed"], live=counts["live"], changes=self._changes or [])

    def notes(self) -> list[str]:
        if self._changes is None or not self._has_answered:
            return list(self._proxy.problems)
        counts = self._proxy.counts
        notes = list(self._proxy.problems) or [self._why_nothing_was_replayed()]
        routed = {base.variable for base in self._base_urls}
        if unset := [name for name in self._listed if name not in routed]:
            notes.append(f"`target.replay` lists {listing(unset)}, where the job's environment has no URL.")
        if counts["unreplayable"]:
            notes.append(
                f"Replay had to skip {count(counts['unreplayable'], 'model call')}: a request that uses "
                "a hosted tool, a stored conversation or a file, or holds a credential, is always live."
            )
        return list(filter(None, notes))

    def _note(self, row: str, calls: Sequence[ModelCall]) -> None:
        for call in calls:
            if call.lookup and call.usage:
                self._slots[row].append(call.lookup.slot)
                self._has_replayed |= call.is_replayed and not call.request.is_embedding
                if self._first_mode is not Mode.RECORD and not call.lookup.from_baseline:
                    self._new_requests[row].append(call.request.outline())

    def _why_nothing_was_replayed(self) -> str:
        counts = self._proxy.counts
        calls = count(counts["live"], "model call")
        if not counts:
            return (
                "No model call came through the replay proxy. Set the application's base URL variable, "
                "such as OPENAI_BASE_URL, in the job's environment, or remove `target.replay`."
            )
        if not self._keep_text:
            return (
                f"Replay keeps no recording where the application's text is withheld, so this run paid for "
                f"{calls}. With `report.text: show` it would keep them."
            )
        if self._recordings.trouble:
            return f"Replay was off for part of this run. {self._recordings.trouble}"
        if self._first_mode in (Mode.RECORD, Mode.LIVE) or self._has_replayed or counts["unreplayable"]:
            return ""
        if not self._is_recorded:
            return (
                f"The cache has no recording of the baseline's model calls, so this run paid for {calls}. "
                "The next run that records a baseline makes one."
            )
        if not self._changes:
            return ""
        return (
            "Every request for an answer differs from the baseline's, so no answer was replayed. "
            "If the change did not intend that, look for a time or a random id in the prompt."
        )


def _first_mode(ci: CiContext, *, keep_text: bool, recording: bool) -> Mode:
    if not keep_text:
        return Mode.LIVE
    if recording:
        return Mode.RECORD
    if ci.is_scheduled_or_manual or (ci.is_push and ci.on_default_branch):
        return Mode.LIVE
    return Mode.REPLAY if ci.system else Mode.REPLAY_AND_KEEP


def _own_config(project: Project) -> str:
    """Where the application may choose a base URL that the job's environment does not show."""
    assert project.config.target
    files, root = own_files(project), project.location.root
    folders = {folder for path in [root / "any", *files] for folder in path.parents}
    dotenv = [path for folder in folders for path in folder.glob(".env*") if path.suffix not in _TEMPLATES]
    return "\n".join([project.config.target.command or "", *map(source_of, files + dotenv)])


def _spending(calls: Sequence[ModelCall]) -> tuple[TokenUsage, float | None]:
    """The tokens, and the dollars at list price if every model has one."""
    paid = [(call.usage, call.request) for call in calls if call.usage]
    usage = TokenUsage(
        input_tokens=sum(used.input for used, _ in paid), output_tokens=sum(used.output for used, _ in paid)
    )
    costs = [list_cost(used, request.model, request.origin, request.tier) for used, request in paid]
    return usage, None if None in costs else sum(filter(None, costs))
