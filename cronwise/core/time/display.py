"""Formatting instants for people to read.

There is one format, `Mon 4 Jan 2027 09:00:00 CET`, of which parts may be left out. Commands accept
it as input too.
"""

import re
import time
from datetime import datetime

from cronwise.core.time.durations import SECOND, rough_duration
from cronwise.core.time.instants import in_zone
from cronwise.core.time.names import short_day
from cronwise.core.time.zones import load_zone


def relative(instant: int, now: int) -> str:
    distance = abs(instant - now)
    if distance < SECOND // 2:
        return "now"
    length = rough_duration(round(distance / SECOND) * SECOND or SECOND)
    return f"in {length}" if instant > now else f"{length} ago"


def long_time(instant: int, zone: str) -> str:
    """With the year and the zone, for a time that must be exact wherever it is read."""
    local = in_zone(instant, load_zone(zone))
    fraction = f".{instant % SECOND:03}" if instant % SECOND else ""
    return f"{_written(local, with_year=True, seconds=True)}{fraction} {local.tzname()}"


def short_time(instant: int, zone: str, now: int, seconds: bool = True) -> str:
    """With the year only if it is not this one."""
    local, today = in_zone(instant, load_zone(zone)), in_zone(now, load_zone(zone))
    return _written(local, local.year != today.year, seconds)


def with_local_times(text: str, now: int) -> str:
    """Rewrite the ISO 8601 instants in stored text as short times in this machine's zone."""

    def rewrite(match: re.Match[str]) -> str:
        try:
            local = datetime.fromisoformat(match[0]).astimezone()
        except (ValueError, OverflowError):
            return match[0]
        return _written(
            local, local.year != time.localtime(now // SECOND).tm_year, local.second > 0
        )

    return re.sub(r"(?<![\w/-])\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{3})?Z(?![\w/-])", rewrite, text)


def _written(local: datetime, with_year: bool, seconds: bool) -> str:
    year = f" {local.year}" if with_year else ""
    return f"{short_day(local)}{year} {local.time().isoformat('seconds' if seconds else 'minutes')}"
