"""A daemon of a cluster. It schedules as the local one does, and hands its runs to workers."""

from contextlib import suppress
from dataclasses import replace

from cronwise.cluster.membership import Membership
from cronwise.cluster.rescuer import Rescuer
from cronwise.core.model.nodes import DAEMON
from cronwise.daemon.drain import Drain
from cronwise.daemon.event_log import EventLog
from cronwise.daemon.loop import Daemon
from cronwise.daemon.settings import Settings
from cronwise.engine.workspace import Workspace
from cronwise.host.daemon_lock import DaemonLock
from cronwise.store.db.database import StoreUnavailable
from cronwise.store.postgres.connection import CHANGES


class ClusterDaemon(Daemon):
    """Its own runner is only for alerts and calendars."""

    def __init__(
        self, space: Workspace, settings: Settings, lock: DaemonLock, signals: int, log: EventLog
    ) -> None:
        super().__init__(space, settings, lock, signals, log)
        self._member = Membership(space, DAEMON, [], self._scheduler.collector, self._runner)
        self._rescuer = Rescuer(space)

    def _get_ready(self) -> None:
        self._member.cluster.connection.listen([CHANGES])
        self._scheduler.collector.discover()  # The runners of an earlier start.
        super()._get_ready()

    def _make_a_pass(self) -> None:
        member = self._member
        member.cluster.connection.forget_news()
        has_beaten = member.beat_if_due()
        if member.has_reconnected():
            self._rescuer.start_afresh()
        if has_beaten:
            nodes = member.cluster.nodes.all()
            self._rescuer.sweep(nodes)
            pool = sum(node.workers for node in nodes)
            self._space.config = replace(self._space.config, workers=max(1, pool))
            self._scheduler.look_at_queue()  # A worker that was silent may be back.
        super()._make_a_pass()

    def _do_chores(self) -> None:
        nodes = self._member.cluster.nodes
        if not self._maintenance.are_due(self._quiet()):
            return
        if not nodes.take_chores():
            self._maintenance.put_off()
            return
        try:
            super()._do_chores()
        finally:
            nodes.give_back_chores()

    def _say_hello(self) -> None:
        """Joining has said so."""

    def _say_goodbye(self, drain: Drain) -> None:
        with suppress(StoreUnavailable):
            self._member.leave()
            self._log.show_new_events(self._space.store)

    def _news(self) -> list[int]:
        return self._member.descriptors()

    def _time_to_wait(self) -> float:
        usual = super()._time_to_wait()
        return usual if self._log.in_trouble else min(usual, self._member.time_to_wait())
