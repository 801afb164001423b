"""Writing finished logs to the disk, so that a power cut does not leave a success without output.

They are synced in batches, by a thread, since a sync blocks and the runner's loop must not.
"""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress

_DELAY = 2.0  # Seconds.
_MOST_PENDING = 100_000
_NEVER = float("inf")


class LogSyncer:
    def __init__(self) -> None:
        self._pending: deque[str] = deque(maxlen=_MOST_PENDING)
        self._due_at = _NEVER
        self._thread: threading.Thread | None = None

    def add(self, paths: list[str]) -> None:
        if paths:
            self._pending += paths
            self._due_at = min(self._due_at, time.monotonic() + _DELAY)

    def advance(self, clock: float) -> float:
        """Starts a batch if one is due. Returns when to call again."""
        if clock >= self._due_at:
            self._due_at = clock + _DELAY / 4
            if not (self._thread and self._thread.is_alive()):
                thread = threading.Thread(target=_sync, args=[list(self._pending)])
                with suppress(RuntimeError):  # There may be no room for another thread just now.
                    thread.start()
                    self._thread, self._due_at = thread, _NEVER
                    self._pending.clear()
        return self._due_at

    def close(self) -> None:
        _sync(list(self._pending))


def _sync(paths: list[str]) -> None:
    # This starts all the writes, so that the syncs share one commit of the file system.
    _with_each(paths, lambda file: os.posix_fadvise(file, 0, 0, os.POSIX_FADV_DONTNEED))
    _with_each(paths, os.fdatasync)
    folders = set(map(os.path.dirname, paths))
    _with_each(folders | set(map(os.path.dirname, folders)), os.fsync)


def _with_each(paths: Iterable[str], action: Callable[[int], None]) -> None:
    for path in paths:
        with suppress(OSError):  # It may have been pruned already.
            descriptor = os.open(path, os.O_RDONLY)
            try:
                action(descriptor)
            finally:
                os.close(descriptor)
