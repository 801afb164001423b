"""The SQLite connection: opening and migrating it, transactions, and errors in plain words."""

import fcntl
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from operator import methodcaller
from typing import Any

from cronwise.core.errors import CronwiseError
from cronwise.core.text import printable
from cronwise.store.db.database import (
    Database,
    DiskFull,
    Parameters,
    StoreLocked,
    StoreRefused,
    StoreUnavailable,
)
from cronwise.store.db.migrations import APPLICATION_ID, CAUSES_STEP, MIGRATIONS, statements

# Checking a database this small takes a few milliseconds, so every command does it.
_ALWAYS_CHECKED_SIZE = 2**20
_LARGEST_WAL = 8 * 2**20
_OLDEST_SQLITE = (3, 30, 0)  # The first that has FILTER on aggregates.
# In KiB. A bulk write that overflows the cache holds the lock for half as long again.
_USUAL_CACHE, _BULK_CACHE = 2000, 65_536


class Sqlite(Database):
    def __init__(self, path: str, busy_timeout: float) -> None:
        _require_usable_sqlite()
        self._path = path
        self._refused = self._was_full = False
        self._data_version = self._rollbacks = 0
        try:
            # SQLite gives its other files the mode of this one.
            with suppress(FileExistsError):
                os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
            # A request to the web server passes through several threads, one at a time.
            self._connection = sqlite3.connect(
                path, timeout=busy_timeout, isolation_level=None, check_same_thread=False
            )
        except (OSError, sqlite3.Error) as error:
            raise self._explain(error) from error
        # Text that is no longer UTF-8 must spoil one row, not every query that meets it.
        self._connection.text_factory = methodcaller("decode", "utf-8", "replace")
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    def _prepare(self) -> None:
        version = self._version()
        self.check_integrity(_ALWAYS_CHECKED_SIZE)
        self.execute("PRAGMA synchronous = FULL")
        self.execute(f"PRAGMA journal_size_limit = {_LARGEST_WAL}")
        if version < len(MIGRATIONS) or self.value("PRAGMA journal_mode") != "wal":
            # Switching to WAL ignores the busy timeout, so a file lock serialises it.
            with _exclusive(os.path.dirname(self._path)):
                if not version:  # Once the file has a header, only a rewrite can change this.
                    self.execute("PRAGMA auto_vacuum = INCREMENTAL")
                self.value("PRAGMA journal_mode = WAL")
                self._migrate()

    def _migrate(self) -> None:
        with self.transaction():
            done = self._version()
            for step, script in enumerate(MIGRATIONS[done:], start=done + 1):
                for statement in statements(script):
                    self.execute(statement)
                if step == CAUSES_STEP and done:
                    from cronwise.store.db.reasons_to_causes import convert_reasons

                    convert_reasons(self.rows, self.execute_many)
            if not done:  # Its first daemon then has no due times to work out again.
                from cronwise.host.zone_database import zone_database_stamp

                self.put("meta", "key, value", "zones", zone_database_stamp())
            self.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            self.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")

    def _version(self) -> int:
        ((version, owner, tables),) = self.rows(
            "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_master)"
            " FROM pragma_user_version, pragma_application_id"
        )
        if (tables or version or owner) and (owner != APPLICATION_ID or version < 1):
            raise self._refusal(
                f"{printable(self._path)} is not a cronwise database.",
                "It was left as it is. Move it away, or set CRONWISE_HOME to another folder.",
            )
        self._refuse_newer(version)
        return int(version)

    def look_for_commits(self) -> int:
        latest: int = self.value("PRAGMA data_version")
        if latest != self._data_version:
            self._refuse_newer(self.value("PRAGMA user_version"))
            self._data_version = latest
        return latest

    @property
    def stamp(self) -> tuple[int, int, int]:
        return self._data_version, self._connection.total_changes, self._rollbacks

    def _refuse_newer(self, version: int) -> None:
        if version > len(MIGRATIONS):
            raise self._refusal(
                f"the database {printable(self._path)} is from a newer cronwise (schema "
                f"{version}; this one knows {len(MIGRATIONS)}).",
                "Upgrade cronwise to use it.",
            )

    def check_integrity(self, largest: int) -> None:
        if os.path.getsize(self._path) <= largest and self.value("PRAGMA quick_check(1)") != "ok":
            raise self._corrupt("it fails SQLite's own check")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        if self._was_full:
            # Once the WAL is copied back, its space is used over again. That goes on while space
            # is short, or the WAL would take the room that the database needs for the copy.
            self._was_full = self._has_less_free_than(_LARGEST_WAL)
            with suppress(sqlite3.Error):
                self._connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
        self.execute("BEGIN IMMEDIATE")
        self.transactions += 1
        try:
            self.look_for_commits()
            yield
            self.execute("COMMIT")
        except BaseException:
            self._rollbacks += 1
            with suppress(sqlite3.Error):  # After some errors SQLite has rolled back already.
                self._connection.execute("ROLLBACK")
            raise

    @contextmanager
    def without_syncing(self) -> Iterator[None]:
        self.execute("PRAGMA synchronous = NORMAL")  # The next ordinary commit syncs these too.
        try:
            yield
        finally:
            self.execute("PRAGMA synchronous = FULL")

    def execute(self, sql: str, parameters: Parameters = ()) -> int:
        try:
            return self._connection.execute(sql, parameters).rowcount
        except sqlite3.DatabaseError as error:
            raise self._explain(error) from error

    def insert(self, sql: str, parameters: Parameters) -> int:
        try:
            done = self._connection.execute(sql, parameters)
        except sqlite3.DatabaseError as error:
            raise self._explain(error) from error
        return (done.lastrowid or 0) if done.rowcount else 0

    def last_ids(self) -> dict[str, int]:
        return dict(self.rows("SELECT name, seq FROM sqlite_sequence"))

    def set_last_id(self, table: str, last: int) -> None:
        self.execute("DELETE FROM sqlite_sequence WHERE name = ?", [table])
        self.execute("INSERT INTO sqlite_sequence VALUES (?, ?)", [table, last])

    def columns(self) -> dict[str, list[str]]:
        query = "SELECT name FROM sqlite_master WHERE type = 'table' AND name != 'sqlite_sequence'"
        return {
            table: [row[1] for row in self.rows(f"PRAGMA table_info({table})")]
            for (table,) in self.rows(query)
        }

    def fill(self, table: str, columns: list[str], rows: Iterable[Any]) -> None:
        self.execute(f"DELETE FROM {table}")
        marks = ", ".join("?" * len(columns))
        self.execute_many(f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({marks})", rows)

    def stage(self, table: str, columns: list[str], rows: Iterable[Any]) -> None:
        if not self._connection.in_transaction:
            self.execute("PRAGMA temp_store = MEMORY")  # There may be no folder to write to.
        self.execute(f"PRAGMA cache_size = -{_BULK_CACHE}")
        self.execute("SAVEPOINT staging")  # Otherwise each row is a transaction.
        try:
            super().stage(table, columns, rows)
        finally:
            with suppress(sqlite3.Error):
                self._connection.execute("RELEASE staging")

    def unstage(self, table: str) -> None:
        self.execute(f"PRAGMA cache_size = -{_USUAL_CACHE}")
        super().unstage(table)

    def execute_many(self, sql: str, rows: Iterable[Parameters]) -> None:
        try:
            self._connection.executemany(sql, rows)
        except sqlite3.DatabaseError as error:
            raise self._explain(error) from error

    def rows(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        try:
            return self._connection.execute(sql, parameters).fetchall()
        except sqlite3.DatabaseError as error:
            raise self._explain(error) from error

    def stream(self, sql: str, parameters: Parameters = ()) -> Iterator[Any]:
        try:
            yield from self._connection.execute(sql, parameters)
        except sqlite3.DatabaseError as error:
            raise self._explain(error) from error

    def release_pages(self, count: int) -> None:
        """Cut this many free pages off the file, in a transaction of its own."""
        try:
            with self.without_syncing():
                # `execute` would stop after the first page.
                self._connection.executescript(f"PRAGMA incremental_vacuum({count:d})")
        except sqlite3.DatabaseError as error:
            raise self._explain(error) from error

    def trim_wal(self, always: bool) -> None:
        """Empty a WAL that grew while a long read prevented its reuse. This waits for no one."""
        with suppress(OSError):
            if always or os.path.getsize(f"{self._path}-wal") > _LARGEST_WAL:
                patience = self.value("PRAGMA busy_timeout")
                self.value("PRAGMA busy_timeout = 0")
                try:
                    self.rows("PRAGMA wal_checkpoint(TRUNCATE)")
                finally:
                    self.value(f"PRAGMA busy_timeout = {patience}")

    def copy_to(self, path: str) -> None:
        try:
            with closing(sqlite3.connect(path)) as copy:
                self._connection.backup(copy)
                copy.execute("PRAGMA journal_mode = DELETE")  # One file, that opens anywhere.
                is_sound = copy.execute("PRAGMA quick_check(1)").fetchone() == ("ok",)
        except sqlite3.Error as error:
            raise CronwiseError(f"cannot copy the database: {printable(str(error))}.") from error
        if not is_sound:
            raise self._corrupt("it fails SQLite's own check")

    def close(self) -> None:
        with suppress(OSError, sqlite3.Error):
            if self._refused and os.path.getsize(f"{self._path}-wal"):
                self._close_without_writing()
        self._connection.close()

    def _close_without_writing(self) -> None:
        """The last connection to close copies the WAL into the file, unless it is read-only."""
        from urllib.parse import quote

        address = f"file:{quote(os.fsencode(self._path))}?mode=ro"
        with closing(sqlite3.connect(address, uri=True)) as last:
            with suppress(sqlite3.Error):
                last.execute("PRAGMA user_version").fetchall()
            self._connection.close()

    def _explain(self, error: Exception) -> CronwiseError:
        path = printable(self._path)
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return self._corrupt(str(error))
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            return StoreLocked(
                f"the database {path} is locked by another process.",
                "Try again once it has finished.",
            )
        if code == sqlite3.SQLITE_FULL or self._has_less_free_than(1):
            self._was_full = True
            return DiskFull(f"the disk that holds {path} is full.", "Free some space.")
        cause = error.strerror if isinstance(error, OSError) else printable(str(error))
        return StoreUnavailable(f"cannot use the database {path}: {cause}.")

    def _has_less_free_than(self, size: int) -> bool:
        try:
            disk = os.statvfs(os.path.dirname(self._path))
            return disk.f_bavail * disk.f_frsize < size
        except OSError:
            return False

    def _corrupt(self, cause: str) -> StoreRefused:
        return self._refusal(
            f"the database {printable(self._path)} is corrupt ({cause}).",
            "It was left as it is. "
            "Put back a copy with `cronwise restore`, or move it away to start afresh.",
        )

    def _refusal(self, message: str, fix: str) -> StoreRefused:
        self._refused = True
        return StoreRefused(message, fix)


def _require_usable_sqlite() -> None:
    lack = None
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        lack = "is too old"
    else:
        try:
            with closing(sqlite3.connect(":memory:")) as db:
                db.execute("SELECT * FROM json_each('[]')")
        except sqlite3.OperationalError:
            lack = "was built without JSON"
    if lack:
        oldest = ".".join(map(str, _OLDEST_SQLITE[:2]))
        raise StoreRefused(
            f"this Python's SQLite {sqlite3.sqlite_version} {lack}.",
            f"Install cronwise with a Python that has SQLite {oldest} or later, with JSON1.",
        )


def is_our_database(path: str) -> bool:
    """Check only the file's header, so that the check cannot modify the file."""
    with open(path, "rb") as file:
        header = file.read(72)
    return header.startswith(b"SQLite format 3\0") and header[68:] == APPLICATION_ID.to_bytes(4)


def instance_of_backup(path: str) -> str | None:
    """The instance id in a backup, or None for any other file.

    A database in use is recognised by being in WAL mode.
    """
    from urllib.parse import quote

    with open(path, "rb") as file:
        in_use = file.read(20)[18:] != b"\1\1"
    address = f"file:{quote(os.fsencode(path))}?immutable=1"
    if is_our_database(path) and not in_use:
        with suppress(sqlite3.Error, TypeError), closing(sqlite3.connect(address, uri=True)) as db:
            return str(db.execute("SELECT value FROM meta WHERE key = 'instance'").fetchone()[0])
    return None


@contextmanager
def _exclusive(folder: str) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
