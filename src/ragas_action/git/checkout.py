"""The user's clone, which is read and never changed, and the way to its origin."""

import os
import re
from base64 import b64encode
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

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
        # In a container job the workspace belongs to another user; actions/checkout trusts it the same way.
        if (workspace := env.get("GITHUB_WORKSPACE")) and top.is_relative_to(workspace):
            self.git = self.git.with_config([("safe.directory", str(top))])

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


_TRANSPORT = re.compile(r"(?:http|credential|url|ssh|protocol)\.|core\.(?:sshcommand|askpass|gitproxy)$")
_SCP_LIKE = re.compile(r"(?:[^/@:]+@)?(\[[^/]+\]|[^/:]+):")
# A server elsewhere decides this itself. A local one would send whole commits unless told.
_FILTERING = "git -c uploadpack.allowFilter=true -c uploadpack.allowAnySHA1InWant=true upload-pack"


@dataclass(frozen=True)
class Origin:
    checkout: Checkout
    url: str

    @classmethod
    def of(cls, checkout: Checkout) -> "Origin | None":
        url = checkout.setting("remote.origin.url")
        return cls(checkout, url) if url else None

    @property
    def host(self) -> str | None:
        """None for a path."""
        if "://" in self.url:
            return urlsplit(self.url).hostname
        return match[1].strip("[]") if (match := _SCP_LIKE.match(self.url)) else None

    @property
    def is_on_this_machine(self) -> bool:
        return self.host in (None, "localhost", "::1") or bool(
            re.fullmatch(r"127(\.\d+){3}", self.host or "")
        )

    def settings(self) -> Iterator[tuple[str, str]]:
        """The clone's own way to origin (proxy, certificates, credentials), and the job's token."""
        for entry in self.checkout.settings:
            # Headers add up, and those set outside the clone apply to every repository already.
            inherited = entry.key.endswith(".extraheader") and entry.scope not in ("local", "worktree")
            if _TRANSPORT.match(entry.key) and not inherited:
                yield entry.key, entry.value
        yield "remote.origin.url", self._from_anywhere(self.url)
        if push_url := self.checkout.setting("remote.origin.pushurl"):
            yield "remote.origin.pushurl", self._from_anywhere(push_url)
        if self.host is None:
            yield "remote.origin.uploadpack", _FILTERING
        yield from self._token()

    def _from_anywhere(self, url: str) -> str:
        return url if _SCP_LIKE.match(url) else str(self.checkout.top / url if url[0] != "~" else url)

    def _token(self) -> Iterator[tuple[str, str]]:
        token, server = (self.checkout.env.get(name, "") for name in ("GITHUB_TOKEN", "GITHUB_SERVER_URL"))
        if token and "://" in server:
            section = f"http.{server.rstrip('/')}/"
            basic = b64encode(f"x-access-token:{token.strip()}".encode()).decode()
            # The empty value drops the header that actions/checkout may have left: GitHub refuses two.
            yield f"{section}.extraheader", ""
            yield f"{section}.extraheader", f"Authorization: Basic {basic}"
            # After a redirect, git would send the header to the new host as well.
            yield f"{section}.followRedirects", "false"
