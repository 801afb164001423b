"""The state that the event loop and its parts share."""

import os

import cronwise
from cronwise.background.settle import new_collector
from cronwise.core.time.instants import format_instant
from cronwise.daemon.event_log import EventLog
from cronwise.daemon.pulse import Pulse
from cronwise.daemon.runner_supervisor import RunnerSupervisor
from cronwise.daemon.settings import Settings
from cronwise.engine.collector import Collector
from cronwise.engine.workspace import Workspace
from cronwise.host.daemon_lock import DaemonLock
from cronwise.host.scopes import Stopping
from cronwise.store.db.database import StoreUnavailable


class Process:
    """One running daemon or worker."""

    def __init__(
        self,
        space: Workspace,
        settings: Settings,
        lock: DaemonLock,
        log: EventLog,
        collector: Collector | None = None,
    ) -> None:
        self.space, self.settings, self.lock, self.log = space, settings, lock, log
        self.collector = collector or new_collector(space)
        self.runner = RunnerSupervisor(space.home, self.collector, settings.drain == 0)
        self.stopping_for: Stopping | None = None  # Set if more than this service is stopping.
        self.pulse = Pulse(lock)
        self._started_at = space.clock()
        self.apply_flags()

    def apply_flags(self) -> None:
        """Let the command line override `config.toml`."""
        if self.settings.workers is not None:
            self.space.config = self.space.config.but(workers=self.settings.workers)

    def publish_info(self) -> None:
        """Write what `cronwise status` shows about a daemon."""
        self.pulse.beat()
        self.lock.announce(
            {
                "pid": os.getpid(),
                "version": cronwise.__version__,
                "started_at": format_instant(self._started_at),
                "workers": self.space.config.workers,
            }
        )

    def store_event(self, kind: str, reason: str) -> None:
        """If the database is unavailable, the event is only printed."""
        store, now = self.space.store, self.space.clock()
        try:
            with store.transaction():
                store.events.add(now, kind, reason=reason)
        except StoreUnavailable:
            self.log.say(now, kind, reason)
            self.log.flush()
