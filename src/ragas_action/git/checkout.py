"""The user's clone, which is read and never changed."""

import os
import re
from base64 import b64encode
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

from ragas_action.git.command import Commit, Git

_TRANSPORT = re.compile(r"(?:http|credential|url|ssh|protocol)\.|core\.(?:sshcommand|askpass|gitproxy)$")
_SCP_LIKE = re.compile(r"(?:[^/@:]+@)?(\[[^/]+\]|[^/:]+):")
# A server elsewhere decides this itself. A local one would send whole commits unless told.
_FILTERING = "git -c uploadpack.allowFilter=true -c uploadpack.allowAnySHA1InWant=true upload-pack"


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
        return self.git.commit("HEAD")

    @cached_property
    def store(self) -> Path:
        """The folder with the objects, which linked work trees share."""
        return self.top / os.fsdecode(self.git.run("rev-parse", "--git-common-dir")).removesuffix("\n")

    @property
    def is_shallow(self) -> bool:
        return (self.store / "shallow").exists()

    def remote_tip(self, *branches: str) -> str | None:
        """Where the first of these branches of origin stood at the last fetch."""
        found = (self.git.commit(f"refs/remotes/origin/{branch}") for branch in branches)
        return next((commit.id for commit in found if commit), None)

    def uncommitted(self, *, untracked: bool) -> list[str]:
        which = f"--untracked-files={'all' if untracked else 'no'}"
        return [line[3:] for line in self.git.records("status", "--porcelain", "-z", "--no-renames", which)]

    @cached_property
    def _settings(self) -> list[tuple[str, str, str]]:
        """The scope, key and value of each setting, in the order in which git reads them."""
        self.store  # noqa: B018  (`git config` passes over a repository that git refuses; this raises)
        records = self.git.records("config", "--list", "-z", "--show-scope")
        entries = (entry.partition("\n") for entry in records[1::2])
        return [
            (scope, key, value if has_value else "true")
            for scope, (key, has_value, value) in zip(records[::2], entries, strict=True)
        ]

    def setting(self, name: str) -> str:
        return next((value for _, key, value in reversed(self._settings) if key == name), "")

    @property
    def origin(self) -> str:
        """The address of origin; empty if there is none."""
        return self.setting("remote.origin.url")

    @property
    def origin_host(self) -> str | None:
        """None where origin is a folder, or there is none."""
        if "://" in self.origin:
            return urlsplit(self.origin).hostname
        return match[1].strip("[]") if (match := _SCP_LIKE.match(self.origin)) else None

    def way_to_origin(self) -> Iterator[tuple[str, str]]:
        """The settings by which another repository reaches origin as this clone does, and the job's token."""
        for scope, key, value in self._settings:
            # Headers add up, and those set outside the clone apply to every repository already.
            is_inherited = key.endswith(".extraheader") and scope not in ("local", "worktree")
            if key in ("remote.origin.url", "remote.origin.pushurl"):
                is_folder = not (_SCP_LIKE.match(value) or value.startswith("~"))
                yield key, str(self.top / value) if is_folder else value
            elif _TRANSPORT.match(key) and not is_inherited:
                yield key, value
        if self.origin_host is None:
            yield "remote.origin.uploadpack", _FILTERING
        token, server = self.env.get("GITHUB_TOKEN", "").strip(), self.env.get("GITHUB_SERVER_URL", "")
        if token and "://" in server:
            section = f"http.{server.rstrip('/')}/"
            basic = b64encode(f"x-access-token:{token}".encode()).decode()
            # The empty value drops the header that actions/checkout may have left: GitHub refuses two.
            yield f"{section}.extraheader", ""
            yield f"{section}.extraheader", f"Authorization: Basic {basic}"
            # After a redirect, git would send the header to the new host as well.
            yield f"{section}.followRedirects", "false"
