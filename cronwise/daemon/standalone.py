"""The membership of a daemon that is not in a cluster. It only records its start and its stop."""

import os

from cronwise.core.jobs.variables import notable_names
from cronwise.core.text import counted
from cronwise.core.time.durations import SECOND
from cronwise.core.time.instants import format_instant
from cronwise.daemon.process import Process
from cronwise.runner.orders import since_boot
from cronwise.store.db.database import StoreUnavailable


class Standalone:
    """Its lock shows that it is running, and commands wake it through a named pipe."""

    def __init__(self, process: Process) -> None:
        self._process, self._space, self._log = process, process.space, process.log

    def connect(self) -> None:
        pass

    def renew(self) -> bool:
        return False

    def announce(self) -> None:
        store, workers = self._space.store, self._space.config.workers
        jobs = store.jobs.count_live()
        with store.transaction():
            reason = f"pid {os.getpid()}, {counted(jobs, 'job')}, {counted(workers, 'worker')}"
            now = self._space.clock()
            booted_at = format_instant(now - round(since_boot() * SECOND))
            store.events.add(
                now,
                "daemon.started",
                reason=reason,
                booted_at=booted_at,
                variables=notable_names(os.environ),
            )
        self._process.publish_info()

    def descriptors(self) -> list[int]:
        return []

    def time_to_wait(self) -> float:
        return float("inf")

    def announce_drain(self, notice: str | None) -> None:
        if notice:
            self._process.store_event("daemon.stopping", notice)

    def leave(self) -> None:
        store, now = self._space.store, self._space.clock()
        left = len(self._process.collector.claims)
        reason = f"{counted(left, 'job')} still running, left to the runner" if left else None
        try:
            with store.transaction():
                store.events.add(
                    now, "daemon.stopped", reason=reason, during=self._process.stopping_for
                )
            while self._log.show_new_events(store) and self._log.behind:
                pass
        except StoreUnavailable as error:
            self._log.say(now, "daemon.stopped", reason or str(error))
