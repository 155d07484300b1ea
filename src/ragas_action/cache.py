"""What has been paid for, on disk: SQLite tables of plain bytes, written as each answer arrives."""

import sqlite3
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from zlib import crc32

from ragas_action import console
from ragas_action.errors import ConfigError

CHANGE_FOLDER = "change"
"""If the cache has this folder, runs write only there, so CI can keep a change's cache apart from main's."""
MAX_IDLE_DAYS = 30
MAX_BYTES = 500_000_000
_BYTES_AN_ENTRY = 100
"""About what its key and its place in the index take, beside its value."""
_MOST_ATTEMPTS, _MOST_REBUILDS = 100, 3
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
_SETUP = """
PRAGMA auto_vacuum = INCREMENTAL;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS entry (key TEXT PRIMARY KEY, used INTEGER, crc INTEGER, value BLOB);
"""
# With synchronous off, a killed process loses nothing. A power cut may damage the file, which is rebuilt.


class Store:
    """A map that two runs can share. Without a path it lasts only as long as the process."""

    def __init__(self, path: Path | None, max_bytes: int = MAX_BYTES) -> None:
        self._path = path
        self._max_bytes = max_bytes
        self._connection: sqlite3.Connection | None = None
        self._today = int(time.time() // 86400)
        self._wrote = False

    def get(self, key: str) -> bytes | None:
        for used, crc, value in self._execute("SELECT used, crc, value FROM entry WHERE key = ?", key):
            if isinstance(value, bytes) and crc == crc32(key.encode() + value):
                if used != self._today:
                    self._execute("UPDATE entry SET used = ? WHERE key = ?", self._today, key)
                return value
        return None

    def put(self, key: str, value: bytes) -> None:
        self._wrote = True
        crc = crc32(key.encode() + value)
        self._execute("INSERT OR REPLACE INTO entry VALUES (?, ?, ?, ?)", key, self._today, crc, value)

    def close(self) -> None:
        if self._wrote and self._path:
            self._prune()
        if self._connection:
            self._connection.close()
            self._connection = None

    def _prune(self) -> None:
        """Drop what has lain idle, then the least recently used until the rest fits."""
        self._execute("DELETE FROM entry WHERE used < ?", self._today - MAX_IDLE_DAYS)
        self._execute(
            """DELETE FROM entry WHERE rowid IN (SELECT id FROM (
                 SELECT rowid AS id, sum(length(value) + ?) OVER (ORDER BY used DESC, rowid DESC) AS total
                 FROM entry) WHERE total > ?)""",
            _BYTES_AN_ENTRY,
            self._max_bytes,
        )
        self._execute("PRAGMA incremental_vacuum")

    def _execute(self, statement: str, *values: Any) -> Sequence[Any]:
        """The statement's rows. It waits for another run's lock, and starts a damaged file afresh."""
        for attempt in range(_MOST_ATTEMPTS):
            try:
                self._connection = self._connection or self._open()
                return self._connection.execute(statement, values).fetchall()
            except sqlite3.DatabaseError as error:
                failure = error
                code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
                if code == sqlite3.SQLITE_BUSY:
                    time.sleep(0.02)  # SQLite does not wait by itself while another run turns on WAL
                elif code in _DAMAGE and attempt < _MOST_REBUILDS:
                    self._rebuild()
                else:
                    break
        raise _unusable(self._path, str(failure))

    def _open(self) -> sqlite3.Connection:
        if self._path:
            with suppress(OSError):  # reported by connect
                self._path.parent.mkdir(parents=True, exist_ok=True)
        connection = sqlite3.connect(self._path or "", timeout=10, isolation_level=None)
        try:
            connection.executescript(_SETUP)
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    def _rebuild(self) -> None:
        console.note(f"The cache {self._path and self._path.name} was damaged, and starts afresh.")
        if self._connection:
            self._connection.close()
        self._connection = None
        if self._path:
            _remove(self._path)


class _ChangeStore(Store):
    """A change's own entries, behind the default branch's, which may be newer and are never added to."""

    def __init__(self, path: Path) -> None:
        super().__init__(path.parent / CHANGE_FOLDER / path.name)
        self._default_branch = Store(path)

    def get(self, key: str) -> bytes | None:
        if found := self._default_branch.get(key):
            return found
        return super().get(key) if self._path and self._path.exists() else None

    def close(self) -> None:
        self._default_branch.close()
        super().close()


def _open_store(path: Path) -> Store:
    return _ChangeStore(path) if (path.parent / CHANGE_FOLDER).is_dir() else Store(path)


class Cache:
    """`scores` holds numbers alone. `texts` holds all that may quote the application, vectors included."""

    def __init__(self, folder: Path, *, keep_text: bool) -> None:
        self.scores = _open_store(folder / "scores.db")
        self.texts = text_store(folder / "texts.db", keep_text=keep_text)

    def close(self) -> None:
        self.scores.close()
        self.texts.close()


def text_store(path: Path, *, keep_text: bool) -> Store:
    """A store for what may quote the application. Where that is withheld, it lasts only for the run."""
    if keep_text:
        return _open_store(path)
    _remove(path)
    _remove(path.parent / CHANGE_FOLDER / path.name)
    return Store(None)


def _remove(path: Path) -> None:
    try:
        for suffix in ("", "-wal", "-shm"):
            path.with_name(path.name + suffix).unlink(missing_ok=True)
    except OSError as error:
        raise _unusable(path, str(error.strerror)) from None


def _unusable(path: Path | None, reason: str) -> ConfigError:
    return ConfigError(
        f"The cache cannot be used: {reason}.",
        where=str(path),
        fix="Delete the cache's folder, or make it writable, and check that the disk has room.",
    )
