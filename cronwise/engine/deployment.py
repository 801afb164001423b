"""What differs between one machine and a cluster, as the engine and the operations see it."""

from functools import partial
from typing import TYPE_CHECKING, Any, Protocol

from cronwise.core.model.nodes import DAEMON, Node, Seats
from cronwise.core.model.run import Run
from cronwise.core.time.instants import format_instant
from cronwise.host.daemon_lock import daemon_info
from cronwise.host.home import Home
from cronwise.runner.logs import LogReader, as_last_lines, last_lines
from cronwise.runner.orders import Start, encode_order

if TYPE_CHECKING:
    from cronwise.store.postgres.cluster import Cluster


class Deployment(Protocol):
    # Whether jobs run on this machine, so that its boot, zone, files and accounts are theirs.
    is_local: bool

    def daemon(self, now: int) -> dict[str, Any] | None:
        """The daemon's status, or None if no daemon is scheduling."""

    def nodes(self) -> list[Node]:
        """The daemons and workers that have registered with the database."""

    def seats(self, now: int) -> Seats | None:
        """The free workers of each queue, or None if there is just one pool."""

    def hand_over(self, orders: list[Start]) -> list[Start]:
        """Send orders to the cluster's workers, and return those for the caller's own runner.

        Call this in the transaction that made the orders.
        """

    def log_reader(self, run: Run) -> LogReader: ...

    def end_of_log(self, run: Run, lines: int, size: int) -> str: ...


class OneMachine:
    is_local = True

    def __init__(self, home: Home) -> None:
        self._home = home

    def daemon(self, now: int) -> dict[str, Any] | None:
        return daemon_info(self._home)

    def nodes(self) -> list[Node]:
        return []

    def seats(self, now: int) -> Seats | None:
        return None

    def hand_over(self, orders: list[Start]) -> list[Start]:
        return orders

    def log_reader(self, run: Run) -> LogReader:
        return LogReader.on_disk(self._home.job_logs(run.job_id), run.id)

    def end_of_log(self, run: Run, lines: int, size: int) -> str:
        return last_lines(self._home.job_logs(run.job_id), run.id, lines, size)


class ManyMachines:
    is_local = False

    def __init__(self, cluster: "Cluster") -> None:
        self._cluster = cluster

    def daemon(self, now: int) -> dict[str, Any] | None:
        """Describe the oldest daemon, with the total workers of all nodes."""
        nodes = [node for node in self.nodes() if node.state(now) == "up"]
        daemons = [node for node in nodes if node.role == DAEMON]
        if (oldest := min(daemons, key=lambda node: node.started_at, default=None)) is None:
            return None
        facts = {"pid": oldest.pid, "version": oldest.version, "host": oldest.host}
        workers = sum(node.workers for node in nodes)
        return facts | {"started_at": format_instant(oldest.started_at), "workers": workers}

    def nodes(self) -> list[Node]:
        return self._cluster.nodes.all()

    def seats(self, now: int) -> Seats | None:
        return self._cluster.seats(now)

    def hand_over(self, orders: list[Start]) -> list[Start]:
        if for_workers := [(o.run, o.queue, encode_order(o).decode()) for o in orders if o.queue]:
            self._cluster.engine.enqueue(for_workers)
        return [order for order in orders if not order.queue]

    def log_reader(self, run: Run) -> LogReader:
        return LogReader(partial(self._cluster.logs.chunks_from, run.id))

    def end_of_log(self, run: Run, lines: int, size: int) -> str:
        return as_last_lines(self._cluster.logs.ending(run.id, size), lines)
