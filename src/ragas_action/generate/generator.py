"""A draft's forecast and its paid run, on the judge, cache and budget of a project."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass

from ragas_action.cache import Cache, Store
from ragas_action.ci.context import CiContext
from ragas_action.errors import JudgeError
from ragas_action.generate import prompts
from ragas_action.generate.chunking import Passage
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


@dataclass(frozen=True)
class Generated:
    rows: list[Json]
    usage: Usage
    failures: list[str]
    """Why, for each call that gave no usable reply."""


@dataclass(frozen=True)
class Generator:
    project: Project
    env: Mapping[str, str]
    judge: Endpoint
    passages: Sequence[Passage]
    known: Sequence[str]
    """Questions that are not to be asked again."""

    def meter(self) -> Meter:
        return Meter(self.project.config.budget, self.judge, None)

    async def forecast(self, count: int) -> Usage:
        """Drafts from the cache, and counts each call that the cache lacks as if it gave a good row."""
        meter = self.meter()
        with self._store() as store:

            async def ask(request: JudgeRequest) -> Json:
                if cached := cached_replies(store, request.keys(self.judge.identity)):
                    return next(iter(cached.values())).data
                tokens = len(request.prompt) // CHARACTERS_A_TOKEN
                meter.count(self.judge, Tokens(tokens, _LIKELY_REPLY_TOKENS))
                unique = digest(request.prompt)
                if request.schema is prompts.AnswerSearch:
                    return {"answerable": False}
                return {"question": unique, "answer": unique, "quote": ""}

            await Draft(self.passages, ask, self.known).write(count)
        return meter.usage()

    async def generate(self, count: int, progress: Callable[[int], None]) -> Generated:
        from ragas_action.judge.clients import ModelClients

        meter, failures = self.meter(), []
        redact = Redactor(self.env, self.judge.secrets)
        with self._store() as store:
            root = self.project.location.root
            clients = ModelClients(
                self.judge, None, store, meter, root=root, redact=redact, keep_text=self._keep_text
            )

            async def ask(request: JudgeRequest) -> Json | None:
                assert clients.chat
                try:
                    return (await clients.chat.ask(request))[0].data
                except Unscored as unscored:
                    failures.append(unscored.cause)
                    return None
                finally:
                    progress(min(meter.counts["calls"] + meter.counts["calls_saved"], count))

            try:
                rows = await Draft(self.passages, ask, self.known).write(count)
            finally:
                await clients.close()
        if not rows:
            what = f"No new question could be drafted. {failures[0] if failures else ''}".strip()
            raise JudgeError(what, fix="Check that the documents state facts, or try a stronger model.")
        return Generated(rows, meter.usage(), failures)

    @property
    def _keep_text(self) -> bool:
        return may_keep_text(
            self.project.config.report.text, public=CiContext.from_env(self.env).may_be_public
        )

    @contextmanager
    def _store(self) -> Iterator[Store]:
        self.project.location.prepare_state()
        with closing(Cache(self.project.location.state / "cache", keep_text=self._keep_text)) as cache:
            yield cache.texts
