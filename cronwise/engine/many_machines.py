"""A cluster, as the engine and the operations see it. It is a `Deployment`."""

from collections.abc import Iterator
from typing import Any

from cronwise.core.model.health import Fault, Vitals
from cronwise.core.model.nodes import DAEMON, Node, Seats
from cronwise.core.model.run import Run
from cronwise.core.time.instants import format_instant
from cronwise.runner.log_times import unpack_marks
from cronwise.runner.logs import Chunk, LogReader, as_last_lines
from cronwise.runner.orders import Start, encode_order
from cronwise.store.postgres.cluster import Cluster


class ManyMachines:
    is_local = False

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster

    def daemon(self, now: int) -> dict[str, Any] | None:
        """Describe the oldest daemon, with the total workers of all nodes."""
        nodes = self._running(now)
        daemons = [node for node in nodes if node.role == DAEMON]
        if not daemons:
            return None
        oldest = min(daemons, key=lambda node: (node.state(now) != "up", node.started_at))
        facts = {"pid": oldest.pid, "version": oldest.version, "host": oldest.host}
        workers = sum(node.workers for node in nodes if node.state(now) == "up")
        return facts | {"started_at": format_instant(oldest.started_at), "workers": workers}

    def vitals(self, now: int) -> list[Vitals]:
        found, faults = [], self._cluster.nodes.faults()
        is_blocked = self._cluster.replication.standbys().block_commits
        for node in self._running(now):
            fault = Fault.FROZEN if node.state(now) == "silent" else faults.get(node.key)
            fault = Fault.REPLICATION if is_blocked else fault  # Its heartbeats wait too.
            silent_for = max(0, now - node.heartbeat_at)
            found.append(Vitals(node.name, node.role == DAEMON, node.version, fault, silent_for))
        return found

    def _running(self, now: int) -> list[Node]:
        """A silent node is gone, unless it is still connected or no heartbeat can be committed."""
        nodes = self.nodes()
        silent = {node.key for node in nodes if node.state(now) == "silent"}
        if not silent or self._cluster.replication.standbys().block_commits:
            return nodes
        gone = silent - self._cluster.nodes.connected()
        return [node for node in nodes if node.key not in gone]

    def nodes(self) -> list[Node]:
        return self._cluster.nodes.all()

    def seats(self, now: int) -> Seats | None:
        return self._cluster.seats(now)

    def hand_over(self, orders: list[Start]) -> list[Start]:
        if for_workers := [(o.run, o.queue, encode_order(o).decode()) for o in orders if o.queue]:
            self._cluster.enqueue(for_workers)
        return [order for order in orders if not order.queue]

    def log_reader(self, run: Run, timed: bool = False) -> LogReader:
        def chunks(position: int) -> Iterator[Chunk]:
            for start, data, times in self._cluster.logs.chunks_from(run.id, position):
                yield Chunk(start, data, unpack_marks(times) if timed else ())

        return LogReader(chunks)

    def end_of_log(self, run: Run, lines: int, size: int) -> str:
        return as_last_lines(self._cluster.logs.ending(run.id, size), lines)
