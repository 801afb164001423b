"""What the store asks of a database. `sqlite.py` and `postgres/` each provide it.

The store's SQL is written once, as SQLite takes it. Keep to what postgres/dialect.py can translate.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

from cronwise.core.errors import CronwiseError

Row = Mapping[str, object]
Parameters = Sequence[object] | Mapping[str, object]

_encode = json.JSONEncoder().encode


class StoreUnavailable(CronwiseError):
    """A temporary failure: a lock held too long, or a disk that is full or failing."""


class DiskFull(StoreUnavailable):
    pass


class StoreLocked(StoreUnavailable):
    pass


class StoreRefused(CronwiseError):
    """A database that must not be touched: corrupt, someone else's, or from a newer release."""


class Database(ABC):
    transactions = 0  # How many this connection has begun.
    skew = 0  # How far the database's clock is ahead of this machine's.

    @abstractmethod
    def transaction(self) -> AbstractContextManager[None]:
        """Only one runs at a time across all connections, so ids are in commit order."""

    def without_syncing(self) -> AbstractContextManager[None]:
        """Commits in here need not wait for the disk, as a power cut may safely undo them."""
        return nullcontext()

    @abstractmethod
    def look_for_commits(self) -> int:
        """A number that changes when another connection commits, which may be a migration."""

    @property
    @abstractmethod
    def stamp(self) -> object:
        """A token for caching reads. Read it in a transaction.

        Anything that was read under the same stamp, even before the transaction, is still current.
        """

    @abstractmethod
    def execute(self, sql: str, parameters: Parameters = ()) -> int:
        """Returns how many rows it changed."""

    @abstractmethod
    def execute_many(self, sql: str, rows: Iterable[Parameters]) -> None: ...

    @abstractmethod
    def insert(self, sql: str, parameters: Parameters) -> int:
        """Returns the new row's id, or 0 if there is none."""

    @abstractmethod
    def rows(self, sql: str, parameters: Parameters = ()) -> list[Any]: ...

    @abstractmethod
    def stream(self, sql: str, parameters: Parameters = ()) -> Iterator[Any]: ...

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        rows = self.rows(sql, parameters)
        return rows[0][0] if rows else None

    def append(self, table: str, columns: str, *values: object) -> None:
        """Add a row. In a transaction, the write may be deferred until the table is next used."""
        self.execute(_insert(table, columns), values)

    def update(self, table: str, expected: Row, values: Row, refusal: type[CronwiseError]) -> None:
        """Change the row that has the `expected` id and values, or else raise `refusal`.

        In a transaction, both may be deferred until the table is next used.
        """
        sql = _update(table, tuple(expected), tuple(values))
        if self.execute(sql, [*values.values(), *expected.values()]) != 1:
            raise refusal(not_as_expected(table, [expected["id"]]))

    def put(self, table: str, columns: str, *values: object) -> None:
        """Adds a row, or replaces the one that has the same value in the first column."""
        key, *others = columns.split(", ")
        changes = ", ".join(f"{column} = excluded.{column}" for column in others)
        self.execute(
            f"INSERT INTO {table} ({columns}) VALUES (?{', ?' * len(others)})"
            f" ON CONFLICT ({key}) DO UPDATE SET {changes}",
            values,
        )

    @abstractmethod
    def last_ids(self) -> dict[str, int]:
        """The highest id ever assigned in each table."""

    @abstractmethod
    def set_last_id(self, table: str, last: int) -> None: ...

    @abstractmethod
    def fill(self, table: str, columns: list[str], rows: Iterable[Any]) -> None:
        """Replace the table's contents with these rows."""

    def stage(self, table: str, columns: list[str], rows: Iterable[Any]) -> None:
        """Make a table that only this connection sees. It takes no lock. Columns have types."""
        self.execute(f"DROP TABLE IF EXISTS {table}")
        self.execute(f"CREATE TEMPORARY TABLE {table} ({', '.join(columns)})")
        self.fill(table, [column.split()[0] for column in columns], rows)

    def unstage(self, table: str) -> None:
        self.execute(f"DROP TABLE IF EXISTS {table}")

    @abstractmethod
    def copy_to(self, path: str) -> None:
        """Write a consistent SQLite snapshot to an empty file, without blocking writers."""

    @abstractmethod
    def check_integrity(self, largest: int) -> None:
        """Check the database for corruption, unless it is larger than `largest` bytes."""

    @abstractmethod
    def close(self) -> None: ...


@cache
def _insert(table: str, columns: str) -> str:
    return f"INSERT INTO {table} ({columns}) VALUES (?{', ?' * columns.count(',')})"


@cache
def _update(table: str, expected: tuple[str, ...], columns: tuple[str, ...]) -> str:
    changes, conditions = ([f"{name} = ?" for name in names] for names in (columns, expected))
    return f"UPDATE {table} NOT INDEXED SET {', '.join(changes)} WHERE {' AND '.join(conditions)}"


def not_as_expected(table: str, ids: list[object]) -> str:
    return (
        f"row {' or '.join(map(str, ids[:5]))} of the {table} is not in the state expected of it."
    )


def each(parameter: str = "?", kind: str = "BIGINT") -> str:
    """The operand of `IN` for an `as_list` parameter, so one statement fits lists of any length."""
    return f"(SELECT CAST(value AS {kind}) FROM json_each({parameter}))"


def as_list(items: Iterable[int | str]) -> str:
    return _encode(list(items))
