"""The user's application for the length of one run."""

from collections import Counter
from collections.abc import AsyncGenerator, AsyncIterator, Mapping, Sequence
from contextlib import aclosing, asynccontextmanager

from ragas_action.project import Project
from ragas_action.result.replay import ReplayInfo
from ragas_action.rows import Row
from ragas_action.target.reply import Reply
from ragas_action.target.run import ask


class Application:
    def __init__(self, project: Project, env: Mapping[str, str]) -> None:
        assert project.config.target
        self._settings, self._root, self._env = project.config.target, project.location.root, env

    async def ask(self, rows: Sequence[Row], *, rerun: bool = False) -> AsyncGenerator[Reply, None]:
        """One reply for each entry of `rows`, as they arrive. A row may be named several times."""
        seen: Counter[str] = Counter()
        samples: dict[int, list[Row]] = {}
        for row in rows:
            seen[row.id] += 1
            samples.setdefault(seen[row.id], []).append(row)
        for sample in samples.values():
            async with aclosing(ask(self._settings, sample, self._root, self._env)) as replies:
                async for reply in replies:
                    yield reply

    def replay_info(self) -> ReplayInfo | None:
        return None

    def notes(self) -> list[str]:
        return []


@asynccontextmanager
async def open_application(
    project: Project, env: Mapping[str, str], *, keep_text: bool, recording: bool
) -> AsyncIterator[Application]:
    yield Application(project, env)
