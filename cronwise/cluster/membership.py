"""Being a node of the cluster: joining it, heartbeats, and the leases that they earn."""

import os
import time

import cronwise
from cronwise.core.model.nodes import DAEMON, Node, between_heartbeats
from cronwise.core.text import counted, listed
from cronwise.daemon.runner_supervisor import RunnerSupervisor
from cronwise.engine.collector import Collector
from cronwise.engine.workspace import Workspace
from cronwise.runner.link import tell_runner
from cronwise.runner.orders import Renew, since_boot


class Membership:
    def __init__(
        self,
        space: Workspace,
        role: str,
        queues: list[str],
        collector: Collector,
        runner: RunnerSupervisor,
    ) -> None:
        assert space.store.cluster
        self._space, self._collector, self._runner = space, collector, runner
        self.cluster = space.store.cluster
        config, process = space.config, (os.uname().nodename, os.getpid(), cronwise.__version__)
        workers = 0 if role == DAEMON else config.workers
        life = (space.clock(), config.lease)
        self.node = Node(space.home.node, role, *process, *life, queues, workers, False)
        self.engine_id = 0
        self.lease = 0.0
        self.beat_at = 0.0
        self._stored: Node | None = None
        self._connections = self.cluster.connection.connections

    def beat_if_due(self) -> bool:
        """Says whether it was."""
        is_due = time.monotonic() >= self.beat_at
        if is_due:
            self._beat()
        if self._stored != self.node:  # Only after the heartbeat, which must wait for no lock.
            self._join()
        return is_due

    def _beat(self) -> None:
        # Counted from before the heartbeat, so that it runs out before anyone gives us up.
        lease = since_boot() + self.node.lease / 1000
        self.cluster.connection.look_for_commits()  # Which refuses a newer schema.
        self.cluster.connection.replan_if_grown()
        if not self.cluster.nodes.beat(self.engine_id):
            self._join()
        self.lease = lease
        self.beat_at = time.monotonic() + between_heartbeats(self.node.lease) / 1000
        for runner in self._collector.journals:
            tell_runner(self._space.home, runner, Renew(lease))

    def _join(self) -> None:
        node, store = self.node, self._space.store
        with store.transaction():
            is_first = node.role == DAEMON and not self._other_daemons()
            engine_id = self.cluster.nodes.join(node)
            if engine_id != self.engine_id:
                places = f", {counted(node.workers, 'place')} for {listed(node.queues)}"
                self._note(
                    "daemon.started" if is_first else "node.joined", places * bool(node.queues)
                )
        self.engine_id, self._stored = engine_id, node

    def is_on_record(self) -> bool:
        """Ask in the transaction that takes work. No daemon would ever sweep a stranger's."""
        if not (is_known := self.cluster.nodes.knows(self.engine_id)):
            self.beat_at = 0
        return is_known

    def leave(self) -> None:
        """With runs in hand it stays on record, for its next start or for a daemon to deal with."""
        with self._space.store.transaction():
            self._collector.discover()
            if not (self._collector.claims or self._collector.tasks):
                self.cluster.nodes.remove(self.node.key)
            is_last = self.node.role == DAEMON and not self._other_daemons()
            self._note("daemon.stopped" if is_last else "node.left")

    def _other_daemons(self) -> bool:
        """`why` takes a daemon's start and stop for the ends of a time with no scheduling."""
        others = [node for node in self.cluster.nodes.all() if node.key != self.node.key]
        now, could_not_beat = self._space.clock(), self.cluster.nodes.server_age() < self.node.lease
        return any(n.role == DAEMON and (could_not_beat or n.state(now) == "up") for n in others)

    def _note(self, kind: str, more: str = "") -> None:
        self._space.store.events.add(self._space.clock(), kind, reason=self.node.name + more)

    def has_reconnected(self) -> bool:
        """Since it was last asked. If so, it retires the runner.

        A commit may have gone through unseen, with orders that were then never sent. Once the
        runner takes no more, its journal shows that those never started.
        """
        known, self._connections = self._connections, self.cluster.connection.connections
        if known != self._connections:
            self._runner.close()
            self._collector.discover()
        return known != self._connections

    def descriptors(self) -> list[int]:
        descriptor = self.cluster.connection.fileno()
        return [] if descriptor is None else [descriptor]

    def time_to_wait(self) -> float:
        return 0 if self.cluster.connection.has_news() else max(0, self.beat_at - time.monotonic())
