"""The PostgreSQL connection. After it breaks, the next use makes a new one."""

import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

import psycopg
from psycopg.rows import dict_row
from psycopg.types.json import JsonbDumper
from psycopg.types.numeric import Int8Dumper
from psycopg.types.string import StrDumper

from cronwise.core.errors import CronwiseError
from cronwise.core.model.nodes import START_STANDBY
from cronwise.core.text import printable
from cronwise.core.urls import without_password
from cronwise.host.pause import pause
from cronwise.host.system_clock import wall_clock
from cronwise.store.db.database import (
    Database,
    Parameters,
    Row,
    StoreLocked,
    StoreRefused,
    StoreUnavailable,
)
from cronwise.store.db.sqlite import Sqlite
from cronwise.store.postgres.address import has_standbys, read_url, with_host_last
from cronwise.store.postgres.deadlines import NotReplicated, WatchedConnection
from cronwise.store.postgres.deferred_writes import DeferredWrites
from cronwise.store.postgres.dialect import translate
from cronwise.store.postgres.migrating import LOCKS, STEPS, WRITING, migrate
from cronwise.store.postgres.requirements import backend_pid, unmet_requirement

CHANGES = "cronwise"  # The channel on which each commit that wrote is announced.

_SETTINGS = (
    "SET search_path = cronwise; SET jit = off;"
    "SET default_transaction_isolation = 'read committed';"
    # Every query was written for an index, and tables grow faster than their statistics.
    "SET enable_seqscan = off; SET enable_bitmapscan = off;"
    # And for SQLite, whose plans do not depend on the parameters either.
    "SET plan_cache_mode = force_generic_plan"
)
_RETRY_INTERVAL = 0.5
# Retrying cannot fix these errors. They are matched by text because libpq gives them no code.
_WRONG_LOGIN = re.compile("authentication failed|no password|does not exist|pg_hba")
_IDLE_TIMEOUT = "SET idle_in_transaction_session_timeout = '{}s'"
_STATE = "SELECT version, commits, floor(extract(epoch FROM clock_timestamp()) * 1000)::bigint"
_STATE += " FROM control"


