"""What GitHub Actions says about the job, read once from its variables and event payload."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from ragas_action.errors import ConfigError

DEPENDABOT = "dependabot[bot]"


@dataclass(frozen=True)
class Runner:
    event: str
    """The event's name; empty outside GitHub Actions."""
    payload: Mapping[str, Any]
    env: Mapping[str, str] = field(repr=False)

    @classmethod
    def from_env(cls, env: Mapping[str, str]) -> Self:
        path = env.get("GITHUB_EVENT_PATH")
        try:
            payload = json.loads(Path(path).read_bytes()) if path else {}
        except (OSError, ValueError) as error:
            raise ConfigError(
                f"The event payload cannot be read: {error}.",
                where="GITHUB_EVENT_PATH",
                fix="Point the variable at the event's JSON file, or unset it.",
            ) from None
        return cls(env.get("GITHUB_EVENT_NAME", ""), payload, env)

    def get(self, *path: str) -> Any:
        """A value of the payload, or None."""
        value: Any = self.payload
        for key in path:
            value = value.get(key) if isinstance(value, Mapping) else None
        return value

    @property
    def may_be_public(self) -> bool:
        """Whether this is an Actions job that does not show its repository to be private."""
        return bool(self.event) and self.get("repository", "private") is not True

    @property
    def lacks_secrets(self) -> bool:
        """Whether GitHub withholds the repository's secrets, as it does from forks and Dependabot."""
        head = self.get("pull_request", "head", "repo", "full_name")
        from_fork = self.event == "pull_request" and head not in (None, self.get("repository", "full_name"))
        return from_fork or self.env.get("GITHUB_ACTOR") == DEPENDABOT

    @property
    def repository(self) -> str:
        """owner/name; empty outside GitHub Actions."""
        return self.env.get("GITHUB_REPOSITORY") or self.get("repository", "full_name") or ""

    @property
    def from_fork(self) -> bool:
        """Whether the event concerns another repository's commit. A deleted fork has no name, and counts."""
        if self.get("workflow_run"):
            head = self.get("workflow_run", "head_repository", "full_name")
        elif self.get("pull_request"):
            head = self.get("pull_request", "head", "repo", "full_name")
        else:
            return False
        return str(head).lower() != self.repository.lower()
