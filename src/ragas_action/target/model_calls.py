"""The application's own model calls, seen through the replay proxy: what each row used, and what changed."""

import asyncio
import sys
from collections import defaultdict
from collections.abc import Awaitable, Mapping, Sequence
from dataclasses import replace

from ragas_action.cache import Store
from ragas_action.ci.context import CiContext
from ragas_action.project import Project
from ragas_action.replay.attribution import account_for
from ragas_action.replay.base_urls import base_urls, is_signed
from ragas_action.replay.changes import Outline, RowRequests, changes_between, looks_volatile
from ragas_action.replay.proxy import Proxy
from ragas_action.replay.recordings import Mode, ModelCall, Recordings
from ragas_action.replay.store import ReplayStore
from ragas_action.replay.upstream import bypassing_proxies
from ragas_action.result.models import Result
from ragas_action.result.run import ReplayInfo, RequestChange
from ragas_action.rows import Row, TokenUsage, last_question
from ragas_action.target.conversation import key_of
from ragas_action.target.own_files import own_files, source_of
from ragas_action.target.reply import Reply
from ragas_action.text import count, listing
from ragas_action.usage import Tokens, list_cost

_SWITCH_INTERVAL = 0.0002
"""While scoring is busy, the proxy's thread waits this long for the interpreter, several times a call."""
_TEMPLATES = (".example", ".sample", ".template")
_ROUTE_IT = (
    "Set the base URL variable that the application reads, such as OPENAI_BASE_URL, in the job's environment."
)
_SIGNED = "Requests that are signed for AWS, as those of boto3 to Bedrock are, cannot be replayed."