class Postgres(Database):
    def __init__(self, url: str, busy_timeout: float) -> None:
        self._url, self._busy_timeout, self.shown = url, busy_timeout, without_password(url)
        self._session = [_IDLE_TIMEOUT.format(10)]  # Run on each new connection.
        self._session_run = 0  # How many of those this connection has run.
        self._is_in_transaction = False
        self._notifications: list[tuple[str, str]] = []
        self._on_arrival: Callable[[], object] | None = None
        self._commits = self._own_commits = self._writes = self._rollbacks = 0
        self._deferred = DeferredWrites()
        self._planned_for = 0
        self.patience = 0.0  # Seconds that it keeps trying to reconnect, between transactions.
        self.connections = 0  # The number of connections made so far.
        self._options = read_url(url)
        self._connect()

    @property
    def is_connected(self) -> bool:
        return not self._connection.closed

    def _connect(self) -> None:
        try:
            connection = WatchedConnection.open(
                self._options,
                prepare_threshold=2,
                cursor_factory=psycopg.RawCursor,
                client_encoding="utf8",
            )
        except psycopg.Error as error:
            raise self._explain(error, is_connecting=True) from None
        self._options = with_host_last(self._options, connection.info.host, connection.info.port)
        connection.prepared_max = 500
        # Of one type whatever their size, so that a statement is prepared only once.
        connection.adapters.register_dumper(int, Int8Dumper)
        connection.add_notify_handler(self._on_notification)
        self._connection, self._cursor, self._session_run = connection, connection.cursor(), 0
        self._cursor.adapters.register_dumper(str, StrDumper)
        self._named_cursor = psycopg.Cursor(connection, row_factory=dict_row)
        self._named_cursor.adapters.register_dumper(dict, JsonbDumper)
        try:
            self._check_server()
            self._prepare()
        except BaseException as error:
            connection.close()
            raise self._explain(error) if isinstance(error, psycopg.Error) else error from None
        self.connections += 1

    def _check_server(self) -> None:
        self._pid = backend_pid(self._connection)
        self._connection.watch(self._options, self._pid)
        if problem := unmet_requirement(self._connection, self._options, self._pid):
            message = f"cannot use the database {printable(self.shown)}: {problem.message}"
            raise StoreRefused(message, problem.fix)

    def _prepare(self) -> None:
        cursor = self._cursor
        cursor.execute(_SETTINGS)
        is_new = cursor.execute("SELECT to_regclass('control')").fetchall() == [(None,)]
        if is_new or cursor.execute(_STATE).fetchall()[0][0] < len(STEPS):
            migrate(self._connection)
        cursor.execute(f"SET lock_timeout = {max(1, round(self._busy_timeout * 1000))}")
        self._read_state()

    def _read_state(self, first: str = "") -> None:
        asked_at, result = wall_clock(), self.send(first + _STATE)
        while result.nextset():
            pass
        version, self._commits, now = result.fetchall()[0]
        # The server read its clock between our two readings. Keep the skew if it fits those bounds.
        self.skew = min(max(self.skew, now - wall_clock()), now - asked_at)
        if version > len(STEPS):
            raise StoreRefused(
                f"the database {printable(self.shown)} is from a newer cronwise (schema {version}; "
                f"this one knows {len(STEPS)}).",
                "Upgrade cronwise to use it.",
            )

    def send(self, sql: str, values: list[object] | None = None) -> psycopg.Cursor[Any]:
        """Run SQL without translating it. Read the result before sending another statement."""
        if self._deferred.rows:
            self._send_deferred(named_in=sql)
        return self._patiently(lambda: self._cursor.execute(sql, values))

    def send_named(self, sql: str, values: dict[str, Any]) -> list[dict[str, Any]]:
        """For Procrastinate's queries, whose parameters and columns go by name."""
        cursor = self._patiently(lambda: self._named_cursor.execute(sql, values))
        return cursor.fetchall() if cursor.description else []

    def _patiently(self, execute: Callable[[], psycopg.Cursor[Any]]) -> psycopg.Cursor[Any]:
        give_up_at = time.monotonic() + self.patience
        while True:
            try:
                return self._once(execute)
            except StoreUnavailable:
                can_retry = not (self.is_connected or self._is_in_transaction)
                if not can_retry or time.monotonic() >= give_up_at:
                    raise
            pause(_RETRY_INTERVAL)

    def _once(self, execute: Callable[[], psycopg.Cursor[Any]]) -> psycopg.Cursor[Any]:
        if not (self.is_connected or self._is_in_transaction):
            self._connect()
        try:
            for statement in self._session[self._session_run :]:
                self._cursor.execute(statement)
                self._session_run += 1
            return execute()
        except psycopg.Error as error:
            raise self._explain(error) from None

    def append(self, table: str, columns: str, *values: object) -> None:
        self._deferred.insert(table, dict(zip(columns.split(", "), values, strict=True)))
        self._after_deferring()

    def update(self, table: str, expected: Row, values: Row, refusal: type[CronwiseError]) -> None:
        self._deferred.update(table, expected, values, refusal)
        self._after_deferring()

    def _after_deferring(self) -> None:
        self._writes += 1
        if not self._is_in_transaction:
            self._send_deferred()

    def _send_deferred(self, named_in: str | None = None) -> None:
        for sql, values, rows, refusal in self._deferred.take(named_in):
            if self.send(sql, values).rowcount != rows and refusal:
                raise refusal

    def count_as_written(self) -> None:
        """Call after changing data with `send`, so that the commit notifies the other nodes."""
        self._writes += 1

    @contextmanager
    def transaction(self) -> Iterator[None]:
        writes = self._writes
        try:
            self._read_state(f"BEGIN; SELECT pg_advisory_xact_lock({LOCKS}, {WRITING}); ")
            self._is_in_transaction = True
            self.transactions += 1
            yield
            self._send_deferred()
            if self._writes == writes:
                self.send("COMMIT")
            else:
                self.send(f"UPDATE control SET commits = commits + 1; NOTIFY {CHANGES}; COMMIT")
                self._commits, self._own_commits = self._commits + 1, self._own_commits + 1
        except BaseException:
            self._rollbacks, self._deferred = self._rollbacks + 1, DeferredWrites()
            try:
                self._connection.execute("ROLLBACK")
            except psycopg.Error:
                self._connection.close()
            raise
        finally:
            self._is_in_transaction = False

    def look_for_commits(self) -> int:
        self._read_state()
        return self._commits - self._own_commits + self.connections

    @property
    def stamp(self) -> object:
        return self._commits - self._own_commits, self._writes, self._rollbacks

    def execute(self, sql: str, parameters: Parameters = ()) -> int:
        changed = self.send(*translate(sql, parameters)).rowcount
        self._writes += changed
        return changed

    def execute_many(self, sql: str, rows: Iterable[Parameters]) -> None:
        for row in rows:
            self.execute(sql, row)

    def insert(self, sql: str, parameters: Parameters) -> int:
        new_id = int(self.value(f"{sql} RETURNING id", parameters) or 0)
        self._writes += bool(new_id)
        return new_id

    def rows(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        return self.send(*translate(sql, parameters)).fetchall()

    def stream(self, sql: str, parameters: Parameters = ()) -> Iterator[Any]:
        return iter(self.rows(sql, parameters))

    def limit_idle_transactions(self, seconds: int) -> None:
        """A node that freezes or is cut off while it holds the lock must not stop the others."""
        self._add_to_session(_IDLE_TIMEOUT.format(seconds))

    def replan_if_grown(self) -> None:
        """A plan that was made for small tables can be a thousand times too slow for large ones."""
        size = self.value("SELECT pg_relation_size('jobs') + pg_relation_size('runs')")
        if size > 2 * self._planned_for:
            self._planned_for = size
            self.send("DISCARD PLANS")

    def commit_without_waiting(self) -> None:
        """For a connection whose writes a crash may safely undo."""
        self._add_to_session("SET synchronous_commit = off")

    def listen(
        self, channels: Iterable[str], on_arrival: Callable[[], object] | None = None
    ) -> None:
        """`on_arrival` is called when a query comes across a notification."""
        self._on_arrival = on_arrival
        for channel in channels:
            self._add_to_session(f'LISTEN "{channel}"')

    def _add_to_session(self, statement: str) -> None:
        """It is run before the next query, so this cannot fail."""
        self._session += [statement] * (statement not in self._session)

    def _on_notification(self, notice: psycopg.Notify) -> None:
        if notice.pid != self._pid:
            self._notifications.append((notice.channel, notice.payload))
            if self._on_arrival:
                self._on_arrival()

    def fileno(self) -> int | None:
        """The descriptor becomes readable when a notification may have arrived."""
        return self._connection.fileno() if self.is_connected else None

    def has_notifications(self) -> bool:
        """Whether another connection has sent any that are yet to be taken. It never waits."""
        link = self._connection.pgconn
        try:
            link.consume_input()
            while notice := link.notifies():
                channel, payload = notice.relname.decode(), notice.extra.decode()
                self._on_notification(psycopg.Notify(channel, payload, notice.be_pid))
        except psycopg.Error:
            self._connection.close()
            return True
        return bool(self._notifications)

    def take_notifications(self) -> list[tuple[str, str]]:
        """The channel and payload of each."""
        self.has_notifications()
        taken, self._notifications = self._notifications, []
        return taken

    def another(self) -> "Postgres":
        return Postgres(self._url, self._busy_timeout)

    def upgrade_procrastinate(self, node: str) -> None:
        """Apply the migrations that came with a newer release of that library."""
        try:
            migrate(self._connection, node)
        except psycopg.Error as error:
            self._connection.close()
            raise self._explain(error) from None

    def last_ids(self) -> dict[str, int]:
        return dict(
            self.send(
                "SELECT replace(sequencename, '_id_seq', ''), last_value FROM pg_sequences"
                " WHERE schemaname = 'cronwise' AND last_value IS NOT NULL"
            ).fetchall()
        )

    def set_last_id(self, table: str, last: int) -> None:
        self.send(f"SELECT setval('{table}_id_seq', $1)", [max(1, last)])

    def fill(self, table: str, columns: list[str], rows: Iterable[Any]) -> None:
        self.send(f"DELETE FROM {table}")
        self.count_as_written()
        try:
            with self._cursor.copy(f"COPY {table} ({', '.join(columns)}) FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        except psycopg.Error as error:
            raise self._explain(error) from None

    def copy_to(self, path: str) -> None:
        with closing(Sqlite(path, 0)) as copy, closing(Postgres(self._url, 0)) as source:
            source.limit_idle_transactions(0)
            source.send("BEGIN ISOLATION LEVEL REPEATABLE READ")
            source._is_in_transaction = True
            with copy.transaction():
                last_ids, tables = source.last_ids(), copy.columns()
                for table, columns in tables.items():
                    copy.fill(table, columns, source._all_rows(table, columns))
                for table in last_ids.keys() & tables.keys():
                    copy.set_last_id(table, last_ids[table])
            copy.value("PRAGMA journal_mode = DELETE")

    def _all_rows(self, table: str, columns: list[str]) -> Iterator[Any]:
        self.send(f"DECLARE of_{table} CURSOR FOR SELECT {', '.join(columns)} FROM {table}")
        while rows := self.send(f"FETCH 5000 FROM of_{table}").fetchall():
            yield from rows

    def check_integrity(self, largest: int) -> None:
        """The server checks its own files."""

    def close(self) -> None:
        with suppress(psycopg.Error):
            self._connection.close()

    def _explain(self, error: psycopg.Error, is_connecting: bool = False) -> CronwiseError:
        shown = printable(self.shown)
        if isinstance(error, psycopg.errors.LockNotAvailable):
            return StoreLocked(
                f"the database {shown} is locked by another node.", "Try again soon."
            )
        if isinstance(error, NotReplicated):
            return StoreUnavailable(
                f"cannot write to the database {shown}: {error}.",
                f"{START_STANDBY} The last change may have been made on the primary alone.",
            )
        cause = str(error).partition("\n")[0].rpartition(" failed: ")[2].removeprefix("FATAL: ")
        is_wrong_login = _WRONG_LOGIN.search(cause)
        kind = StoreRefused if is_wrong_login and not self.connections else StoreUnavailable
        if is_connecting and has_standbys(self._options) and not is_wrong_login:
            cause = "none of its servers is a primary that answers"
        return kind(f"cannot use the database {shown}: {printable(cause.strip())}.")
