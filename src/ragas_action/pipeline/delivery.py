"""Puts a result's files where the user expects them, and never over the only copy of an input."""

from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from typing import TypeVar

from ragas_action import console
from ragas_action.errors import ConfigError
from ragas_action.project import Location, Project
from ragas_action.report import write_reports
from ragas_action.result.models import Result

T = TypeVar("T")

_READABLE_REPORTS = ("result.json", "rows.csv")


def spared(given: T, folder: Path) -> T | Path:
    """The input to read: itself, or a lasting copy where the reports in `folder` are about to replace it."""
    if not isinstance(given, str | Path) or not _is_replaced(path := Path(given), folder):
        return given
    try:
        content = path.read_bytes()
        copy = path.with_stem(f"{path.stem}.{blake2b(content, digest_size=4).hexdigest()}")
        copy.write_bytes(content)
    except OSError as error:
        raise _unwritable(error, folder) from None
    console.note(f"note: The new reports replace {path}. Its content is kept as {copy}: name that next time.")
    return copy


def claim_state(location: Location) -> None:
    """Make `.ragas/` before any money is spent, since the cache lies there whatever `--out` says."""
    try:
        location.prepare_state()
    except OSError as error:
        raise ConfigError(
            f"The folder for the cache cannot be written: {error.strerror}.",
            where=location.relative(location.state),
            fix="Make it writable, or mount or link a writable folder there.",
        ) from None


def deliver(result: Result, location: Location, project: Project | None, out: Path | None) -> Path:
    folder = out or location.out
    template = project and project.config.report.template
    if project:
        _refuse_to_replace(project, folder)
    try:
        if out is None:
            location.prepare_state()
        write_reports(result, folder, template=location.root / template if template else None)
    except OSError as error:
        if not result.error:  # else that is the thing to say, such as a config whose folder does not exist
            raise _unwritable(error, folder) from None
    return folder


def _refuse_to_replace(project: Project, folder: Path) -> None:
    config = project.config
    answers = config.target.file if config.target else None
    for name in filter(None, (config.dataset.path, answers, config.baseline.path)):
        if _is_replaced(project.location.root / name, folder):
            raise ConfigError(
                "The run reads this file, and a report of the same name would replace it.",
                where=name,
                fix="Name another folder with --out. What was paid for is in the cache.",
            )


def _is_replaced(path: Path, folder: Path) -> bool:
    for name in _READABLE_REPORTS:
        with suppress(OSError, ValueError):  # one of the two is not there, or can be no path
            if (folder / name).samefile(path):
                return True
    return False


def _unwritable(error: OSError, folder: Path) -> ConfigError:
    return ConfigError(
        f"The reports cannot be written: {error.strerror}.",
        where=str(error.filename or folder),
        fix="Name a folder that can be written with --out. What was paid for is in the cache.",
    )
