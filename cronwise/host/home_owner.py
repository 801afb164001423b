"""Finding out whether root has been pointed at another account's home."""

import os
from contextlib import suppress
from typing import NamedTuple

from cronwise.host.home import Home


class Owner(NamedTuple):
    uid: int
    gid: int  # Of the home's files. It matters only if the uid has no account.
    folder: str


def other_owner() -> Owner | None:
    """The account that owns the home, if this process is root's and the home is not."""
    if os.geteuid() != 0:
        return None
    home = Home.of_this_machine()
    status = _deciding_file(home)
    return Owner(status.st_uid, status.st_gid, home.data) if status and status.st_uid else None


def _deciding_file(home: Home) -> os.stat_result | None:
    folder = nearest_existing(home.data)
    if folder and not folder.st_uid and not folder.st_mode & 0o022:
        return folder
    # The database holds the jobs. It is root's in a user's folder that a container has mounted.
    with suppress(OSError):
        database = os.lstat(home.database)
        database = database if database.st_uid else os.stat(home.database)
        if database.st_uid or database.st_size:
            return database
    return folder


def nearest_existing(path: str) -> os.stat_result | None:
    """The status of the folder, or of the one that it would be made in, unless that is shared."""
    parent = path
    while True:
        try:
            status = os.stat(parent)
        except OSError:
            if parent == (parent := os.path.dirname(parent)):
                return None
        else:
            return None if parent != path and status.st_mode & 0o1000 else status
