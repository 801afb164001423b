"""Formatting instants for people to read."""

from cronwise.core.audience import page_zone
from cronwise.core.time.date_format import format_date
from cronwise.core.time.durations import SECOND, rough_duration
from cronwise.core.time.instants import format_instant, in_zone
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
    return f"{format_date(local, with_year=True, seconds=True)}{fraction} {local.tzname()}"


def short_time(instant: int, zone: str, now: int, seconds: bool = True) -> str:
    """With the year only if it is not this one."""
    local, today = in_zone(instant, load_zone(zone)), in_zone(now, load_zone(zone))
    return format_date(local, local.year != today.year, seconds)


def exact_time(instant: int) -> str:
    """For a message that knows no zone: in ISO 8601, or on a page in the viewer's zone."""
    zone = page_zone()
    return long_time(instant, zone) if zone else format_instant(instant)
