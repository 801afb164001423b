"""The C library's zone, for a system whose zone has no IANA name.

dateutil's `tzlocal` assumes that daylight saving time is ahead of standard time, which is false in
Ireland. This asks the C library for each offset instead.
"""

import time
from calendar import timegm
from datetime import datetime, timedelta, tzinfo

_DAY = 86_400


def _offset(seconds: int) -> int:
    return time.localtime(seconds).tm_gmtoff


def _reading(local: datetime) -> time.struct_time:
    """The C library's view of a local time. At a clock change, `fold` picks the later side."""
    wall = timegm(local.replace(tzinfo=None).timetuple())
    sides = [time.localtime(wall - _DAY), time.localtime(wall + _DAY)]
    possible = [side for side in sides if _offset(wall - side.tm_gmtoff) == side.tm_gmtoff]
    return (possible or sides)[-local.fold]


class LocalZone(tzinfo):
    def utcoffset(self, dt: datetime | None) -> timedelta | None:
        return timedelta(seconds=_reading(dt).tm_gmtoff) if dt else None

    def tzname(self, dt: datetime | None) -> str | None:
        return _reading(dt).tm_zone if dt else None

    def dst(self, dt: datetime | None) -> None:
        """The C library does not say by how much."""

    def fromutc(self, dt: datetime) -> datetime:
        offset = timedelta(seconds=_offset(timegm(dt.replace(tzinfo=None).timetuple())))
        local = dt + offset
        return local.replace(fold=int(local.utcoffset() != offset))
