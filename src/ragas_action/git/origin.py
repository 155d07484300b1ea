"""How a clone reaches its origin, so that a scratch repository can reach it the same way."""

import re
from base64 import b64encode
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import urlsplit

from ragas_action.git.checkout import Checkout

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
