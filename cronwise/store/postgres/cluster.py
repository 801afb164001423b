"""The parts of the store that exist only in a cluster."""

from functools import cached_property
from typing import TYPE_CHECKING

from cronwise.core.model.nodes import WORKER, Seats
from cronwise.store.postgres.connection import Postgres
from cronwise.store.postgres.logs import Logs
from cronwise.store.postgres.nodes import Nodes
from cronwise.store.postgres.orders import Order, Orders
from cronwise.store.postgres.replication import Replication
from cronwise.store.postgres.reports import Reports

if TYPE_CHECKING:
    from cronwise.store.postgres.job_queue import JobQueue


class Cluster:
    def __init__(self, connection: Postgres) -> None:
        self.connection = connection
        self.nodes = Nodes(connection, lambda: self.job_queue)
        self.orders, self.reports = Orders(connection), Reports(connection)
        self.logs, self.replication = Logs(connection), Replication(connection)

    @cached_property
    def job_queue(self) -> "JobQueue":
        """Procrastinate is slow to import, and most commands do not need it."""
        from cronwise.store.postgres.job_queue import JobQueue

        return JobQueue(self.connection)

    def enqueue(self, fields: list[tuple[int, str, str]]) -> None:
        """Call in the transaction that claims the runs, with the fields of each `Order`."""
        orders = list(map(Order._make, fields))
        self.orders.add(dict(zip(self.job_queue.defer(orders), orders, strict=True)))

    def abort_unwanted(self) -> None:
        if unwanted := self.orders.to_abort():
            for order in unwanted:
                self.job_queue.abort(order)
            self.orders.mark_aborted(unwanted)

    def seats(self, now: int) -> Seats:
        taken, waiting = self.orders.runs_by_place()
        workers = [
            node._replace(running=sum(taken[name] for name in taken if name.startswith(node.key)))
            for node in self.nodes.all()
            if node.role == WORKER and node.state(now) == "up"
        ]
        return Seats(workers, waiting)
