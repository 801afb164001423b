"""Whether using a path could block, found out without touching any mount that might."""

import os
import re
import select
import sys
import threading
from contextlib import suppress
from functools import lru_cache
from io import FileIO

_IN_MEMORY = (b"tmpfs", b"ramfs", b"devtmpfs")
MOST_LINKS = 40  # The kernel gives up after this many.


class Mounts:
    """A path is safe if it stays in memory, or on the disks that this process needs anyway.

    Any other mount may be a server that is down, a FUSE daemon that hangs or a disk that sleeps.
    """

    def __init__(self, own_path: str) -> None:
        """`own_path` is in cronwise's home."""
        own = ("/", "/bin/sh", sys.executable, own_path)
        self._own_paths = [os.fsencode(os.path.realpath(path)) for path in own]
        self._unsafe: set[bytes] = set()  # Mount points.
        self._changes, self._version = select.poll(), 0
        self._polling = threading.Lock()  # The web server's threads share one of these.
        with suppress(OSError):  # Without /proc nothing is known, and every path counts as safe.
            self._table = FileIO("/proc/self/mountinfo")
            self._changes.register(self._table, select.POLLPRI)
            self._load()

    def _load(self) -> None:
        self._table.seek(0)
        rows = [line.split(b" ") for line in self._table.readall().splitlines()]
        # A later line for the same place covers an earlier one.
        mounts = {unescaped(row[4]): (row[2], row[row.index(b"-", 6) + 1]) for row in rows}
        own_devices = {mounts[point][0] for point in self._own_mount_points(set(mounts))}
        self._unsafe = {
            point
            for point, (device, kind) in mounts.items()
            if device not in own_devices and kind not in _IN_MEMORY
        }

    def _own_mount_points(self, points: set[bytes]) -> set[bytes]:
        found = set()
        for path in self._own_paths:
            while path not in points and path != b"/":
                path = os.path.dirname(path)
            found.add(path)
        return found & points

    def version(self) -> int:
        """It changes whenever something is mounted or unmounted."""
        with self._polling:
            if self._changes.poll(0):
                self._version += 1
                self._load()
            return self._version

    def is_safe(self, path: bytes) -> bool:
        """It follows links one step at a time, and stops before it would enter another mount."""
        self.version()
        here, ahead, links = b"", path.split(b"/")[::-1], 0
        while ahead and links <= MOST_LINKS:
            name = ahead.pop()
            if name == b"..":
                here = here.rpartition(b"/")[0]
            elif name not in (b"", b"."):
                if (step := here + b"/" + name) in self._unsafe:
                    return False
                try:
                    target = os.readlink(step)
                except OSError:  # It is not a link.
                    here = step
                else:
                    here, links = b"" if target.startswith(b"/") else here, links + 1
                    ahead += target.split(b"/")[::-1]
        return True


def unescaped(point: bytes) -> bytes:
    return re.sub(rb"\\([0-7]{3})", lambda code: bytes([int(code[1], 8)]), point)


@lru_cache(maxsize=1)
def shared_mounts(own_path: str) -> Mounts:
    return Mounts(own_path)
