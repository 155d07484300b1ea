"""The one error boundary: every command ends in a result, whose reports replace the last run's."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path
from typing import TypeVar

from ragas_action import console
from ragas_action.errors import CancelledError, ConfigError, SelectionError, UserError
from ragas_action.pipeline.assemble import failure
from ragas_action.project import Location, Project
from ragas_action.report import REPORT_FILES, Report, write_reports
from ragas_action.result.models import Result

T = TypeVar("T")

_READABLE_REPORTS = ("result.json", "rows.csv")


def attempt(
    work: Callable[[], Result], location: Location, env: Mapping[str, str], command: str = ""
) -> Result:
    """What `work` gives, or else the verdict `error` with the cause."""
    try:
        return work()
    except SelectionError:  # a mistyped --id must not cost the result in which the row was seen
        raise
    except UserError as error:
        cause = error
    except KeyboardInterrupt:
        cause = CancelledError("The run was cancelled.", fix="Run it again: what was paid for is kept.")
    except Exception as bug:
        console.show_bug(bug, env)
        what = f"ragas-action itself failed ({type(bug).__name__})."
        cause = UserError(what, fix="Please report it, with the log.")
    return failure(location, env, cause, command)


def conclude(
    work: Callable[[], Result], reports: "Reports", env: Mapping[str, str], command: str = ""
) -> Result:
    result = attempt(work, reports.location, env, command)
    reports.deliver(result)
    return result


@dataclass
class Reports:
    """Where a command's reports go. They never replace the only copy of an input."""

    location: Location
    out: Path | None = None
    announce: Callable[[Report, Path | None], None] | None = None
    """Told the report, and the folder if the reports could be written."""
    keep_old: bool = False
    """Leave the last reports until the new ones are written."""
    _project: Project | None = None

    @property
    def folder(self) -> Path:
        return self.out or self.location.out

    def spare(self, given: T) -> T | Path:
        """The input to read: itself, or a lasting copy if the reports are about to replace it."""
        if not isinstance(given, str | Path) or not self._replaces(path := Path(given)):
            return given
        try:
            content = path.read_bytes()
            copy = path.with_stem(f"{path.stem}.{blake2b(content, digest_size=4).hexdigest()}")
            copy.write_bytes(content)
        except OSError as error:
            raise self._unwritable(error) from None
        console.note(
            f"note: The new reports replace {path}. Its content is kept as {copy}: name that next time."
        )
        return copy

    def claim(self, project: Project) -> Project:
        """Check the folders before any money is spent, and remove the reports that a kill would leave."""
        self._project = project
        self._refuse_to_replace_inputs()
        for name in () if self.keep_old else REPORT_FILES:
            with suppress(OSError):  # writing the new one says why
                (self.folder / name).unlink()
        project.location.prepare_state()
        return project

    def deliver(self, result: Result) -> None:
        self._refuse_to_replace_inputs()
        template = self._project and self._project.config.report.template
        report, written = Report(result), None
        try:
            if self.out is None:
                self.location.prepare_state()
            write_reports(report, self.folder, template=self.location.root / template if template else None)
            written = self.folder
        except (OSError, ConfigError) as error:
            if not result.error:  # else the run's own error is the cause, as when its folder does not exist
                raise self._unwritable(error) if isinstance(error, OSError) else error from None
        finally:
            if self.announce:
                self.announce(report, written)

    def _refuse_to_replace_inputs(self) -> None:
        if not self._project:
            return
        config = self._project.config
        answers = config.target.file if config.target else None
        for name in filter(None, (config.dataset.path, answers, config.baseline.path)):
            if self._replaces(self.location.root / name):
                raise ConfigError(
                    "The run reads this file, and a report of the same name would replace it.",
                    where=name,
                    fix="Name another folder with --out.",
                )

    def _replaces(self, path: Path) -> bool:
        for name in _READABLE_REPORTS:
            with suppress(OSError, ValueError):  # one of the two is not there, or can be no path
                if (self.folder / name).samefile(path):
                    return True
        return False

    def _unwritable(self, error: OSError) -> ConfigError:
        return ConfigError(
            f"The reports cannot be written: {error.strerror}.",
            where=str(error.filename or self.folder),
            fix="Name a folder that can be written with --out. What was paid for is in the cache.",
        )
