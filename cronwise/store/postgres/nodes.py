"""The cluster's nodes. Each is registered as a Procrastinate worker, which holds its heartbeat."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from cronwise.core.model.health import Fault
from cronwise.core.model.nodes import Node
from cronwise.store.postgres.connection import Postgres
from cronwise.store.postgres.migrating import CHORES, LOCKS, engine_steps

if TYPE_CHECKING:
    from cronwise.store.postgres.job_queue import JobQueue

_STORED = ", ".join(Node._fields[:-2])
_HEARTBEAT = "floor(extract(epoch FROM last_heartbeat) * 1000)::bigint"
_FROM = "FROM nodes LEFT JOIN procrastinate_workers engine ON engine.id = engine_id"


class Nodes:
    def __init__(self, db: Postgres, job_queue: "Callable[[], JobQueue]") -> None:
        self._db, self._job_queue = db, job_queue

    def all(self) -> list[Node]:
        running = "SELECT count(*) FROM orders WHERE number > 0 AND starts_with(runner, key)"
        query = f"SELECT {_STORED}, coalesce({_HEARTBEAT}, 0), ({running}) {_FROM}"
        return list(map(Node._make, self._db.send(f"{query} ORDER BY role, host, pid").fetchall()))

    def register(self, node: Node) -> int:
        """Returns its id in Procrastinate. A node that is still registered keeps the id it had."""
        db = self._db
        engine_id: int = db.value(f"SELECT engine.id {_FROM} WHERE key = ?", [node.key])
        engine_id = engine_id or self._job_queue().register_worker()
        # Its runs may still have the longer lease of an earlier start.
        earlier = db.value("SELECT lease FROM nodes WHERE key = ?", [node.key])
        node = node._replace(lease=max(node.lease, earlier or 0))
        newest_step = engine_steps()[-1].name
        db.put("nodes", f"{_STORED}, engine_id, engine_step", *node[:-2], engine_id, newest_step)
        self.send_heartbeat(engine_id)
        return engine_id

    def send_heartbeat(self, engine_id: int) -> bool:
        """Returns False if the node was declared lost, which Procrastinate does not report."""
        self._job_queue().send_heartbeat(engine_id)
        return bool(self._db.value("SELECT 1 FROM procrastinate_workers WHERE id = ?", [engine_id]))

    def report(self, key: str, fault: Fault | None) -> None:
        """It does not take the write lock, since that lock may be the fault."""
        query = "UPDATE nodes SET fault = $1, backend_pid = pg_backend_pid() WHERE key = $2"
        self._db.send(query, [fault and fault.value, key])

    def faults(self) -> dict[str, Fault]:
        rows = self._db.send("SELECT key, fault FROM nodes WHERE fault IS NOT NULL").fetchall()
        known = {fault.value: fault for fault in Fault}  # A newer release may have more.
        return {key: known.get(fault, Fault.OUTAGE) for key, fault in rows}

    def connected(self) -> set[str]:
        """The nodes whose connection is open. That of a frozen one is, and a dead one's is not."""
        query = (
            f"SELECT key {_FROM} JOIN pg_stat_activity server ON server.pid = backend_pid"
            " WHERE datname = current_database() AND (backend_start > last_heartbeat) IS NOT TRUE"
        )
        return {key for (key,) in self._db.send(query).fetchall()}

    def has_stayed_silent(self, node: Node) -> bool:
        """It locks the node's rows, so it can do nothing more before this transaction ends."""
        engine_id = self._db.value(
            "SELECT engine_id FROM nodes WHERE key = ? FOR UPDATE", [node.key]
        )
        query = f"SELECT {_HEARTBEAT} FROM procrastinate_workers WHERE id = ? FOR UPDATE"
        return bool(engine_id) and self._db.value(query, [engine_id]) in (None, node.heartbeat_at)

    def remove(self, key: str) -> None:
        engine_id = self._db.value("SELECT engine_id FROM nodes WHERE key = ?", [key])
        self._job_queue().unregister_worker(engine_id or 0)
        self._db.execute("DELETE FROM nodes WHERE key = ?", [key])

    def server_uptime(self) -> int:
        query = "SELECT (extract(epoch FROM now() - pg_postmaster_start_time()) * 1000)::bigint"
        return int(self._db.value(query))

    @contextmanager
    def maintenance_lock(self) -> Iterator[bool]:
        """Yields False, without waiting, if another daemon holds the lock."""
        acquired = bool(self._db.value(f"SELECT pg_try_advisory_lock({LOCKS}, {CHORES})"))
        try:
            yield acquired
        finally:
            # The lock ends with its connection. Reconnecting would delay the error, and hide it.
            if acquired and self._db.is_connected:
                self._db.send("SELECT pg_advisory_unlock_all()")