class ModelCalls:
    """Used on the event loop that serves the proxy."""

    def __init__(
        self,
        project: Project,
        env: Mapping[str, str],
        store: Store,
        baseline: Result | None,
        *,
        keep_text: bool,
        recording: bool,
    ) -> None:
        assert project.config.target
        replay, ci = project.config.target.replay, CiContext.from_env(env)
        listed, own_config = replay if isinstance(replay, list) else [], _own_config(project)
        found = base_urls(env, listed, own_config)
        self._unset = [name for name in listed if name not in found]
        self._routed = {name: base for name, base in found.items() if not is_signed(name, env)}
        uses_aws = self._routed != found or "bedrock" in "\n".join([*env, own_config]).lower()
        self._advice = _SIGNED if uses_aws else _ROUTE_IT
        """What to do about calls that go round the proxy. For signed requests there is nothing."""
        self._env, self._keep_text, self._cache = env, keep_text, store
        self._waits = project.config.resources.latency is not None
        self._store = ReplayStore(store, project.location.name)
        self._recordings = Recordings(
            self._store,
            _mode(ci, recording=recording) if keep_text else Mode.LIVE,
            baseline.replay.recordings if baseline and baseline.replay else {},
            checks_keys=not (ci.lacks_secrets or ci.from_fork),
        )
        self._proxy = Proxy(env, self._recordings, waits=self._waits)
        self._old_rows = {key_of(row): row for row in baseline.rows} if baseline else {}
        self._usual_switch_interval = sys.getswitchinterval()
        self._reply_ids: defaultdict[str, list[str]] = defaultdict(list)
        """For each row that has been asked, the recorded replies behind its first answer."""
        self._new_requests: defaultdict[str, list[Outline]] = defaultdict(list)
        self._moved_passages: dict[str, list[str]] = {}
        """The old and the new passages of each row whose retrieval changed."""
        self._changes: list[RequestChange] = []
        self._unaccounted = 0
        self._has_answered = self._is_recorded = self._has_replayed = False

    async def start(self) -> dict[str, str]:
        """The variables that lead the application to the proxy."""
        sys.setswitchinterval(_SWITCH_INTERVAL)
        variables = {name: await self._proxy.listen(base) for name, base in self._routed.items()}
        if variables and (self._waits or self._recordings.mode is not Mode.CHANGE):
            list_cost(Tokens(), "", "")  # loads the prices before any call is timed
        return variables | (bypassing_proxies(self._env) if variables else {})

    async def close(self) -> None:
        sys.setswitchinterval(self._usual_switch_interval)
        await self._proxy.close()
        index = sorted({call.reply_id for call in self._proxy.start_up if call.reply_id})
        if self._recordings.mode is Mode.CHANGE:
            self._changes = self._changed_requests()
        elif self._recordings.mode is not Mode.LIVE and index:
            self._recordings.drop_old_indexes(index)
        if index:  # under a name that no row and no other shard's index has
            self._reply_ids[index[-1]] = index
        self._cache.close()

    def begin_sample(self, rows: Sequence[Row], *, rerun: bool) -> None:
        self._recordings.is_rerun = rerun
        if not rerun:
            # A new answer to an earlier turn would change the requests of all the turns after it.
            last_turns = {row.conversation_id or key_of(row): key_of(row) for row in rows}
            self._recordings.renew_some(list(last_turns.values()), among=len(rows))

    async def observe(self, row: Row, call: Awaitable[Reply]) -> Reply:
        """The reply, with what the model calls made meanwhile add to it."""
        opened = self._proxy.attribution.open(last_question(row))
        try:
            reply = await call
        finally:
            calls = await self._proxy.attribution.close(opened)
            if not self._recordings.is_rerun:
                self._note_calls(key_of(row), calls)
        answer = reply.answer
        assert answer
        self._has_answered = True
        self._note_passages(key_of(row), answer.retrieved_contexts or [])
        if not self._waits and any(call.recorded for call in calls):
            reply = replace(reply, seconds=None)
        if not account_for(calls, answer):
            if calls and all(call.response for call in calls) and not self._recordings.is_rerun:
                self._unaccounted += 1
            return reply
        usage, cost = _spending(calls)
        answer = answer.replace(
            usage=answer.usage or usage, cost=cost if answer.cost is None else answer.cost
        )
        from_baseline = all(call.response and call.from_baseline for call in calls)
        return replace(reply, answer=answer, replayed=from_baseline and not self._recordings.is_rerun)

    async def baseline_answers_today(self, rows: Sequence[Row]) -> dict[str, str]:
        """See `Application.baseline_answers_today`."""
        self._recordings.is_rerun = True
        answers = await asyncio.gather(*(self._baseline_answer_today(key_of(row)) for row in rows))
        return {row.id: answer for row, answer in zip(rows, answers, strict=True) if answer is not None}

    def info(self) -> ReplayInfo:
        counts = self._proxy.counts
        recordings = {row: " ".join(ids) for row, ids in sorted(self._reply_ids.items()) if ids}
        return ReplayInfo(
            replayed=counts["replayed"],
            live=counts["live"],
            changes=self._changes,
            recordings={} if self._recordings.mode is Mode.LIVE else recordings,
        )

    def notes(self) -> list[str]:
        if not self._has_answered:
            return list(self._proxy.problems)
        counts = self._proxy.counts
        notes = list(self._proxy.problems) or [self._why_nothing_was_replayed()]
        if self._unaccounted:
            notes.append(
                f"Replay did not see the model call that wrote {count(self._unaccounted, 'answer')}, and "
                f"counts no tokens or cost for such a row. {self._advice}"
            )
        if self._unset:
            notes.append(
                f"`target.replay` lists {listing(self._unset)}, where the job's environment has no URL."
            )
        if counts["unreplayable"]:
            notes.append(
                f"Replay had to skip {count(counts['unreplayable'], 'model call')}: a request that uses "
                "a hosted tool, a stored conversation or a file, or holds a credential, is always live."
            )
        return list(filter(None, notes))

    def _note_calls(self, row: str, calls: Sequence[ModelCall]) -> None:
        self._reply_ids[row] += [call.reply_id for call in calls if call.reply_id]
        for call in calls:
            self._has_replayed |= call.from_baseline and not call.request.is_embedding
            if self._recordings.mode is Mode.CHANGE and call.series and not call.from_baseline:
                outline = call.request.outline()
                if call.response or outline not in self._new_requests[row]:  # else an attempt that failed
                    self._new_requests[row].append(outline)

    def _note_passages(self, row: str, passages: list[str]) -> None:
        old = self._old_rows.get(row)
        if old and not self._recordings.is_rerun and (old.retrieved_contexts or []) != passages:
            self._moved_passages[row] = [*(old.retrieved_contexts or ()), *passages]

    def _changed_requests(self) -> list[RequestChange]:
        rows = []
        for row in self._reply_ids:
            if (old := self._recordings.unrepeated_requests(row)) is not None:
                before = [request.outline() for request in old]
                rows.append(RowRequests(before, self._new_requests[row], self._moved_passages.get(row, [])))
        self._is_recorded = bool(rows)
        return changes_between(rows)

    async def _baseline_answer_today(self, row: str) -> str | None:
        """The baseline's answer, with the reply that it holds exchanged for a new one to the same request."""
        old = self._old_rows.get(row)
        answer = (old and old.response) or ""
        for request, recorded in reversed(self._recordings.baseline_calls(row)):
            written = recorded.text.strip()
            if len(written) > len(answer) / 2 and written in answer:
                today = await self._proxy.send_again(request)
                return answer.replace(written, today.text.strip(), 1) if today else None
        return None

    def _why_nothing_was_replayed(self) -> str:
        counts = self._proxy.counts
        calls = count(counts["live"], "model call")
        if not counts:
            return f"No model call came through the replay proxy. {self._advice}"
        if not self._keep_text:
            return (
                f"Replay keeps no recording where the application's text is withheld, so this run paid for "
                f"{calls}. With `report.text: show` it would keep them."
            )
        if self._store.trouble:
            return f"Replay was off for part of this run. {self._store.trouble}"
        if self._recordings.mode is not Mode.CHANGE or self._has_replayed or counts["unreplayable"]:
            return ""
        if counts["live"] and not self._is_recorded:
            return (
                f"The cache has no recording of the baseline's model calls, so this run paid for {calls}. "
                "The next run that records a baseline makes one."
            )
        if any(map(looks_volatile, self._changes)):
            return (
                "No answer was replayed, and the prompt seems to hold a time or a random id. "
                "Replay works once that is the same in every evaluation."
            )
        return ""


