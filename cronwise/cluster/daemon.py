"""A cluster's daemon. It schedules as the local one does, but workers run its jobs.

Its own runner only delivers alerts and polls calendars.
"""

from contextlib import suppress

from cronwise.cluster.registration import Registration
from cronwise.cluster.rescuer import Rescuer
from cronwise.core.model.nodes import DAEMON, Node
from cronwise.daemon.event_log import EventLog
from cronwise.daemon.loop import EventLoop
from cronwise.daemon.maintenance import Maintenance
from cronwise.daemon.process import Process
from cronwise.daemon.scheduling import Scheduling
from cronwise.daemon.settings import Settings
from cronwise.engine.workspace import Workspace
from cronwise.host.daemon_lock import DaemonLock
from cronwise.store.db.database import StoreUnavailable
from cronwise.store.postgres.connection import CHANGES


def daemon_loop(
    space: Workspace, settings: Settings, lock: DaemonLock, log: EventLog, signals: int
) -> EventLoop:
    assert space.store.cluster
    process = Process(space, settings, lock, log)
    maintenance = Maintenance(space, space.store.cluster.nodes.maintenance_lock)
    return EventLoop(process, signals, Scheduling(process, maintenance), DaemonMembership(process))


class DaemonMembership:
    """With each heartbeat, a daemon also checks on the other nodes."""

    def __init__(self, process: Process) -> None:
        self._process, self._space = process, process.space
        self._registration = Registration(process, self._register, process.collector.discover)
        self._cluster, self._rescuer = self._registration.cluster, Rescuer(process.space)

    def connect(self) -> None:
        self._cluster.connection.listen([CHANGES])
        self._registration.connect()

    def _register(self, node: Node) -> int:
        with self._space.store.transaction():
            kind = "daemon.started" if self._is_only_daemon() else "node.joined"
            engine_id = self._cluster.nodes.register(node)
            if engine_id != self._registration.engine_id:
                self._add_event(kind)
        return engine_id

    def _is_only_daemon(self) -> bool:
        """`why` assumes that nothing was scheduled from `daemon.stopped` to `daemon.started`."""
        nodes, own, now = self._cluster.nodes, self._registration.node, self._space.clock()
        others = [node for node in nodes.all() if node.role == DAEMON and node.key != own.key]
        # Just after a restart of the database, live daemons have not yet sent a heartbeat.
        just_restarted = nodes.server_uptime() < own.lease
        return not any(just_restarted or node.state(now) == "up" for node in others)

    def _add_event(self, kind: str) -> None:
        self._space.store.events.add(self._space.clock(), kind, reason=self._registration.node.name)

    def renew(self) -> bool:
        self._cluster.connection.take_notifications()
        sent_heartbeat = self._registration.renew_if_due()
        if self._registration.recover_if_reconnected():
            self._rescuer.reset()
        if sent_heartbeat:
            nodes = self._cluster.nodes.all()
            self._rescuer.rescue(nodes)
            capacity = sum(node.workers for node in nodes)
            self._space.config = self._space.config.but(workers=max(1, capacity))
        return sent_heartbeat  # A worker that was silent may be back, and nothing announces that.

    def announce(self) -> None:
        """Registering has already stored the event."""
        self._process.publish_info()

    def descriptors(self) -> list[int]:
        return self._registration.descriptors()

    def time_to_wait(self) -> float:
        return self._registration.time_to_wait()

    def announce_drain(self, notice: str | None) -> None:
        if notice:
            self._process.store_event("daemon.stopping", notice)

    def leave(self) -> None:
        """With unfinished tasks it stays registered, so its next start or a daemon ends them."""
        with suppress(StoreUnavailable):
            with self._space.store.transaction():
                self._process.collector.discover()
                if not self._process.collector.in_hand():
                    self._cluster.nodes.remove(self._registration.node.key)
                self._add_event("daemon.stopped" if self._is_only_daemon() else "node.left")
            self._process.log.show_new_events(self._space.store)
