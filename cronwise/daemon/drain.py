"""The daemon's way out: waiting for running jobs, or on a second signal killing them."""

import os
import signal
import time
from contextlib import suppress

from cronwise.core.text import counted
from cronwise.core.time.durations import SECOND, format_duration
from cronwise.daemon.event_log import EventLog
from cronwise.engine.collector import Collector
from cronwise.engine.workspace import Workspace
from cronwise.runner.link import tell_runner
from cronwise.runner.orders import Stop
from cronwise.store.db.database import StoreUnavailable

STOP_SIGNALS = frozenset({signal.SIGTERM, signal.SIGINT})

_USUAL_LENGTH = 30 * SECOND
_KILL_WITHIN = 2 * SECOND
_WAIT_FOR_KILLED = 8 * SECOND


class Drain:
    """When process 1 exits, the kernel kills the jobs. So it waits on, or stops them properly."""

    def __init__(
        self,
        space: Workspace,
        collector: Collector,
        log: EventLog,
        length: int | None,
        who: str = "daemon",
    ) -> None:
        self._space, self._collector, self._log = space, collector, log
        self._killing, self._who = False, who
        if length is None and os.getpid() != 1 and who == "daemon":
            length = _USUAL_LENGTH
        self.leave_at = float("inf") if length is None else time.monotonic() + length / SECOND
        if collector.claims and length != 0:
            reason = (
                f"waiting {f'up to {format_duration(length)} ' if length else ''}for "
                f"{counted(len(collector.claims), 'running job')}. A second signal kills them."
            )
            if who != "daemon" or not self._store_event("daemon.stopping", reason):
                log.say(space.clock(), f"{who}.stopping", reason)
                log.flush()

    def _store_event(self, kind: str, reason: str) -> bool:
        with suppress(StoreUnavailable):
            with self._space.store.transaction():
                self._space.store.events.add(self._space.clock(), kind, reason=reason)
            return True
        return False

    def is_over(self) -> bool:
        if time.monotonic() >= self.leave_at and os.getpid() == 1 and not self._killing:
            self.kill_runs("the container was stopping")
        return not self._collector.claims or time.monotonic() >= self.leave_at

    def kill_runs(self, reason: str | None = None) -> None:
        reason = reason or f"the {self._who} was told to stop twice"
        space, claims = self._space, self._collector.claims
        with suppress(StoreUnavailable), space.store.transaction():
            for claim in claims:
                space.store.queue.ask_to_stop(claim.id, reason)
        within = 0 if self._killing else _KILL_WITHIN
        for claim in claims:
            tell_runner(space.home, claim.runner, Stop(claim.id, within))
        self._killing, self.leave_at = True, time.monotonic() + _WAIT_FOR_KILLED / SECOND

    def say_goodbye(self) -> None:
        store, now, left = self._space.store, self._space.clock(), len(self._collector.claims)
        reason = f"{counted(left, 'job')} still running, left to the runner" if left else None
        try:
            with store.transaction():
                store.events.add(now, "daemon.stopped", reason=reason)
            while self._log.show_new_events(store) and self._log.behind:
                pass
        except StoreUnavailable as error:
            self._log.say(now, "daemon.stopped", reason or str(error))
