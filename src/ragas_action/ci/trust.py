"""What a job that holds secrets may trust: a stranger's commit gets no say in its config or template."""

from contextlib import suppress
from os.path import normpath
from pathlib import Path

from ragas_action.ci.context import CiContext
from ragas_action.config.settings import ReportSettings, read_section
from ragas_action.errors import ConfigError, UserError
from ragas_action.git.checkout import Checkout
from ragas_action.git.command import object_id
from ragas_action.plumbing.safe_yaml import load_yaml
from ragas_action.project import Location, read_config

PRIVILEGED = frozenset(
    {"pull_request_target", "workflow_run", "issue_comment", "check_run", "check_suite", "status"}
)


def refuse_untrusted(location: Location, ci: CiContext) -> None:
    """Stop a job that holds secrets from running what may be a fork's config."""
    if ci.event not in PRIVILEGED:
        return
    where = location.relative(location.path)
    checkout = location.repository and Checkout(location.repository, ci.env)
    if ci.from_fork or not (checkout and checkout.head and _is_own(checkout, checkout.head.id, ci)):
        raise ConfigError(
            f"On {ci.event} this job holds the repository's secrets, and the checkout may be a fork's. "
            "A config names the command to run and the address that gets the key, so it was not read.",
            where=where,
            fix="Run on pull_request. To comment on forks, add a workflow_run workflow that only publishes.",
        )
    if ci.event == "pull_request_target" and checkout.head.id == ci.env.get("GITHUB_SHA"):
        raise ConfigError(
            "On pull_request_target the checkout is not the pull request, so a pass would say nothing of it.",
            where=where,
            fix="Run on pull_request.",
        )


def _is_own(checkout: Checkout, commit: str, ci: CiContext) -> bool:
    """Whether the event names a commit as this repository's, or it is on one of its branches."""
    named = (ci.env.get("GITHUB_SHA"), ci.get("workflow_run", "head_sha"))
    if ci.event == "pull_request_target" or commit in named:
        return True
    origin = checkout.origin.lower().removesuffix(".git").replace(":", "/")
    return origin.endswith(f"/{ci.repository.lower()}") and bool(
        checkout.git.run("for-each-ref", "--contains", commit, "refs/remotes/origin")
    )


def read_settings(location: Location, ci: CiContext) -> ReportSettings:
    """The `report` section, or its defaults if it is invalid, so that the run's error gets published."""
    with suppress(UserError):
        data = load_yaml(_read_trusted(location.path, location, ci) or b"", "", ConfigError).data
        return read_section(data, "report", ReportSettings) or ReportSettings()
    return ReportSettings()


def copy_template(settings: ReportSettings, location: Location, ci: CiContext, folder: Path) -> Path | None:
    """The user's template, as a file in `folder`."""
    path = Path(normpath(location.root / (settings.template or "")))
    if not (settings.template and (source := _read_trusted(path, location, ci))):
        return None
    copy = folder / path.name
    copy.write_bytes(source)
    return copy


def _read_trusted(path: Path, location: Location, ci: CiContext) -> bytes | None:
    """A file of the repository. Its content may be posted, so a link to any other file is not followed."""
    with suppress(OSError, ValueError, UserError):
        if ci.event in PRIVILEGED:
            return _committed(path, location, ci)
        inside = path.resolve().relative_to(location.repository or location.root)
        if ".git" not in (part.lower() for part in inside.parts):
            return read_config(path, path.name)
    return None


def _committed(path: Path, location: Location, ci: CiContext) -> bytes | None:
    """The file as the default branch has it. The work tree may hold a fork's checkout or artifact."""
    commit = object_id(ci.env.get("GITHUB_SHA"))
    if not (commit and location.repository):
        return None
    name = path.relative_to(location.repository).as_posix()
    found = Checkout(location.repository, ci.env).git.read(f"{commit}:{name}")
    return found[1] if found else None
