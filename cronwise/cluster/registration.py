"""A node's row in the cluster: registering, sending heartbeats, and renewing its runs' lease."""

import os
import time
from collections.abc import Callable

import cronwise
from cronwise.core.model.health import Fault
from cronwise.core.model.nodes import WORKER, Node, heartbeat_interval
from cronwise.core.text import counted, listed
from cronwise.daemon.process import Process
from cronwise.runner.link import tell_runner
from cronwise.runner.orders import Renew, since_boot


def describe_capacity(node: Node) -> str:
    return f"up to {counted(node.workers, 'run')} at once for {listed(node.queues)}"


class Registration:
    def __init__(
        self, process: Process, store_node: Callable[[Node], int], find_own_work: Callable[[], None]
    ) -> None:
        """`store_node` returns the node's id as one of Procrastinate's workers."""
        self._store_node, self._find_own_work = store_node, find_own_work
        space, role = process.space, process.settings.role.name
        assert space.store.cluster
        self._space, self._collector, self._runner = space, process.collector, process.runner
        self.cluster = space.store.cluster
        self.node = Node(
            key=space.home.node,
            role=role,
            host=os.uname().nodename,
            pid=os.getpid(),
            version=cronwise.__version__,
            started_at=space.clock(),
            lease=space.config.lease,
            queues=process.settings.queues or [],
            workers=space.config.workers if role == WORKER else 0,
            is_draining=False,
        )
        self.engine_id = 0
        self.lease_ends_at = 0.0  # By `since_boot`.
        self._heartbeat_due_at = 0.0
        self._stored: Node | None = None
        self._pulse = process.pulse
        self._reported: tuple[int, int, Fault | None] | None = None
        self._connections = self.cluster.connection.connections

    def connect(self) -> None:
        self._find_own_work()  # That of an earlier start.
        self.cluster.connection.upgrade_procrastinate(self.node.key)

    def renew_if_due(self) -> bool:
        """Store any change to `node`. Returns whether it also sent a heartbeat."""
        is_due = time.monotonic() >= self._heartbeat_due_at
        if is_due:
            self._send_heartbeat()
        if (
            self._stored != self.node
        ):  # A daemon waits for the lock here, so the heartbeat is first.
            self._register()
        # A new row or a new connection needs a new report too.
        report = self.engine_id, self.cluster.connection.connections, self._pulse.fault
        if report != self._reported:
            self.cluster.nodes.report(self.node.key, self._pulse.fault)
            self._reported = report
        return is_due

    def _send_heartbeat(self) -> None:
        # Counted from before the heartbeat, so it expires before a daemon can declare us lost.
        lease_ends_at = since_boot() + self.node.lease / 1000
        self.cluster.connection.look_for_commits()  # This raises if the schema has become newer.
        self.cluster.connection.replan_if_grown()
        if not self.cluster.nodes.send_heartbeat(self.engine_id):
            self._register()
        self.lease_ends_at = lease_ends_at
        self._heartbeat_due_at = time.monotonic() + heartbeat_interval(self.node.lease) / 1000
        for runner in self._collector.journals:
            tell_runner(self._space.home, runner, Renew(lease_ends_at))

    def _register(self) -> None:
        node = self.node
        self.engine_id, self._stored = self._store_node(node), node

    def recover_if_reconnected(self) -> bool:
        """Retire the runner if the connection was replaced since the last call, and say if it was.

        A commit may have succeeded without our knowing, so its orders were never sent. Once the
        runner accepts no more orders, its journal proves that those runs never started.
        """
        if self._connections == self.cluster.connection.connections:
            return False
        self._runner.close()
        self._find_own_work()
        self._connections = self.cluster.connection.connections
        return True

    def descriptors(self) -> list[int]:
        descriptor = self.cluster.connection.fileno()
        return [] if descriptor is None else [descriptor]

    def time_to_wait(self) -> float:
        if self.cluster.connection.has_notifications():
            return 0
        return self._heartbeat_due_at - time.monotonic()
