"""The stretch of the past that `--since` and `--until` select."""

import re
from contextlib import suppress
from typing import NamedTuple

from cronwise.core.errors import BadInput
from cronwise.core.options.kinds import PAST_TIME, TIME, Context, Kind, read_text
from cronwise.core.options.option import read_flag
from cronwise.core.text import quoted
from cronwise.core.time.display import long_time
from cronwise.core.time.durations import DAY, MINUTE, SECOND, parse_duration
from cronwise.core.time.instants import END_OF_TIME
from cronwise.core.time.parsing import names_a_whole_day
from cronwise.core.time.zones import load_zone, offset_at, wall_to_instant


class Period(NamedTuple):
    """Both ends are included."""

    first: int = 0
    last: int = END_OF_TIME

    def holds(self, instant: int) -> bool:
        return self.first <= instant <= self.last


ALL_TIME = Period()


def _words(value: object) -> str:
    """`last week` is `week`, and journalctl's `-1h` is `1h`."""
    return re.sub(r"(?i)^((the )?(last|past) |-)", "", read_text(value, 100).strip())


def _length(words: str) -> int | None:
    with suppress(BadInput):
        return parse_duration(words) if re.search("[a-zA-Z]", words) else None  # It needs a unit.
    return None


def _read_time_or_age(value: object, context: Context) -> int:
    if (length := _length(words := _words(value))) is not None:
        return max(0, context.now - length)
    try:
        return int(PAST_TIME.read(words, context))
    except BadInput as error:
        fix = f"{error.fix or ''} A duration such as 24h or 30d means that long ago."
        raise BadInput(error.message, fix.strip()) from error


TIME_OR_AGE = Kind("TIME", int, _read_time_or_age)


def read_period(since: str | None, until: str | None, context: Context) -> Period:
    """A day given to `until` is included."""
    first = 0 if since is None else read_flag("since", TIME_OR_AGE, since, context)
    if until is None:
        return Period(first)
    last = read_flag("until", TIME_OR_AGE, until, context)
    if _length(words := _words(until)) is None:
        is_a_day = names_a_whole_day(words, context.zone)
        if (end_of_day(last, context.zone) if is_a_day else last) < first:
            last = TIME.read(words, context)  # At 10:00, `--since 9:00 --until 11:00` is today.
        last = end_of_day(last, context.zone) if is_a_day else last
    if last < first:
        start = long_time(first - first % 1000, context.zone)
        raise BadInput(f"--until {quoted(until)} is before --since, which is {start}.")
    return Period(first, last)


def read_at(at: str, context: Context) -> Period:
    """The day, minute or second that `--at` names, within which a slot is looked for."""
    first = read_flag("at", PAST_TIME, at, context)
    if names_a_whole_day(at, context.zone):
        return Period(first, end_of_day(first, context.zone))
    return Period(first, first + next(u for u in (MINUTE, SECOND, 1) if first % u == 0) - 1)


def end_of_day(start: int, zone: str) -> int:
    """The last instant of the day that begins at `start`, which need not have 24 hours."""
    wall = start + offset_at(start, load_zone(zone))
    return wall_to_instant(wall - wall % DAY + DAY, zone) - 1
