"""Looks past a clone's edges, in throwaway repositories that fetch from origin just what is asked for."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from ragas_action.git.checkout import Checkout
from ragas_action.git.command import Git, GitError, as_lines
from ragas_action.plumbing.retry import Backoff, Transient, retry

_QUIET = [("gc.auto", "0"), ("maintenance.auto", "false"), ("core.hooksPath", "/dev/null")]
_STALLED = [("http.lowSpeedLimit", "1"), ("http.lowSpeedTime", "60")]
_PARTIAL = [("remote.origin.promisor", "true"), ("remote.origin.partialclonefilter", "blob:none")]
_TRANSIENT = ("returned error: 5", "returned error: 429", "RPC failed", "early EOF", "Connection reset")
_BACKOFF = Backoff(attempts=3, first=1)
_DEPTHS = (100, 10_000)
"""How far past a shallow clone's edge to look: first a little, then at most."""
_FIX = (
    "Check that origin can be reached. On GitHub Actions, the job needs `contents: read` and its token; "
    "with no network, give `--baseline FILE`."
)


@dataclass(frozen=True)
class Scratch:
    """A bare repository in a temporary folder. It is made when it is first used."""

    checkout: Checkout
    folder: Path

    @cached_property
    def _git(self) -> Git:
        self.folder.mkdir()
        git = Git.at(self.folder, self.checkout.env).with_env(GIT_DIR=str(self.folder)).with_config(_QUIET)
        hashing = self.checkout.setting("extensions.objectformat") or "sha1"
        git.run("init", "--quiet", "--bare", "--template=", f"--object-format={hashing}")
        return git

    @cached_property
    def online(self) -> Git:
        """Talks to origin, and fetches a file's content when that is first read."""
        if not self.checkout.origin:
            raise GitError("The clone lacks a needed commit, and has no origin.", fix="Add the remote.")
        settings = [*_STALLED, *self.checkout.way_to_origin(), *_PARTIAL]
        return self._git.with_config(settings).with_env(GIT_NO_LAZY_FETCH="0")

    @property
    def joined(self) -> Git:
        """Sees the clone's objects beside the fetched ones, and never uses the network."""
        objects = str(self.checkout.store / "objects").replace("\\", "\\\\").replace('"', '\\"')
        return self._git.with_env(GIT_ALTERNATE_OBJECT_DIRECTORIES=f'"{objects}"')

    def fetch(self, *wanted: str, depth: int = 1, only: str = "blob:none") -> bool:
        """Fetch these refs or commits. Returns False if origin has no such branch."""
        return self._fetch(self.online, wanted, f"--depth={depth}", f"--filter={only}")

    def fetch_files(self, blobs: Iterable[str]) -> None:
        # Told which commits we have, origin would take their files for ours too, and send none.
        git = self.online.with_config([("fetch.negotiationAlgorithm", "noop")])
        self._fetch(git, blobs, "--filter=blob:none", "--no-write-fetch-head")

    def _fetch(self, git: Git, wanted: Iterable[str], *options: str) -> bool:
        options = ("--quiet", "--no-tags", "--no-recurse-submodules", "--stdin", *options)
        names = as_lines(wanted)

        def attempt() -> bool:
            try:
                git.run("fetch", *options, "origin", stdin=names)
            except GitError as error:
                if error.said("couldn't find remote ref refs/"):
                    return False
                failure = GitError(error.what, where="origin", fix=error.fix or _FIX)
                raise Transient(failure) if error.said(*_TRANSIENT) else failure from None
            return True

        return retry(attempt, _BACKOFF)


