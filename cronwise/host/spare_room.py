"""A file that reserves disk space.

It is deleted when the disk is full, since pruning needs space.
"""

import os
from contextlib import suppress

from cronwise.host.home import Home

_SPARE_ROOM = 1024 * 1024


def hold_spare_room(home: Home) -> None:
    with suppress(OSError):
        disk = os.statvfs(home.data)
        if not os.path.exists(home.spare_room) and disk.f_bavail * disk.f_frsize > 4 * _SPARE_ROOM:
            descriptor = os.open(home.spare_room, os.O_WRONLY | os.O_CREAT, 0o600)
            try:
                os.posix_fallocate(descriptor, 0, _SPARE_ROOM)
            finally:
                os.close(descriptor)


def release_spare_room(home: Home) -> None:
    with suppress(OSError):
        os.unlink(home.spare_room)
