"""The parts of the store that exist only in a cluster."""

from cronwise.core.model.nodes import WORKER, Seats
from cronwise.store.postgres.connection import Postgres
from cronwise.store.postgres.engine import Engine
from cronwise.store.postgres.logs import Logs
from cronwise.store.postgres.nodes import Nodes


class Cluster:
    def __init__(self, connection: Postgres) -> None:
        self.connection = connection
        self.nodes, self.engine, self.logs = Nodes(connection), Engine(connection), Logs(connection)

    def seats(self, now: int) -> Seats:
        workers = [n for n in self.nodes.all() if n.role == WORKER and n.state(now) == "up"]
        return Seats(workers, self.engine.enqueued_runs())