class History:
    """Questions about commits, answered from the clone or else from what is fetched behind it."""

    def __init__(self, scratch: Scratch) -> None:
        self._scratch = scratch
        self._checkout = scratch.checkout
        self._git = self._checkout.git
        self._fetched: dict[str, int] = {}

    def nearest(self, start: str, among: Collection[str]) -> str | None:
        """The first of `start` and its ancestors that is among the given commits."""
        if start in among:
            return start
        for git in self._ever_deeper(start):
            ancestors = git.words("rev-list", "--date-order", start)
            if found := next((commit for commit in ancestors if commit in among), None):
                return found
        return None

    def distance(self, older: str, newer: str) -> int:
        """The commits that `newer` is ahead by, a merge counting as one. Ask `nearest` first."""
        if older == newer:
            return 0
        options = ("--count", "--first-parent", "--ignore-missing")
        return int(self._git.run("rev-list", *options, newer, f"^{older}"))

    def merge_base(self, one: str, other: str) -> str | None:
        if one == other:
            return one
        for git in self._ever_deeper(one, other):
            with suppress(GitError):
                return git.words("merge-base", one, other)[0]
        return None

    def messages(self, head: str, base: str) -> list[tuple[str, str]]:
        """The author and message of each commit that `head` has and `base` lacks, the newest first."""
        for git in self._ever_deeper(head, base):
            log = git.records("log", "-z", "--no-show-signature", "--format=%P%n%an%n%B", head, f"^{base}")
            commits = [entry.split("\n", 2) for entry in log]
            # A commit at the edge of what was fetched shows no parents. Then the two have not met yet.
            if all(parents for parents, _, _ in commits):
                break
        return [(author, message) for _, author, message in commits]

    def tip(self, *branches: str) -> str | None:
        """Where the first of these branches that origin has stands."""
        if not self._checkout.is_shallow and (known := self._checkout.remote_tip(*branches)):
            return known
        return next(filter(None, (self.fetch_ref(f"refs/heads/{branch}") for branch in branches)), None)

    def fetch_ref(self, ref: str) -> str | None:
        """Where a ref of origin stands, or None where it has none of that name."""
        if not self._scratch.fetch(f"+{ref}:refs/tip", depth=_DEPTHS[0], only="tree:0"):
            return None
        commit = self._scratch.joined.words("rev-parse", "refs/tip")[0]
        self._fetched[commit] = _DEPTHS[0]
        return commit

    def _ever_deeper(self, *tips: str) -> Iterator[Git]:
        """Views of the history behind `tips`, each reaching further. Only commits are fetched, no files."""
        present = [tip for tip in tips if self._checkout.git.commit(tip)]
        edges = [tip for tip in tips if tip not in present]
        if present and self._checkout.is_shallow:
            edges += self._checkout.git.words("rev-list", "--max-parents=0", *present)
        if not edges:
            yield self._git
            return
        for depth in _DEPTHS:
            if wanted := [edge for edge in edges if self._fetched.get(edge, 0) < depth]:
                self._scratch.fetch(*wanted, depth=depth, only="tree:0")
                self._fetched |= dict.fromkeys(wanted, depth)
            self._git = self._scratch.joined
            yield self._git
            if not (self._scratch.folder / "shallow").exists():
                return


class Snapshot:
    """The files of one commit."""

    def __init__(self, scratch: Scratch, commit: str) -> None:
        self._scratch = scratch
        self._commit = commit
        if not scratch.joined.read(f"{commit}^{{tree}}"):
            scratch.fetch(commit)

    def read(self, path: str) -> bytes | None:
        """None where the commit has no such file."""
        return self.read_all([path]).get(path)

    def read_all(self, paths: Collection[str]) -> dict[str, bytes]:
        """Those of the files that the commit has. What the clone lacks of them is fetched in one request."""
        if not paths:
            return {}
        git, wanted = self._scratch.joined, set(paths)
        only = paths if len(paths) == 1 else ()
        entries = (entry.split("\t", 1) for entry in git.records("ls-tree", "-rz", self._commit, "--", *only))
        blobs = {path: facts.split()[2] for facts, path in entries if path in wanted and " blob " in facts}
        contents = git.read_all(blobs.values())
        if missing := [blob for blob in blobs.values() if blob not in contents]:
            self._scratch.fetch_files(missing)
            contents |= git.read_all(missing)
        return {path: contents[blob] for path, blob in blobs.items()}

    def export(self, folder: Path) -> None:
        """Write the commit's files into a folder. Only those that the checkout lacks are fetched."""
        if head := self._scratch.checkout.head:
            self.read_all(self.changes(head.id, kinds="DMT"))
        self._scratch.joined.with_env(GIT_WORK_TREE=str(folder)).run(
            "read-tree", "--reset", "-u", self._commit
        )

    def changes(self, later: str, *, kinds: str = "ADMT") -> list[str]:
        """The paths that differ in a later commit. A renamed file is there under both names."""
        options = ("-r", "-z", "--name-only", "--no-renames", f"--diff-filter={kinds}")
        return self._scratch.joined.records("diff-tree", *options, self._commit, later)


class Repository:
    """The clone together with its origin."""

    def __init__(self, checkout: Checkout, space: Path) -> None:
        self.checkout = checkout
        self._space = space
        self._snapshots: dict[str, Snapshot] = {}

    @cached_property
    def history(self) -> History:
        return History(self.scratch("history"))

    def snapshot(self, commit: str) -> Snapshot:
        if commit not in self._snapshots:
            self._snapshots[commit] = Snapshot(self.scratch(commit), commit)
        return self._snapshots[commit]

    def scratch(self, purpose: str) -> Scratch:
        """One for each purpose, since git takes a commit fetched without its files to be complete."""
        return Scratch(self.checkout, self._space / purpose)


@contextmanager
def open_repository(top: Path, env: Mapping[str, str]) -> Iterator[Repository]:
    with TemporaryDirectory(prefix="ragas-action-") as space:
        yield Repository(Checkout(top, env), Path(space))
