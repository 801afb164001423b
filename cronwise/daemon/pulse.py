"""Letting others see that the loop still turns, and what keeps it from working."""

import errno
import time

from cronwise.core.model.health import Fault
from cronwise.daemon.runner_supervisor import RunnerUnavailable
from cronwise.host.daemon_lock import DaemonLock
from cronwise.store.db.database import DiskFull, StoreLocked

# Seconds.
_BEAT_INTERVAL = 1.0
_BRIEF_OUTAGE = 4.0  # A large `apply` may hold the database for a moment, which is no fault.


class Pulse:
    def __init__(self, lock: DaemonLock) -> None:
        self._lock = lock
        self._beat_at = 0.0
        self._failing_since: float | None = None
        self.is_stopping = False
        self.fault: Fault | None = None

    def after_pass(self, error: Exception | None) -> None:
        clock, before = time.monotonic(), self.fault
        self._failing_since = (self._failing_since or clock) if error else None
        self.fault = Fault.STOPPING if self.is_stopping else None
        if isinstance(error, RunnerUnavailable):  # The supervisor has been patient already.
            self.fault = error.fault
        elif error and clock - (self._failing_since or clock) >= _BRIEF_OUTAGE:
            self.fault = _fault_of(error)
        if self.fault != before or clock >= self._beat_at + _BEAT_INTERVAL:
            self.beat()

    def beat(self) -> None:
        self._beat_at = time.monotonic()
        self._lock.beat(self.fault)


def _fault_of(error: Exception) -> Fault:
    if isinstance(error, DiskFull) or getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
        return Fault.DISK_FULL
    return Fault.DATABASE_LOCKED if isinstance(error, StoreLocked) else Fault.OUTAGE
