"""The data branch on origin: what lies where on it, and adding to it while other jobs do the same."""

import posixpath
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from ragas_action.errors import BaselineError
from ragas_action.git.command import GitError
from ragas_action.git.remote import Repository
from ragas_action.plumbing.digest import digest
from ragas_action.plumbing.retry import Backoff

BRANCH = "ragas-baselines"
RECENT = 100
MONTHS = 24
HISTORY = 50
"""After this many commits the branch starts again from one, so that git can forget what was pruned."""
_MONTH = 30 * 24 * 3600
_REF = f"refs/heads/{BRANCH}"
_LATEST = "latest.json"
_FILE = re.compile(r"(\d+)-([0-9a-f]{40,64})\.json")
_PLAIN_PART = re.compile(r"[A-Za-z0-9][\w.-]{0,79}(?<!\.)", re.ASCII)
_DEPTH = re.compile(rb"^Depth: (\d+)$", re.MULTILINE)
_AUTHOR = "ragas-action <ragas-action@invalid>"
_RACES = Backoff(attempts=100, first=0.025, longest=1.5, jitter=1)
"""A push loses only to another job's, so up to 100 jobs that record at once all succeed."""
_MOST_FAILURES = 4
"""Of pushes that failed though the branch had not moved."""
_HOLDS_A_SECRET = ("cannot contain secrets", "Secrets detected")
_REFUSED = ("error: 403", "error: 401", "denied", "Authentication", "Username", "declined", "protected")
_VERCEL = "vercel.json"
_NO_VERCEL_BUILD = b'{"git": {"deploymentEnabled": false}}\n'

Files = dict[str, bytes | None]
"""The new content of each file, or None to delete it."""


def folder_of(name: str) -> str:
    """The folder for a name. One that is no plain path gets a digest, so that no two share a folder."""
    parts = name.split("/")
    if len(name) <= 200 and all(map(_PLAIN_PART.fullmatch, parts)):
        return "+".join(parts)
    return f"_{re.sub(r'[^A-Za-z0-9]+', '-', name)[:60]}-{digest(name, size=6)}"


@dataclass(frozen=True, order=True)
class Entry:
    """One baseline."""

    time: int
    """When the commit was made."""
    commit: str

    @property
    def file(self) -> str:
        return f"{self.time}-{self.commit}.json"


