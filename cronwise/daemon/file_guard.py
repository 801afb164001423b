"""Noticing that a file which the daemon holds open has been deleted or replaced."""

import os
import time
from contextlib import suppress

from cronwise.core.errors import CronwiseError
from cronwise.core.text import printable
from cronwise.host import fifo
from cronwise.host.daemon_lock import DaemonLock
from cronwise.host.home import Home
from cronwise.host.open_files import is_still_at

_CHECK_INTERVAL = 1.0


class FileGuard:
    def __init__(self, home: Home, lock: DaemonLock) -> None:
        self._home, self._lock = home, lock
        self._database = None if home.url else os.stat(home.database)
        self._check_at = 0.0
        self.wake = fifo.listen(home.wake)

    def check(self) -> None:
        """Raises if a second daemon could now start, or if commands would use another database."""
        if time.monotonic() < self._check_at:
            return
        self._check_at = time.monotonic() + _CHECK_INTERVAL
        if not self._lock.still_held():
            raise _gone(self._home.lock)
        if self._database and not is_still_at(self._database, self._home.database):
            raise _gone(self._home.database)
        if not is_still_at(os.fstat(self.wake), self._home.wake):
            with suppress(OSError):  # Without the pipe, the daemon only reacts more slowly.
                old, self.wake = self.wake, fifo.listen(self._home.wake)
                os.close(old)


def _gone(path: str) -> CronwiseError:
    return CronwiseError(
        f"{printable(path)} was deleted or replaced, so the daemon stopped.", "Start it again."
    )
