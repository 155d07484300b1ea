"""Asks the user's application for its answers: a command, a service, a function or a file."""

from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import aclosing
from pathlib import Path

from ragas_action.config.settings import Config
from ragas_action.config.target import TargetSettings
from ragas_action.project import Location, Project
from ragas_action.rows import Row
from ragas_action.target.application import Application, check_target, open_application
from ragas_action.target.model_calls import replay_hint
from ragas_action.target.own_files import own_files
from ragas_action.target.reply import Reply

__all__ = ["Application", "Reply", "check_target", "open_application", "own_files", "replay_hint"]


async def ask(
    settings: TargetSettings, rows: Sequence[Row], root: Path, env: Mapping[str, str]
) -> AsyncGenerator[Reply, None]:
    project = Project(
        Location(root / "ragas.yml"),
        Config.model_construct(target=settings.model_copy(update={"replay": False})),
    )
    async with (
        open_application(project, env, keep_text=True, recording=False) as app,
        aclosing(app.ask(rows)) as replies,
    ):
        async for reply in replies:
            yield reply
