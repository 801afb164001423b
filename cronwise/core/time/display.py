"""Formatting instants for people to read."""

from cronwise.core.time.durations import SECOND, rough_duration
from cronwise.core.time.instants import in_zone
from cronwise.core.time.names import MONTHS, short_day
from cronwise.core.time.zones import load_zone


def relative(instant: int, now: int) -> str:
    distance = abs(instant - now)
    if distance < SECOND // 2:
        return "now"
    length = rough_duration(round(distance / SECOND) * SECOND or SECOND)
    return f"in {length}" if instant > now else f"{length} ago"


def long_time(instant: int, zone: str) -> str:
    local = in_zone(instant, load_zone(zone))
    day = short_day(local)
    fraction = f".{instant % SECOND:03}" if instant % SECOND else ""
    return f"{day} {local:%Y %H:%M:%S}{fraction} {local.tzname()}"


def short_time(instant: int, zone: str, now: int, seconds: bool = True) -> str:
    local, today = in_zone(instant, load_zone(zone)), in_zone(now, load_zone(zone))
    if local.year != today.year:
        return f"{local:%Y-%m-%d %H:%M}"
    clock = local.time().isoformat("seconds" if seconds else "minutes")
    return f"{MONTHS[local.month - 1][:3]} {local.day:2} {clock}"
