"""A draft's forecast and its paid run, on the judge, cache and budget of a project."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing

from ragas_action.cache import Cache
from ragas_action.ci.context import CiContext
from ragas_action.documents.formats import Document
from ragas_action.errors import JudgeError
from ragas_action.generate.chunking import spread_passages
from ragas_action.generate.defaults import known_questions
from ragas_action.generate.draft import Draft, Json
from ragas_action.judge.errors import Unscored
from ragas_action.judge.providers import Endpoint
from ragas_action.judge.request import JudgeRequest, cached_replies
from ragas_action.judge.usage import Meter
from ragas_action.plumbing.digest import digest
from ragas_action.privacy import may_keep_text
from ragas_action.project import Project
from ragas_action.redact import Redactor
from ragas_action.result.run import Usage
from ragas_action.usage import CHARACTERS_A_TOKEN, Tokens

_LIKELY_REPLY_TOKENS = 100


class Generator:
    def __init__(
        self, project: Project, env: Mapping[str, str], judge: Endpoint, documents: Sequence[Document]
    ) -> None:
        self.project = project
        self.meter = Meter(project.config.budget, judge, None)
        self.failures: list[str] = []
        """Why, for each call that gave no usable reply."""
        self._judge, self._redact = judge, Redactor(env, judge.secrets)
        self._passages, self._known = spread_passages(documents), known_questions(project)
        is_public = CiContext.from_env(env).may_be_public
        self._keep_text = may_keep_text(project.config.report.text, public=is_public)
        project.location.prepare_state()
        self._cache = Cache(project.location.state / "cache", keep_text=self._keep_text)

    async def forecast(self, count: int) -> Usage:
        """Drafts from the cache, and counts each call that the cache lacks as if it gave a good row."""
        meter = Meter(self.project.config.budget, self._judge, None)

        async def ask(request: JudgeRequest) -> Json:
            if cached := cached_replies(self._cache.texts, request.keys(self._judge.identity)):
                return next(iter(cached.values())).data
            meter.count(self._judge, Tokens(len(request.prompt) // CHARACTERS_A_TOKEN, _LIKELY_REPLY_TOKENS))
            unique = digest(request.prompt)
            return {"question": unique, "answer": unique, "quote": "", "answerable": False}

        with closing(self._cache):
            await Draft(self._passages, ask, self._known).write(count)
        return meter.usage()

    async def generate(self, count: int, progress: Callable[[int], None]) -> list[Json]:
        """At least one row, and at most `count`."""
        from ragas_action.judge.clients import ModelClients  # The SDK takes a second to import.

        clients = ModelClients(
            self._judge,
            None,
            self._cache.texts,
            self.meter,
            root=self.project.location.root,
            redact=self._redact,
            keep_text=self._keep_text,
        )

        async def ask(request: JudgeRequest) -> Json | None:
            assert clients.chat
            try:
                return (await clients.chat.ask(request))[0].data
            except Unscored as unscored:
                self.failures.append(unscored.cause)
                return None
            finally:
                progress(min(self.meter.counts["calls"] + self.meter.counts["calls_saved"], count))

        try:
            rows = await Draft(self._passages, ask, self._known).write(count)
        finally:
            await clients.close()
            self._cache.close()
        if not rows:
            what = " ".join(["No new question could be drafted.", *self.failures[:1]])
            raise JudgeError(what, fix="Check that the documents state facts, or try a stronger model.")
        return rows
