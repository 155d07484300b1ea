"""The data branch on origin: what lies where, reading it, and adding to it while other jobs do the same."""

import random
import re
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from ragas_action.digest import digest
from ragas_action.errors import BaselineError
from ragas_action.git.command import GitError
from ragas_action.git.remote import Repository, Scratch

BRANCH = "ragas-baselines"
RECENT = 100
MONTHS = 24
_MONTH = 30 * 24 * 3600
_FILE = re.compile(r"(\d+)-([0-9a-f]{40,64})\.json")
_PLAIN_PART = re.compile(r"[A-Za-z0-9][\w.-]{0,79}(?<!\.)", re.ASCII)
LATEST = "latest.json"


def folder_of(name: str) -> str:
    """One folder a name. Names that are not plain paths get a digest, so that no two share a folder."""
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


def expired(entries: Iterable[Entry]) -> list[Entry]:
    """All but the recent ones and, before those, the oldest of each month."""
    older = sorted(entries, reverse=True)[RECENT:]
    monthly = list({entry.time // _MONTH: entry for entry in older}.values())[:MONTHS]
    return [entry for entry in older if entry not in monthly]


HISTORY = 50
"""After this many commits the branch starts again from one, so that git can forget what was pruned."""
_REF = f"refs/heads/{BRANCH}"
_DEPTH = re.compile(rb"^Depth: (\d+)$", re.MULTILINE)
_AUTHOR = "ragas-action <ragas-action@invalid>"


class DataBranch:
    """The branch as it stood at the last `refresh`. Only its listing is fetched, and what is read."""

    def __init__(self, scratch: Scratch) -> None:
        self._scratch = scratch
        self.tip: str | None = None
        self._depth = 0
        self._tree = ""
        self.refresh()

    def refresh(self) -> None:
        exists = self._scratch.fetch(f"+{_REF}:refs/data")
        found = self._scratch.online.read("refs/data") if exists else None
        self.tip, content = found or (None, b"")
        self._depth = int(match[1]) if (match := _DEPTH.search(content)) else 0
        self._tree = content.partition(b"\n")[0].removeprefix(b"tree ").decode()

    @property
    def is_long(self) -> bool:
        return self._depth >= HISTORY

    def listing(self, name: str) -> Listing:
        if not self.tip:
            return Listing({})
        listed = self._scratch.online.records("ls-tree", "-z", self.tip, "--", f"{folder_of(name)}/")
        return Listing.of({line.rpartition("/")[2]: line.split()[2] for line in listed})

    def read(self, entry: Entry) -> bytes:
        return self._scratch.online.run("cat-file", "blob", entry.blob)

    def push(self, changes: Mapping[str, bytes | None], subject: str, *, afresh: bool) -> None:
        """Write and delete files in one commit, which lands only if the branch has not moved."""
        message = f"{subject} [skip ci]\n\nDepth: {1 if afresh else self._depth + 1}\n".encode()
        script = [
            f"commit refs/next\ncommitter {_AUTHOR} {int(time.time())} +0000\n".encode(),
            *_data(message),
        ]
        if self.tip:
            script.append((f'M 040000 {self._tree} ""\n' if afresh else f"from {self.tip}\n").encode())
        for path, content in changes.items():
            if content is None:
                script.append(f"D {path}\n".encode())
            else:
                script += [f"M 100644 inline {path}\n".encode(), *_data(content)]
        git = self._scratch.online
        git.run("fast-import", "--quiet", "--force", stdin=b"".join(script))
        lease = f"--force-with-lease={_REF}:{self.tip or ''}"
        git.run(
            "push", "--quiet", "--no-signed", "--recurse-submodules=no", lease, "origin", f"refs/next:{_REF}"
        )


def _data(content: bytes) -> list[bytes]:
    return [b"data %d\n" % len(content), content, b"\n"]


ATTEMPTS = 100
"""Every lost race is another job's win, so this many jobs at once all get through."""
_FAILURES = 4
_REFUSED = ("error: 403", "error: 401", "denied", "Authentication", "Username", "declined", "protected")
_PERMIT = (
    f"Give the job `permissions: {{contents: write}}`, and exempt {BRANCH} from branch rules. "
    "Outside GitHub Actions, check that `git push origin` works."
)


def add_to_branch(
    repository: Repository, name: str, new: Entry, data: bytes, shown: dict[str, bytes]
) -> None:
    """Store `data` for a commit, and the files in `shown` unless a newer commit's are there."""
    branch = DataBranch(repository.scratch("data"))
    folder, may_restart, failures = folder_of(name), True, 0
    for attempt in range(ATTEMPTS):
        listing, tip, afresh = branch.listing(name), branch.tip, branch.is_long and may_restart
        files: dict[str, bytes | None] = {entry.file: None for entry in _pruned(listing, new)}
        files[new.file] = data
        if (shown or listing.latest == new) and _is_newest(repository, new, listing.latest):
            files |= shown | {LATEST: data}
        try:
            changes = {f"{folder}/{file}": content for file, content in files.items()}
            return branch.push(changes, f"Record {folder} at {new.commit[:12]}", afresh=afresh)
        except GitError as error:
            said = error.what
        time.sleep(random.uniform(0, min(0.05 * 2**attempt, 3)))
        branch.refresh()
        if branch.tip != tip:
            continue
        failures += 1
        if afresh:
            may_restart = False  # A rule may forbid force pushes. The baseline matters more than the size.
        elif failures >= _FAILURES or _was_refused(said):
            break
    fix = _PERMIT if _was_refused(said) else "Check that origin can be reached, and run again."
    raise BaselineError(f"The baseline could not be pushed. {said}", where=f"branch {BRANCH}", fix=fix)


def _was_refused(said: str) -> bool:
    return any(sign in said for sign in _REFUSED)


def _pruned(listing: Listing, new: Entry) -> list[Entry]:
    others = [entry for entry in listing.entries.values() if entry.commit != new.commit]
    return [entry for entry in expired([*others, new]) if entry != listing.latest]


def _is_newest(repository: Repository, new: Entry, latest: Entry | None) -> bool:
    """By ancestry, since clocks differ; by time where history was rewritten."""
    if not latest or latest.commit == new.commit:
        return True
    history = repository.history
    try:
        if history.nearest(new.commit, {latest.commit}):
            return True
        if history.nearest(latest.commit, {new.commit}):
            return False
    except GitError:
        pass  # Origin has forgotten one of them, or was never sent it.
    return new.time >= latest.time
