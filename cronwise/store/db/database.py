"""What the store asks of a database. `sqlite.py` and `postgres/` each provide it.

The store's SQL is written once, as SQLite takes it. Keep to what postgres/dialect.py can translate.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any

from cronwise.core.errors import CronwiseError

Parameters = Sequence[object] | Mapping[str, object]

_encode = json.JSONEncoder().encode


class StoreUnavailable(CronwiseError):
    """Trouble that can pass: a lock held too long, or a disk that is full or failing."""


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
        """Only one at a time, among all connections. So ids are in the order of their commits."""

    @abstractmethod
    def look_for_commits(self) -> int:
        """A number that changes when another connection commits, which may be a migration."""

    @property
    @abstractmethod
    def stamp(self) -> object:
        """In a transaction: what was read under the same stamp, before it too, is still true."""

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
        """Adds a row. In a transaction, that may wait until a statement names the table."""
        self.execute(
            f"INSERT INTO {table} ({columns}) VALUES (?{', ?' * (len(values) - 1)})", values
        )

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
        """By table, the highest that was ever given out."""

    @abstractmethod
    def set_last_id(self, table: str, last: int) -> None: ...

    @abstractmethod
    def fill(self, table: str, columns: list[str], rows: Iterable[Any]) -> None:
        """In place of all that the table holds."""

    @abstractmethod
    def copy_to(self, path: str) -> None:
        """One consistent state, into an empty file, as SQLite. It holds up no writer."""

    @abstractmethod
    def check_integrity(self, largest: int) -> None:
        """Unless it has more bytes than `largest`."""

    @abstractmethod
    def close(self) -> None: ...


def each(parameter: str = "?", kind: str = "BIGINT") -> str:
    """What `IN` takes, for a parameter from `as_list`. One statement then serves any length."""
    return f"(SELECT CAST(value AS {kind}) FROM json_each({parameter}))"


def as_list(items: Iterable[int | str]) -> str:
    return _encode(list(items))
