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
            partial = f"{home.spare_room}.new"  # Only a complete reserve may count as held.
            try:
                with open(os.open(partial, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
                    file.write(os.urandom(_SPARE_ROOM))  # A file system cannot compress these away.
                os.rename(partial, home.spare_room)
            except OSError:
                os.unlink(partial)


def release_spare_room(home: Home) -> None:
    with suppress(OSError):
        os.unlink(home.spare_room)
