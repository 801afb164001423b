"""Zones that are given by a POSIX TZ rule, such as `<-06>6<-05>5,M4.1.0,M10.5.0`.

A job has one when its calendar defines a zone that IANA does not have.
"""

import re
import struct
from calendar import monthrange
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from io import BytesIO
from typing import NamedTuple
from zoneinfo import ZoneInfo

from cronwise.core.time.durations import DAY, HOUR, SECOND
from cronwise.core.time.instants import from_wall

_NAME = r"(?:[A-Za-z]{3,6}|<[A-Za-z0-9+-]{3,7}>)"
_MINUTES = r"(?::[0-5][0-9]){0,2}"
_OFFSET = rf"[+-]?(?:[01]?[0-9]|2[0-3]){_MINUTES}"
_DAY = r"(?:M(?:[1-9]|1[0-2])\.[1-5]\.[0-6]|J(?:[1-9][0-9]?|[12][0-9]{2}|3[0-5][0-9]|36[0-5]))"
_CHANGE = rf",{_DAY}(?:/-?[0-9]{{1,2}}{_MINUTES})?"
# `UTC+3` is not accepted, since it means three hours *behind* UTC.
_RULE = rf"(?=<){_NAME}{_OFFSET}|{_NAME}{_OFFSET}{_NAME}(?:{_OFFSET})?{_CHANGE}{_CHANGE}"
_DAYS_LATER = (0, 1, -1, 2, -2, 3, -3)  # Before Python 3.11.6, the hour has two digits at most.


class Change(NamedTuple):
    """A change of the clocks, from one offset to another."""

    at: int
    before: int
    after: int

    @property
    def wall(self) -> int:
        """What the clocks show when they are changed."""
        return self.at + self.before


def is_posix_rule(text: str) -> bool:
    return ("," in text or "<" in text) and re.fullmatch(_RULE, text) is not None


def load_posix_rule(rule: str) -> ZoneInfo:
    """`zoneinfo` reads such a rule only at the end of a TZif file, so give it an empty one."""
    block = struct.pack(">4sc15x6l6x4s", b"TZif", b"2", 0, 0, 0, 0, 1, 4, b"UTC")
    return ZoneInfo.from_file(BytesIO(block * 2 + f"\n{rule}\n".encode()), key=rule)


def fixed_rule(offset: int) -> str:
    hours, _, rest = _clock(abs(offset)).partition(":")
    return f"<{'-' if offset < 0 else '+'}{hours:0>2}{rest[:2]}>{_clock(-offset)}"


def yearly_rule(changes: Sequence[Change]) -> str | None:
    """The rule that has these changes, if they are the same two in every year."""
    forward = [each for each in changes if each.after > each.before]
    back = [each for each in changes if each.after < each.before]
    offsets = {offset for each in changes for offset in (each.before, each.after)}
    if not forward or not back or len(offsets) != 2:
        return None
    start, end = _shared_date(forward), _shared_date(back)
    return start and end and f"{fixed_rule(min(offsets))}{fixed_rule(max(offsets))},{start},{end}"


def weeks_of_month(day: date) -> list[int]:
    """Which of the month's days with its weekday this is, where -1 is the last."""
    is_last = day.day + 7 > monthrange(day.year, day.month)[1]
    return [-1] * is_last + [(day.day + 6) // 7] * (day.day <= 28)


def _shared_date(changes: Sequence[Change]) -> str | None:
    shared = set.intersection(*(set(_dates(each.wall)) for each in changes))
    return next((each for each in _dates(changes[0].wall) if each in shared), None)


def _dates(wall: int) -> Iterator[str]:
    """Each way to write this time. The Friday after a Thursday is that Thursday at 26:00."""
    for later in _DAYS_LATER:
        day, time = from_wall(wall).date() - timedelta(later), wall % DAY + later * DAY
        suffix = "" if time == 2 * HOUR else f"/{_clock(time)}"
        for week in weeks_of_month(day):
            yield f"M{day.month}.{5 if week < 0 else week}.{day.isoweekday() % 7}{suffix}"
        if (day.month, day.day) != (2, 29):
            yield f"J{day.replace(year=2001).timetuple().tm_yday}{suffix}"


def _clock(time: int) -> str:
    minutes, seconds = divmod(abs(time) // SECOND, 60)
    text = f"{'-' * (time < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return text.removesuffix(":00").removesuffix(":00")