def expired(entries: Iterable[Entry]) -> list[Entry]:
    """All but the recent ones and, before those, the oldest of each month."""
    older = sorted(entries, reverse=True)[RECENT:]
    monthly = list({entry.time // _MONTH: entry for entry in older}.values())[:MONTHS]
    return [entry for entry in older if entry not in monthly]


class DataFolder:
    """One name's folder on the data branch. Only its listing is fetched, and the files that are read."""

    def __init__(self, repository: Repository, name: str) -> None:
        self.path = folder_of(name)
        self._repository = repository
        self._scratch = repository.scratch(f"data-{digest(name)}")
        self._refresh()

    def _refresh(self) -> None:
        exists = self._repository.checkout.origin and self._scratch.fetch(f"+{_REF}:refs/data")
        found = self._scratch.online.read("refs/data") if exists else None
        self._tip, content = found or ("", b"")
        self._depth = int(match[1]) if (match := _DEPTH.search(content)) else 0
        self._tree = content.partition(b"\n")[0].removeprefix(b"tree ").decode()
        listed = []
        if found:
            listed = self._scratch.online.records("ls-tree", "-z", self._tip, "--", f"{self.path}/")
        self.files = {line.rpartition("/")[2]: line.split()[2] for line in listed}
        """The id of each file's content."""
        matches = filter(None, map(_FILE.fullmatch, self.files))
        self.entries = {match[2]: Entry(int(match[1]), match[2]) for match in matches}
        """By commit."""

    @property
    def latest(self) -> Entry | None:
        """The baseline that the badge shows."""
        shown = self.files.get(_LATEST)
        return next((entry for entry in self.entries.values() if self.files[entry.file] == shown), None)

    def newest_first(self) -> list[Entry]:
        """The latest baseline, and then the others by their time."""
        latest = self.latest
        return sorted(self.entries.values(), key=lambda entry: (entry == latest, entry), reverse=True)

    def read(self, entry: Entry) -> bytes:
        return self._scratch.online.run("cat-file", "blob", self.files[entry.file])

    def add(self, new: Entry, data: bytes, pictures: Files | None) -> None:
        """Store `data` for a commit. With `pictures`, it becomes the latest, unless a newer commit's is."""
        failures = 0
        for attempt in range(1, _RACES.attempts + 1):
            # A rule may forbid force pushes, and the baseline matters more than the branch's size.
            tip, restart = self._tip, self._depth >= HISTORY and not failures
            try:
                changes = self._changes(new, data, pictures)
                return self.push(changes, f"Record {self.path} at {new.commit[:12]}", restart=restart)
            except GitError as error:
                refusal = error
            time.sleep(_RACES.pause(attempt))
            self._refresh()
            if self._tip != tip:  # Another job was first.
                continue
            failures += 1
            if failures >= _MOST_FAILURES or (not restart and refusal.said(*_REFUSED, *_HOLDS_A_SECRET)):
                break
        raise _not_pushed(refusal)

    def _changes(self, new: Entry, data: bytes, pictures: Files | None) -> Files:
        latest, entries = self.latest, self.entries | {new.commit: new}
        files: Files = {old.file: None for old in expired(entries.values()) if old != latest}
        files[new.file] = data
        if latest == new or (pictures is not None and self._follows(new, latest)):
            files |= (pictures or {}) | {_LATEST: data}
        return files

    def _follows(self, new: Entry, latest: Entry | None) -> bool:
        """Whether `new` comes after `latest`: by ancestry, or by time where history was rewritten."""
        if not latest:
            return True
        with suppress(GitError):  # Origin has forgotten one of them, or was never sent it.
            if self._repository.history.nearest(new.commit, {latest.commit}):
                return True
            if self._repository.history.nearest(latest.commit, {new.commit}):
                return False
        return new.time >= latest.time

    def push(self, files: Files, subject: str, *, restart: bool = False) -> None:
        """Write and delete files in one commit, which lands only if the branch has not moved."""
        message = f"{subject} [skip ci]\n\nDepth: {1 if restart else self._depth + 1}\n".encode()
        header = f"commit refs/next\ncommitter {_AUTHOR} {int(time.time())} +0000\n"
        script = [header.encode(), _data(message)]
        if self._tip:
            script.append((f'M 040000 {self._tree} ""\n' if restart else f"from {self._tip}\n").encode())
        for file, content in files.items():
            if content is None:
                script.append(f"D {self.path}/{file}\n".encode())
            else:
                script += [f"M 100644 inline {self.path}/{file}\n".encode(), _data(content)]
        for path in self._vercel_files():
            script += [f"M 100644 inline {path}\n".encode(), _data(_NO_VERCEL_BUILD)]
        git = self._scratch.online
        git.run("fast-import", "--quiet", "--force", stdin=b"".join(script))
        options = ("--quiet", "--no-signed", "--recurse-submodules=no")
        git.run("push", *options, f"--force-with-lease={_REF}:{self._tip}", "origin", f"refs/next:{_REF}")

    def _vercel_files(self) -> set[str]:
        """The files that keep Vercel from building the branch. It needs one in each project's folder."""
        tracked = self._repository.checkout.git.records("ls-files", "-z")
        own = (path for path in tracked if posixpath.basename(path) == _VERCEL)
        return {_VERCEL, *(path for path in own if re.fullmatch(r"[\w./-]+", path, re.ASCII))}


def _data(content: bytes) -> bytes:
    return b"data %d\n%b\n" % (len(content), content)


def _not_pushed(error: GitError) -> BaselineError:
    if error.said(*_HOLDS_A_SECRET):
        fix = (
            "Push protection found a secret in an answer, a passage or the golden set. Take it out there, or "
            "store no answers and passages with `report: {text: hide}`."
        )
    elif error.said(*_REFUSED):
        fix = (
            f"Give the job `permissions: {{contents: write}}`, and exempt {BRANCH} from branch rules. "
            "Outside GitHub Actions, check that `git push origin` works."
        )
    else:
        fix = "Check that origin can be reached, and run again."
    return BaselineError(f"The baseline could not be pushed. {error.what}", where=f"branch {BRANCH}", fix=fix)
