"""What the CI system says about the job. No other module reads its variables to learn that."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from ragas_action.errors import ConfigError

DEPENDABOT = "dependabot[bot]"
QUEUE_BRANCH = re.compile(r"gh-readonly-queue/.+/pr-(?P<number>\d+)-(?P<base>[0-9a-f]+)$")
"""The branch of an entry in GitHub's merge queue: its pull request, and the commit that it builds on."""
_USUAL_DEFAULTS = ("main", "master")
_SIGNS_OF_CI = ("CI", "TF_BUILD", "TEAMCITY_VERSION", "CODEBUILD_BUILD_ID")
# Jenkins and two of its plugins, Azure Pipelines, Bitbucket, Buildkite.
_BASE_BRANCH_VARIABLES = (
    "CHANGE_TARGET",
    "ghprbTargetBranch",
    "gitlabTargetBranch",
    "SYSTEM_PULLREQUEST_TARGETBRANCH",
    "BITBUCKET_PR_DESTINATION_BRANCH",
    "BUILDKITE_PULL_REQUEST_BASE_BRANCH",
)
# What started the job, on Azure Pipelines, on Buildkite, and on Jenkins with the EnvInject plugin.
_CAUSE_VARIABLES = ("BUILD_REASON", "BUILDKITE_SOURCE", "BUILD_CAUSE")
_PUSHES = ("IndividualCI", "BatchedCI", "webhook", "SCMTRIGGER")
_SCHEDULED_OR_MANUAL = ("Schedule", "Manual", "schedule", "ui", "TIMERTRIGGER", "MANUALTRIGGER")


@dataclass(frozen=True)
class Proposal:
    """A change that is not merged yet: a pull request, a merge request or a merge group."""

    base_branch: str = ""
    base_commit: str | None = None
    """The commit that it builds on, where the CI system knows that for certain."""
    base_tip: str | None = None
    """Where the base branch once stood. It can be stale."""
    head_commit: str | None = None


@dataclass(frozen=True)
class CiContext:
    env: Mapping[str, str] = field(repr=False)
    system: Literal["github", "gitlab", "jenkins", "unknown"] | None = None
    """None outside CI."""
    event: str = ""
    """GitHub's name for the event. Empty on any other system."""
    payload: Mapping[str, Any] = field(default_factory=dict, repr=False)
    proposal: Proposal | None = None
    is_push: bool = False
    is_scheduled_or_manual: bool = False
    commit: str | None = None
    """The commit that the job was started for."""
    previous_commit: str | None = None
    """Where the branch stood before a push that was not forced."""
    branch: str | None = None
    """None where the system does not say."""
    default_branches: tuple[str, ...] = _USUAL_DEFAULTS
    """The default branch, or the usual names where the system does not say."""
    repository: str = ""
    """owner/name, on GitHub."""
    from_fork: bool = False
    """Whether the event concerns another repository's commit. A deleted fork counts."""
    may_be_public: bool = False
    """Whether this is a CI job that does not show its repository to be private."""

    @staticmethod
    def from_env(env: Mapping[str, str]) -> "CiContext":
        if event := env.get("GITHUB_EVENT_NAME"):
            return on_github(event, _read_payload(env), env)
        if env.get("GITLAB_CI") or env.get("CI_PROJECT_VISIBILITY"):
            return _on_gitlab(env)
        if env.get("JENKINS_URL") or env.get("JENKINS_HOME"):
            return _elsewhere("jenkins", env)
        if any(env.get(name, "").lower() not in ("", "0", "false") for name in _SIGNS_OF_CI):
            return _elsewhere("unknown", env)
        return CiContext(env)

    def get(self, *path: str) -> Any:
        """A value of GitHub's event payload, or None."""
        return _dig(self.payload, *path)

    @property
    def is_merged_change(self) -> bool:
        """Whether the job runs for a push to the default branch."""
        return self.is_push and self.on_default_branch

    @property
    def on_default_branch(self) -> bool:
        return self.branch in self.default_branches

    @property
    def tests_a_change(self) -> bool:
        """Whether the job is for a change that is not merged yet: a proposal, or a push to its branch."""
        if self.is_scheduled_or_manual:
            return False
        is_branch = self.branch is not None and not self.branch.startswith("refs/")
        return self.proposal is not None or (self.is_push and is_branch and not self.on_default_branch)

    @property
    def lacks_secrets(self) -> bool:
        """Whether GitHub withholds the secrets of Actions, as it does from forks and Dependabot."""
        return (self.event == "pull_request" and self.from_fork) or self.env.get("GITHUB_ACTOR") == DEPENDABOT


def on_github(event: str, payload: Mapping[str, Any], env: Mapping[str, str]) -> CiContext:
    repository = env.get("GITHUB_REPOSITORY") or _dig(payload, "repository", "full_name") or ""
    default = _dig(payload, "repository", "default_branch")
    return CiContext(
        env,
        system="github",
        event=event,
        payload=payload,
        proposal=_github_proposal(event, payload, env),
        is_push=event == "push",
        is_scheduled_or_manual=event in ("schedule", "workflow_dispatch"),
        commit=env.get("GITHUB_SHA"),
        previous_commit=None if payload.get("forced") else payload.get("before"),
        branch=_branch(env.get("GITHUB_REF") or payload.get("ref") or ""),
        default_branches=(default,) if default else _USUAL_DEFAULTS,
        repository=repository,
        from_fork=_is_github_fork(payload, repository),
        may_be_public=_dig(payload, "repository", "private") is not True,
    )


