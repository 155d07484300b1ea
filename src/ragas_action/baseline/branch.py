"""The data branch on origin: reading it, and adding to it while other jobs do the same."""

import posixpath
import re
import time
from collections.abc import Mapping

from ragas_action.baseline.layout import BRANCH, LATEST, Entry, Listing, expired, folder_of
from ragas_action.errors import BaselineError
from ragas_action.git.command import GitError
from ragas_action.git.remote import Repository, Scratch
from ragas_action.plumbing.retry import Backoff, Transient, retry

HISTORY = 50
"""After this many commits the branch starts again from one, so that git can forget what was pruned."""
_REF = f"refs/heads/{BRANCH}"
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

    def has(self, path: str) -> bool:
        return bool(self.tip and self._scratch.online.records("ls-tree", "-z", self.tip, "--", path))

    def read(self, entry: Entry) -> bytes:
        return self._scratch.online.run("cat-file", "blob", entry.blob)

    def push(self, changes: Mapping[str, bytes | None], subject: str, *, restart: bool) -> None:
        """Write and delete files in one commit, which lands only if the branch has not moved."""
        message = f"{subject} [skip ci]\n\nDepth: {1 if restart else self._depth + 1}\n".encode()
        script = [
            f"commit refs/next\ncommitter {_AUTHOR} {int(time.time())} +0000\n".encode(),
            *_data(message),
        ]
        if self.tip:
            script.append((f'M 040000 {self._tree} ""\n' if restart else f"from {self.tip}\n").encode())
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


def add_to_branch(
    repository: Repository, name: str, new: Entry, data: bytes, pictures: dict[str, bytes] | None
) -> None:
    """Store `data` for a commit. With `pictures`, it becomes the latest, unless a newer commit's is."""
    branch, folder = DataBranch(repository.scratch("data")), folder_of(name)
    for_vercel = no_builds(repository)
    failures, may_restart = 0, True

    def attempt() -> None:
        nonlocal failures, may_restart
        listing, tip, restart = branch.listing(name), branch.tip, branch.is_long and may_restart
        files: dict[str, bytes | None] = {entry.file: None for entry in _pruned(listing, new)}
        files[new.file] = data
        if (pictures is not None or listing.latest == new) and _is_newest(repository, new, listing.latest):
            files |= (pictures or {}) | {LATEST: data}
        changes = {f"{folder}/{file}": content for file, content in files.items()} | for_vercel
        try:
            branch.push(changes, f"Record {folder} at {new.commit[:12]}", restart=restart)
        except GitError as error:
            branch.refresh()
            has_lost_a_race = branch.tip != tip
            if not has_lost_a_race:
                failures += 1
                if restart:  # A rule may forbid force pushes. The baseline matters more than the size.
                    may_restart = False
                elif failures >= _MOST_FAILURES or error.said(*_REFUSED, *_HOLDS_A_SECRET):
                    raise _not_pushed(error) from None
            raise Transient(_not_pushed(error)) from None

    def pause(seconds: float) -> None:
        time.sleep(seconds)
        branch.refresh()

    retry(attempt, _RACES, sleep=pause)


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


def no_builds(repository: Repository) -> dict[str, bytes]:
    """The files that keep Vercel from building the branch. It needs one in each project's folder."""
    tracked = repository.checkout.git.records("ls-files", "-z")
    own = (path for path in tracked if posixpath.basename(path) == _VERCEL)
    plain = (path for path in own if re.fullmatch(r"[\w./-]+", path, re.ASCII))
    return dict.fromkeys([_VERCEL, *plain], _NO_VERCEL_BUILD)


def _pruned(listing: Listing, new: Entry) -> list[Entry]:
    others = [entry for entry in listing.entries.values() if entry.commit != new.commit]
    return [entry for entry in expired([*others, new]) if entry != listing.latest]


def _is_newest(repository: Repository, new: Entry, latest: Entry | None) -> bool:
    """Whether `new` comes after `latest`: by ancestry, or by time where history was rewritten."""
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
