"""Who is in the cluster. Each node is a worker to Procrastinate, which keeps the heartbeats."""

from cronwise.core.model.nodes import Node
from cronwise.store.postgres.connection import Postgres
from cronwise.store.postgres.migrating import CHORES, LOCKS

_STORED = ", ".join(Node._fields[:-2])
_HEARTBEAT = "floor(extract(epoch FROM last_heartbeat) * 1000)::bigint"
_FROM = "FROM nodes LEFT JOIN procrastinate_workers engine ON engine.id = engine_id"


class Nodes:
    def __init__(self, db: Postgres) -> None:
        self._db = db

    def all(self) -> list[Node]:
        running = "SELECT count(*) FROM runs WHERE status = 'running' AND starts_with(runner, key)"
        query = f"SELECT {_STORED}, coalesce({_HEARTBEAT}, 0), ({running}) {_FROM}"
        return list(map(Node._make, self._db.send(f"{query} ORDER BY role, host, pid").fetchall()))

    def join(self, node: Node) -> int:
        """Or take up its earlier life, if that is still on record. Returns its id in the engine."""
        db, known = self._db, f"SELECT engine.id {_FROM} WHERE key = ?"
        engine_id = db.value(known, [node.key]) or db.value(
            "SELECT procrastinate_register_worker_v1()"
        )
        # Its runs may still have the longer lease of an earlier start.
        earlier = db.value("SELECT lease FROM nodes WHERE key = ?", [node.key])
        node = node._replace(lease=max(node.lease, earlier or 0))
        db.put("nodes", f"{_STORED}, engine_id", *node[:-2], engine_id)
        self.beat(engine_id)
        return int(engine_id)

    def beat(self, engine_id: int) -> bool:
        """False if it has been given up for dead, of which the engine itself says nothing."""
        self._db.send("SELECT procrastinate_update_heartbeat_v1($1)", [engine_id])
        return self.knows(engine_id)

    def knows(self, engine_id: int) -> bool:
        return bool(self._db.value("SELECT 1 FROM procrastinate_workers WHERE id = ?", [engine_id]))

    def has_stayed_silent(self, node: Node) -> bool:
        """If so, no heartbeat of its can get through before this transaction ends."""
        engine_id = self._db.value("SELECT engine_id FROM nodes WHERE key = ?", [node.key])
        query = f"SELECT {_HEARTBEAT} FROM procrastinate_workers WHERE id = ? FOR UPDATE"
        return bool(engine_id) and self._db.value(query, [engine_id]) in (None, node.heartbeat_at)

    def remove(self, key: str) -> None:
        """With its jobs in the engine, which would otherwise stay `doing` for ever."""
        engine_id = self._db.value("SELECT engine_id FROM nodes WHERE key = ?", [key])
        self._db.send(
            "SELECT procrastinate_finish_job_v1(id, 'failed', TRUE) FROM procrastinate_jobs"
            " WHERE status = 'doing' AND (worker_id = $1 OR worker_id IS NULL)",
            [engine_id or 0],
        )
        self._db.send("SELECT procrastinate_unregister_worker_v1($1)", [engine_id or 0])
        self._db.execute("DELETE FROM nodes WHERE key = ?", [key])

    def server_age(self) -> int:
        query = "SELECT (extract(epoch FROM now() - pg_postmaster_start_time()) * 1000)::bigint"
        return int(self._db.value(query))

    def take_chores(self) -> bool:
        """Says whether no other daemon is at them. Give them back after each step."""
        return bool(self._db.value(f"SELECT pg_try_advisory_lock({LOCKS}, {CHORES})"))

    def give_back_chores(self) -> None:
        self._db.send("SELECT pg_advisory_unlock_all()")
