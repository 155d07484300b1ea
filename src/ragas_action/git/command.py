"""Starting git."""

import re
import subprocess
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from io import BytesIO
from pathlib import Path
from typing import Self

from ragas_action.errors import BaselineError
from ragas_action.redact import Redactor
from ragas_action.text import line

TIMEOUT = 600
_OBJECT_ID = re.compile(r"(?!0+$)[0-9a-f]{40}(?:[0-9a-f]{24})?")
# A git hook sets these, and they would turn every command towards the hook's repository.
_REDIRECTING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")
_FIXED = {"LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "GIT_LITERAL_PATHSPECS": "1"}
# A server that refuses a push frames its reason in rules and hints.
_DECORATION = re.compile(r"^remote:|^hint:.*|[-—─=]{3,}", re.MULTILINE)
_LONGEST_MESSAGE = 2000


class GitError(BaselineError):
    def said(self, *signs: str) -> bool:
        """Whether git's message has one of these texts. LC_ALL keeps it in English."""
        return any(sign in self.what for sign in signs)


def object_id(value: object) -> str | None:
    """The value if it is a full object id, and so safe to hand to git."""
    return value if isinstance(value, str) and _OBJECT_ID.fullmatch(value) else None


def as_lines(names: Iterable[str]) -> bytes:
    return "".join(f"{name}\n" for name in names).encode(errors="surrogateescape")


@dataclass(frozen=True)
class Commit:
    id: str
    parents: list[str]
    """The true ones, even where a shallow clone lacks them."""
    time: int


@dataclass(frozen=True)
class Git:
    folder: Path
    env: Mapping[str, str] = field(repr=False)

    @classmethod
    def at(cls, folder: Path, env: Mapping[str, str]) -> Self:
        return cls(folder, {name: value for name, value in env.items() if name not in _REDIRECTING} | _FIXED)

    def with_env(self, **variables: str) -> Self:
        return replace(self, env={**self.env, **variables})

    def with_config(self, settings: Iterable[tuple[str, str]]) -> Self:
        """A copy with these settings in its environment, so a credential is in no file or command line."""
        count = int(self.env.get("GIT_CONFIG_COUNT") or 0)
        variables: dict[str, str] = {}
        for key, value in settings:
            variables |= {f"GIT_CONFIG_KEY_{count}": key, f"GIT_CONFIG_VALUE_{count}": value}
            count += 1
        return self.with_env(**variables, GIT_CONFIG_COUNT=str(count))

    def run(self, *args: str, stdin: bytes = b"") -> bytes:
        try:
            done = subprocess.run(
                ["git", *(arg.encode(errors="surrogateescape") for arg in args)],
                cwd=self.folder,
                env=self.env,
                input=stdin,
                capture_output=True,
                timeout=TIMEOUT,
            )
        except OSError as error:
            raise BaselineError(f"git cannot be started: {error.strerror}.", fix="Install git.") from None
        except subprocess.TimeoutExpired:
            what = f"git {args[0]} did not finish in {TIMEOUT} seconds."
            raise BaselineError(what, fix="Check that origin can be reached, and run again.") from None
        if done.returncode:
            said = Redactor(self.env).in_report(done.stderr.decode(errors="replace"))
            raise GitError(f"git {args[0]} failed: {line(_DECORATION.sub(' ', said), _LONGEST_MESSAGE)}")
        return done.stdout

    def words(self, *args: str) -> list[str]:
        return self.run(*args).decode().split()

    def records(self, *args: str) -> list[str]:
        """The output of a command that was given -z."""
        return self.run(*args).decode(errors="surrogateescape").split("\0")[:-1]

    def read(self, name: str) -> tuple[str, bytes] | None:
        """The id and content of an object, or None where this repository lacks it."""
        header, _, content = self.run("cat-file", "--batch", stdin=as_lines([name])).partition(b"\n")
        return None if header.endswith(b" missing") else (header.split()[0].decode(), content[:-1])

    def commit(self, name: str) -> Commit | None:
        """None where this repository lacks it."""
        if not (found := self.read(f"{name}^{{commit}}")):
            return None
        header = [entry.split(b" ") for entry in found[1].partition(b"\n\n")[0].splitlines()]
        parents = [words[1].decode() for words in header if words[0] == b"parent"]
        return Commit(found[0], parents, next(int(words[-2]) for words in header if words[0] == b"committer"))

    def read_all(self, ids: Iterable[str]) -> dict[str, bytes]:
        """The contents of those of the objects that this repository has."""
        output = BytesIO(self.run("cat-file", "--batch", stdin=as_lines(ids)))
        contents = {}
        while header := output.readline().decode().split():
            if header[-1] != "missing":
                contents[header[0]] = output.read(int(header[-1]) + 1)[:-1]
        return contents
