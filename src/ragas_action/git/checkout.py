"""The user's clone, which is read and never changed."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ragas_action.git.command import Git


@dataclass(frozen=True)
class Commit:
    id: str
    parents: list[str]
    """The true ones, even where a shallow clone lacks them."""
    time: int


@dataclass(frozen=True)
class Setting:
    scope: str
    key: str
    value: str


def read_commit(git: Git, name: str) -> Commit | None:
    if not (found := git.read(f"{name}^{{commit}}")):
        return None
    header = [line.split(b" ") for line in found[1].partition(b"\n\n")[0].splitlines()]
    parents = [line[1].decode() for line in header if line[0] == b"parent"]
    return Commit(found[0], parents, next(int(line[-2]) for line in header if line[0] == b"committer"))


class Checkout:
    def __init__(self, top: Path, env: Mapping[str, str]) -> None:
        self.top = top
        self.env = env
        self.git = Git.at(top, env)
        # In a container job the workspace belongs to another user. Git accepts that of a repository that is
        # named to it, and takes `safe.directory` from the environment only since 2.38.
        if (workspace := env.get("GITHUB_WORKSPACE")) and top.is_relative_to(workspace):
            self.git = self.git.with_env(GIT_DIR=str(top / ".git"), GIT_WORK_TREE=str(top))

    @cached_property
    def head(self) -> Commit | None:
        """None before the first commit."""
        return read_commit(self.git, "HEAD")

    @cached_property
    def settings(self) -> list[Setting]:
        self.store  # noqa: B018  (`git config` passes over a repository that git refuses; this raises)
        records = self.git.records("config", "--list", "-z", "--show-scope")
        entries = (entry.partition("\n") for entry in records[1::2])
        return [
            Setting(scope, key, value if has_value else "true")
            for scope, (key, has_value, value) in zip(records[::2], entries, strict=True)
        ]

    def setting(self, key: str) -> str | None:
        return next((entry.value for entry in reversed(self.settings) if entry.key == key), None)

    @cached_property
    def store(self) -> Path:
        """The folder with the objects, which linked work trees share."""
        return self.top / os.fsdecode(self.git.run("rev-parse", "--git-common-dir")).removesuffix("\n")

    @property
    def is_shallow(self) -> bool:
        return (self.store / "shallow").exists()

    def remote_tip(self, *branches: str) -> str | None:
        """Where the first of these branches of origin stood at the last fetch."""
        found = (read_commit(self.git, f"refs/remotes/origin/{branch}") for branch in branches)
        return next((commit.id for commit in found if commit), None)

    def uncommitted(self, *, untracked: bool) -> list[str]:
        which = f"--untracked-files={'all' if untracked else 'no'}"
        return [line[3:] for line in self.git.records("status", "--porcelain", "-z", "--no-renames", which)]