def _mode(ci: CiContext, *, recording: bool) -> Mode:
    """How this job uses the recordings. In CI, one that is neither a change nor a push is live."""
    if not recording and (ci.tests_a_change or not ci.system):
        return Mode.CHANGE
    if ci.is_push:  # a shard's job does not record the baseline, but its result becomes part of one
        return Mode.MERGE
    return Mode.RECORD if recording else Mode.LIVE


def _own_config(project: Project) -> str:
    """Where the application may choose a base URL that the job's environment does not show."""
    assert project.config.target
    files, root = own_files(project), project.location.root
    folders = {folder for path in [root / "any", *files] for folder in path.parents}
    dotenv = [path for folder in folders for path in folder.glob(".env*") if path.suffix not in _TEMPLATES]
    return "\n".join([project.config.target.command or "", *map(source_of, files + dotenv)])


def _spending(calls: Sequence[ModelCall]) -> tuple[TokenUsage, float | None]:
    """The tokens, and the dollars at list price if every model has one."""
    paid = [call.response for call in calls if call.response]
    usage = TokenUsage(
        input_tokens=sum(response.input_tokens for response in paid),
        output_tokens=sum(response.output_tokens for response in paid),
    )
    costs = [response.cost for response in paid if response.cost is not None]
    return usage, sum(costs) if len(costs) == len(paid) else None
