"""Noticing that the time zone database (tzdata) has been updated."""

import os
import time
import zlib
import zoneinfo
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec

from cronwise.core.time.zones import forget_zone_rules

_COPIES = ("posix", "right")


def zone_database_stamp() -> str:
    """Text that changes whenever a zone's file does. Making it takes a few milliseconds."""
    files = [path for folder in zoneinfo.TZPATH for path in _files_in(folder)]
    package = find_spec("tzdata")  # `zoneinfo` falls back on it. It is only ever replaced whole.
    files += ["/etc/localtime", (package and package.origin) or ""]
    stamp = 0
    for path in files:
        with suppress(OSError):
            status = os.stat(path)
            stamp ^= zlib.crc32(os.fsencode(f"{path} {status.st_size} {status.st_mtime_ns}"))
    return f"{stamp:08x}"


def _files_in(folder: str) -> Iterator[str]:
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                yield entry.path
            elif entry.name not in _COPIES:
                yield from _files_in(entry.path)


class ZoneWatch:
    """Keeps the rules that a long-lived process has cached from going out of date."""

    def __init__(self, interval: float) -> None:
        self._interval, self._checked_at = interval, float("-inf")
        self._stamp: str | None = None

    def check(self) -> str | None:
        """Returns the database's stamp the first time, and then whenever it has changed."""
        if time.monotonic() < self._checked_at + self._interval:
            return None
        self._checked_at = time.monotonic()
        known, self._stamp = self._stamp, zone_database_stamp()
        if known == self._stamp:
            return None
        time.tzset()
        forget_zone_rules()
        return self._stamp
