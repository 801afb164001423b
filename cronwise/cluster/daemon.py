"""A cluster's daemon. It schedules as the local one does, but workers run its jobs.

Its own runner only delivers alerts and polls calendars.
"""

from contextlib import suppress
from dataclasses import replace

from cronwise.cluster.registration import Registration
from cronwise.cluster.rescuer import Rescuer
from cronwise.daemon.loop import EventLoop
from cronwise.daemon.maintenance import Maintenance
from cronwise.daemon.process import Process
from cronwise.daemon.scheduling import Scheduling
from cronwise.store.db.database import StoreUnavailable
from cronwise.store.postgres.connection import CHANGES


def daemon_loop(process: Process, signals: int) -> EventLoop:
    registration = Registration(process)
    maintenance = Maintenance(process.space, registration.cluster.nodes.maintenance_lock)
    work, membership = Scheduling(process, maintenance), DaemonMembership(process, registration)
    return EventLoop(process, signals, work, membership)


class DaemonMembership:
    """With each heartbeat, a daemon also checks on the other nodes."""

    def __init__(self, process: Process, registration: Registration) -> None:
        self._process, self._space, self._registration = process, process.space, registration
        self._cluster, self._rescuer = registration.cluster, Rescuer(process.space)

    def connect(self) -> None:
        self._cluster.connection.listen([CHANGES])
        self._process.collector.discover()  # Finds the runners of an earlier start.

    def renew(self) -> bool:
        self._cluster.connection.clear_notifications()
        sent_heartbeat = self._registration.renew_if_due()
        if self._registration.recover_if_reconnected():
            self._rescuer.reset()
        if sent_heartbeat:
            nodes = self._cluster.nodes.all()
            self._rescuer.rescue(nodes)
            capacity = sum(node.workers for node in nodes)
            self._space.config = replace(self._space.config, workers=max(1, capacity))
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
        with suppress(StoreUnavailable):
            self._registration.leave()
            self._process.log.show_new_events(self._space.store)
