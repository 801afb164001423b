"""Instants are whole milliseconds since 1970 in UTC.

A *wall time* is what a clock on the wall shows, counted in the same way as if it were UTC.
"""

from datetime import UTC, datetime, timedelta, tzinfo

MILLISECOND = timedelta(milliseconds=1)
_EPOCH = datetime(1970, 1, 1)
EPOCH_DAY = _EPOCH.toordinal()
_EPOCH_IN_UTC = _EPOCH.replace(tzinfo=UTC)

# A year short of what `datetime` holds, so that no zone's offset can overflow it.
LAST_YEAR = 9998


def to_wall(naive: datetime) -> int:
    return (naive - _EPOCH) // MILLISECOND


def from_wall(wall: int) -> datetime:
    return _EPOCH + wall * MILLISECOND


def in_zone(instant: int, zone: tzinfo) -> datetime:
    return (_EPOCH_IN_UTC + instant * MILLISECOND).astimezone(zone)


def format_instant(instant: int) -> str:
    """ISO 8601 in UTC, with a fraction only where there is one."""
    timespec = "milliseconds" if instant % 1000 else "seconds"
    return from_wall(instant).isoformat(timespec=timespec) + "Z"


def parse_instant(text: str) -> int:
    """Read the text that `format_instant` wrote."""
    return to_wall(datetime.fromisoformat(text.removesuffix("Z")))


def format_optional(instant: int | None) -> str | None:
    return None if instant is None else format_instant(instant)


END_OF_TIME = to_wall(datetime(LAST_YEAR + 1, 1, 1))
