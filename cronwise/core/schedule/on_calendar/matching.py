"""The slots of one or several calendar expressions. An instant that several match is one slot."""

from calendar import monthrange
from collections.abc import Iterator
from datetime import date
from functools import lru_cache, reduce
from itertools import takewhile
from operator import or_

from cronwise.core.errors import BadInput
from cronwise.core.schedule.dst import WallSchedule
from cronwise.core.schedule.on_calendar.parser import Event, parse_event
from cronwise.core.schedule.timetable import Schedule, Timetable, union
from cronwise.core.time.durations import DAY, SECOND
from cronwise.core.time.instants import EPOCH_DAY, from_wall
from cronwise.core.value import Value

SEPARATOR = ";"
MOST_EXPRESSIONS = 64
MOST_IN_OTHER_ZONES = 24  # Times a day. Those slots are counted one by one.


def expressions_in(text: str) -> list[str]:
    return [" ".join(each.split()) for each in text.split(SEPARATOR)]


def calendar_schedule(text: str, zone: str) -> Schedule:
    """`zone` is for the expressions that name none."""
    by_zone: dict[str, list[Event]] = {}
    for event in map(parse_event, expressions_in(text)):
        by_zone.setdefault(event.zone or zone, []).append(event)
    busiest_first = sorted(by_zone.items(), key=lambda item: -_times_a_day(item[1]))
    parts = tuple(WallSchedule(EventWalls(tuple(events)), name) for name, events in busiest_first)
    return parts[0] if len(parts) == 1 else Union(parts)


def check_calendar(text: str) -> None:
    if len(expressions := expressions_in(text)) > MOST_EXPRESSIONS:
        raise BadInput(f"a job takes at most {MOST_EXPRESSIONS} calendar expressions.")
    events = [parse_event(each) for each in expressions]
    zones = {event.zone for event in events}
    times = [_times_a_day([event for event in events if event.zone == zone]) for zone in zones]
    if sum(times) - max(times) > MOST_IN_OTHER_ZONES:
        raise BadInput(
            f"outside their main time zone, the expressions can have at most "
            f"{MOST_IN_OTHER_ZONES} times a day.",
            "Write them in one zone.",
        )


def _times_a_day(events: list[Event]) -> int:
    return sum(event.times_a_day for event in events)


class EventWalls(Value):
    """A day's times are the bits of a number, one for each second, so merging them is an `or`."""

    def __init__(self, events: tuple[Event, ...]) -> None:
        self.events = events

    @property
    def wildcard(self) -> bool:
        """Only if all are, since a fixed time must not run twice when the clocks go back."""
        return all(event.wildcard for event in self.events)

    def first(self, start: int) -> int | None:
        for midnight, times in self._days(start, max(event.years[-1] for event in self.events)):
            passed = _seconds_before(start - midnight)
            if left := times >> passed:
                return midnight + (passed + (left & -left).bit_length() - 1) * SECOND
        return None

    def count(self, start: int, end: int) -> int:
        total = 0
        for midnight, times in self._days(start, from_wall(end).year):
            if midnight >= end:
                break
            total += (times >> _seconds_before(start - midnight)).bit_count()
            total -= (times >> _seconds_before(end - midnight)).bit_count()
        return total

    def between(self, start: int, end: int) -> Iterator[int]:
        wall = self.first(start)
        while wall is not None and wall < end:
            yield wall
            wall = self.first(wall + 1)

    def _days(self, start: int, last_year: int) -> Iterator[tuple[int, int]]:
        """The midnight and the times of each matching day, from the day that holds `start`."""
        first = from_wall(start).date()
        for year in range(first.year, last_year + 1):
            this_year = [event for event in self.events if year in event.years]
            for month in range(first.month if year == first.year else 1, 13):
                by_day: dict[date, list[int]] = {}
                for event in (each for each in this_year if month in each.months):
                    for day in _dates(event, year, month):
                        by_day.setdefault(day, []).append(_times(event))
                for day in sorted(each for each in by_day if each >= first):
                    yield (day.toordinal() - EPOCH_DAY) * DAY, reduce(or_, by_day[day])


def _dates(event: Event, year: int, month: int) -> Iterator[date]:
    weekday_of_first, length = monthrange(year, month)
    for written in event.days:
        day = written if written > 0 else length + 1 + written
        if day <= length and (weekday_of_first + day - 1) % 7 in event.weekdays:
            yield date(year, month, day)


def _times(event: Event) -> int:
    return _time_bits(event.hours, event.minutes, event.seconds)


@lru_cache(maxsize=256)  # About 3 MB when full.
def _time_bits(hours: tuple[int, ...], minutes: tuple[int, ...], seconds: tuple[int, ...]) -> int:
    in_a_minute = sum(1 << second for second in seconds)
    in_an_hour = sum(in_a_minute << 60 * minute for minute in minutes)
    return sum(in_an_hour << 3600 * hour for hour in hours)


def _seconds_before(time_of_day: int) -> int:
    return max(0, -(-time_of_day // SECOND))


class Union(Value):
    """The slots of schedules in different zones. All but the first must have few slots."""

    def __init__(self, parts: tuple[Schedule, ...]) -> None:
        self.parts = parts

    def after(self, instant: int) -> int | None:
        slots = (part.after(instant) for part in self.parts)
        return min((slot for slot in slots if slot is not None), default=None)

    def count(self, after: int, up_to: int) -> int:
        main, *others = map(Timetable, self.parts)
        extra = {s for other in others for s in takewhile(up_to.__ge__, other.slots_after(after))}
        return main.count(after, up_to) + sum(not main.has(slot) for slot in extra)

    def between(self, after: int, up_to: int) -> Iterator[int]:
        return union(*(part.between(after, up_to) for part in self.parts))
