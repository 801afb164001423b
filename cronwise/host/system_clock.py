"""The machine's time and zone."""

import os
import time
import warnings
from contextlib import suppress
from functools import lru_cache

from cronwise.core.time.durations import DAY, SECOND
from cronwise.core.time.zones import LOCAL, forget_zone_rules, is_zone, load_zone, offset_at


def wall_clock() -> int:
    return time.time_ns() // 1_000_000


def system_zone() -> str:
    """The IANA name of the system's zone right now, or `local` if it has none."""
    try:
        status = os.stat("/etc/localtime")
        version = (status.st_ino, status.st_mtime_ns)
    except OSError:
        version = (0, 0)
    return _resolve(os.environ.get("TZ"), version)


@lru_cache(maxsize=1)
def _resolve(variable: str | None, version: tuple[int, int]) -> str:
    time.tzset()
    forget_zone_rules()
    # Trust a name only if the C library agrees, since containers mount other zones over the link.
    name = (variable or "").lstrip(":")
    if variable is None:
        name = os.path.realpath("/etc/localtime").partition("/zoneinfo/")[2]
    if _agrees(name):
        return name
    import tzlocal

    with suppress(LookupError, OSError, ValueError), warnings.catch_warnings(action="ignore"):
        tzlocal.reload_localzone()
        name = tzlocal.get_localzone_name() or ""
    return next((each for each in (name, "UTC") if _agrees(each)), LOCAL)


def _agrees(name: str) -> bool:
    now = wall_clock()
    return is_zone(name) and all(
        offset_at(at, load_zone(name)) == time.localtime(at // SECOND).tm_gmtoff * SECOND
        for at in range(now, now + 365 * DAY, 15 * DAY)
    )
