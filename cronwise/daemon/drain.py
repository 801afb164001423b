"""Stopping gracefully: waiting for running jobs, or killing them after a second signal."""

import os
import signal
import time
from contextlib import suppress

from cronwise.core.model.cause import Cause, CauseKind
from cronwise.core.text import counted
from cronwise.core.time.durations import SECOND, format_duration
from cronwise.daemon.process import Process
from cronwise.runner.link import tell_runner
from cronwise.runner.orders import Stop
from cronwise.store.db.database import StoreUnavailable

STOP_SIGNALS = frozenset({signal.SIGTERM, signal.SIGINT})

_KILL_WITHIN = 2 * SECOND
_WAIT_FOR_KILLED = 8 * SECOND


class Drain:
    """When process 1 of a container exits, the kernel kills the jobs and nothing is recorded.

    So process 1 waits without a limit by default, and stops the jobs itself if it was given one.
    """

    def __init__(self, process: Process) -> None:
        self._space, self._collector = process.space, process.collector
        self._role, length = process.settings.role, process.settings.drain
        if length is None and os.getpid() != 1:
            length = self._role.default_drain
        self._length, self._killing = length, False
        self.deadline = float("inf") if length is None else time.monotonic() + length / SECOND

    def notice(self) -> str | None:
        """What to tell the user, or None if there is nothing to wait for."""
        if not self._collector.claims or self._length == 0:
            return None
        limit = f"up to {format_duration(self._length)} " if self._length else ""
        jobs = counted(len(self._collector.claims), "running job")
        return f"waiting {limit}for {jobs}. A second signal kills them."

    def is_over(self) -> bool:
        if time.monotonic() >= self.deadline and os.getpid() == 1 and not self._killing:
            self.kill_runs(Cause(CauseKind.CONTAINER_STOPPING))
        return not self._collector.claims or time.monotonic() >= self.deadline

    def kill_runs(self, cause: Cause | None = None) -> None:
        cause = cause or Cause(CauseKind.STOPPED_TWICE, self._role.name)
        space, claims = self._space, self._collector.claims
        with suppress(StoreUnavailable):
            self._collector.ledger.ask_to_stop(claims, cause)
        within = 0 if self._killing else _KILL_WITHIN
        for claim in claims:
            tell_runner(space.home, claim.runner, Stop(claim.id, within))
        self._killing, self.deadline = True, time.monotonic() + _WAIT_FOR_KILLED / SECOND