def _github_proposal(event: str, payload: Mapping[str, Any], env: Mapping[str, str]) -> Proposal | None:
    if event == "merge_group":
        return Proposal(base_commit=_dig(payload, "merge_group", "base_sha"))
    if not event.startswith("pull_request"):
        return None
    return Proposal(
        base_branch=_dig(payload, "pull_request", "base", "ref") or env.get("GITHUB_BASE_REF", ""),
        base_tip=_dig(payload, "pull_request", "base", "sha"),
        head_commit=_dig(payload, "pull_request", "head", "sha"),
    )


def _is_github_fork(payload: Mapping[str, Any], repository: str) -> bool:
    if payload.get("workflow_run"):
        source = _dig(payload, "workflow_run", "head_repository", "full_name")
    elif payload.get("pull_request"):
        source = _dig(payload, "pull_request", "head", "repo", "full_name")
    else:
        return False
    return str(source).lower() != repository.lower()


def _read_payload(env: Mapping[str, str]) -> Mapping[str, Any]:
    path = env.get("GITHUB_EVENT_PATH")
    try:
        payload = json.loads(Path(path).read_bytes()) if path else {}
    except (OSError, ValueError) as error:
        raise ConfigError(
            f"The event payload cannot be read: {error}.",
            where="GITHUB_EVENT_PATH",
            fix="Point the variable at the event's JSON file, or unset it.",
        ) from None
    return payload if isinstance(payload, dict) else {}


def _on_gitlab(env: Mapping[str, str]) -> CiContext:
    source, default = env.get("CI_PIPELINE_SOURCE"), env.get("CI_DEFAULT_BRANCH")
    base = env.get("CI_MERGE_REQUEST_TARGET_BRANCH_NAME") or env.get(
        "CI_EXTERNAL_PULL_REQUEST_TARGET_BRANCH_NAME", ""
    )
    proposal = Proposal(
        base_branch=base,
        base_tip=env.get("CI_MERGE_REQUEST_DIFF_BASE_SHA"),
        # Set only where the pipeline runs on GitLab's own merge of the two.
        head_commit=env.get("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA") or env.get("CI_COMMIT_SHA"),
    )
    target_project = env.get("CI_MERGE_REQUEST_PROJECT_ID")
    return CiContext(
        env,
        system="gitlab",
        proposal=proposal if base or source == "merge_request_event" else None,
        is_push=source == "push",
        is_scheduled_or_manual=source in ("schedule", "web"),
        commit=env.get("CI_COMMIT_SHA"),
        previous_commit=env.get("CI_COMMIT_BEFORE_SHA"),
        branch=env.get("CI_COMMIT_REF_NAME") or env.get("CI_COMMIT_BRANCH"),
        default_branches=(default,) if default else _USUAL_DEFAULTS,
        from_fork=env.get("CI_MERGE_REQUEST_SOURCE_PROJECT_ID", target_project) != target_project,
        may_be_public=env.get("CI_PROJECT_VISIBILITY") != "private",
    )


def _elsewhere(system: Literal["jenkins", "unknown"], env: Mapping[str, str]) -> CiContext:
    base = _branch(next(filter(None, map(env.get, _BASE_BRANCH_VARIABLES)), ""))
    if env.get("gitlabActionType") in ("PUSH", "TAG_PUSH"):  # That plugin names a target on a push too.
        base = ""
    cause = next(filter(None, map(env.get, _CAUSE_VARIABLES)), "")
    return CiContext(
        env,
        system=system,
        proposal=Proposal(base_branch=base) if base else None,
        is_push=not base and cause in _PUSHES,
        is_scheduled_or_manual=not base and cause in _SCHEDULED_OR_MANUAL,
        from_fork=_is_fork_elsewhere(env),
        may_be_public=True,
    )


def _is_fork_elsewhere(env: Mapping[str, str]) -> bool:
    """As Jenkins, CircleCI, Azure Pipelines and Buildkite tell it."""
    if env.get("CHANGE_FORK") or env.get("CIRCLE_PR_USERNAME"):
        return True
    if source := env.get("BUILDKITE_PULL_REQUEST_REPO"):  # The two addresses may differ in their protocol.
        return _owner_and_name(source) != _owner_and_name(env.get("BUILDKITE_REPO", ""))
    return env.get("SYSTEM_PULLREQUEST_ISFORK", "").lower() == "true"


def _owner_and_name(url: str) -> list[str]:
    return url.lower().removesuffix(".git").replace(":", "/").split("/")[-2:]


def _branch(ref: str) -> str:
    return ref.removeprefix("refs/heads/")


def _dig(value: Any, *path: str) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, Mapping) else None
    return value
