"""What lies where on the data branch, and for how long."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from ragas_action.plumbing.digest import digest

BRANCH = "ragas-baselines"
RECENT = 100
MONTHS = 24
_MONTH = 30 * 24 * 3600
_FILE = re.compile(r"(\d+)-([0-9a-f]{40,64})\.json")
_PLAIN_PART = re.compile(r"[A-Za-z0-9][\w.-]{0,79}(?<!\.)", re.ASCII)
LATEST = "latest.json"


def folder_of(name: str) -> str:
    """The folder for a name. One that is no plain path gets a digest, so that no two share a folder."""
    parts = name.split("/")
    if len(name) <= 200 and all(map(_PLAIN_PART.fullmatch, parts)):
        return "+".join(parts)
    return f"_{re.sub(r'[^A-Za-z0-9]+', '-', name)[:60]}-{digest(name, size=6)}"


@dataclass(frozen=True, order=True)
class Entry:
    time: int
    """When the commit was made."""
    commit: str
    blob: str = field(default="", compare=False)

    @property
    def file(self) -> str:
        return f"{self.time}-{self.commit}.json"


@dataclass(frozen=True)
class Listing:
    """The baselines of one name."""

    entries: dict[str, Entry]
    """By commit."""
    latest: Entry | None = None
    """The one that the badge shows."""

    @classmethod
    def of(cls, blobs: dict[str, str]) -> "Listing":
        """From the folder's files and their object ids."""
        matches = filter(None, map(_FILE.fullmatch, blobs))
        entries = {match[2]: Entry(int(match[1]), match[2], blobs[match[0]]) for match in matches}
        return cls(entries, next((one for one in entries.values() if one.blob == blobs.get(LATEST)), None))

    @property
    def newest(self) -> Entry:
        return self.latest or max(self.entries.values())

    def without(self, entry: Entry) -> "Listing":
        others = {commit: other for commit, other in self.entries.items() if other != entry}
        return Listing(others, None if self.latest == entry else self.latest)


def expired(entries: Iterable[Entry]) -> list[Entry]:
    """All but the recent ones and, before those, the oldest of each month."""
    older = sorted(entries, reverse=True)[RECENT:]
    monthly = list({entry.time // _MONTH: entry for entry in older}.values())[:MONTHS]
    return [entry for entry in older if entry not in monthly]
