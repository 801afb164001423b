"""A schedule on working days. The slots of a day off are dropped, or move to another day."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import chain, takewhile

from cronwise.core.schedule.timetable import Schedule, Timetable, Untimed, union
from cronwise.core.schedule.workdays import why_day_off
from cronwise.core.time.durations import DAY
from cronwise.core.time.instants import END_OF_TIME
from cronwise.core.time.zones import instant_to_wall, wall_to_instant, zone_cache
from cronwise.core.value import Value

DIRECTIONS = {"skip": 0, "previous": -1, "next": 1}
MOST_ROLLED = 1440  # The most slots that are moved from one day. If it has more, they are dropped.

_FEW = 24
_LISTED_AT_ONCE = 366  # Days.
_SEARCH_DAYS = 41 * 366  # The same limit as for cron's rarest date.
_LAST_DAY = END_OF_TIME // DAY - 40


class Rolled(Value):
    """Days count from 1 January 1970, in the zone."""

    def __init__(self, inner: Schedule, zone: str, calendar: str, direction: int) -> None:
        self.inner = inner
        self.zone = zone
        self.calendar = calendar
        self.direction = direction

    def after(self, instant: int) -> int | None:
        day = self.day_of(instant + 1)
        horizon = min(
            _LAST_DAY, max(day, self.day_of(self.inner.after(instant) or 0)) + _SEARCH_DAYS
        )
        while day <= horizon:
            day = self._working_day(day, 1)
            if slot := self._first_on(day, instant):
                return slot
            last_day_seen = max([day, *self._days_off(day)])
            following = self.inner.after(self._bounds(last_day_seen)[1])
            if following is None:
                return None
            day = max(day + 1, self.target_day(self.day_of(following)))
        return None

    def _first_on(self, day: int, after: int) -> int | None:
        (start, end), arrivals = self._bounds(day), self.arrivals(day)
        found = arrivals[bisect_right(arrivals, after) :][:1]
        own = self.inner.after(max(after, start))
        return min([*found, own] if own is not None and own <= end else found, default=None)

    def count(self, after: int, up_to: int) -> int:
        total = 0
        for day in range(self.day_of(after + 1), min(_LAST_DAY, self.day_of(up_to)) + 1):
            if not why_day_off(self.calendar, day):
                (start, end), arrivals = self._bounds(day), self.arrivals(day)
                total += self.inner.count(max(after, start), min(up_to, end))
                total += bisect_right(arrivals, up_to) - bisect_right(arrivals, after)
        return total

    def between(self, after: int, up_to: int) -> Iterator[int]:
        first, last = self.day_of(after + 1), min(_LAST_DAY, self.day_of(up_to))
        for day in range(first, last + 1, _LISTED_AT_ONCE):
            for slot in self._on_days(day, min(day + _LISTED_AT_ONCE - 1, last), after):
                if slot > up_to:
                    return
                if slot > after:
                    yield slot

    def _on_days(self, first: int, last: int, after: int) -> Iterable[int]:
        """The slots of these days. Those up to `after` may be left out."""
        if (slots := self._if_few(first, last)) is not None:
            return slots
        days = (day for day in range(first, last + 1) if not why_day_off(self.calendar, day))
        return chain.from_iterable(self._on_day(day, after) for day in days)

    def _on_day(self, day: int, after: int) -> Iterator[int]:
        start, end = self._bounds(day)
        return union(self.inner.between(max(after, start), end), self.arrivals(day))

    def _if_few(self, first: int, last: int) -> list[int] | None:
        """The slots of these days in one pass, unless some day has many."""
        # Slots may also arrive from the days off on either side.
        days = [*self._days_off(first), first, last, *self._days_off(last)]
        since = min(days)
        midnights, targets = _days(self.zone, self.calendar, self.direction, since, max(days))
        slots, index, seen = set(), -1, 0
        for slot in self.inner.between(midnights[0] - 1, midnights[-1] - 1):
            if slot >= midnights[index + 1]:
                index, seen = bisect_right(midnights, slot, index + 1) - 1, 0
            if (seen := seen + 1) > _FEW:
                return None
            target = targets[index]
            if target is not None and first <= target <= last:
                slots.add(slot if target == since + index else self.moved(slot))
        return sorted(slots)

    def day_of(self, instant: int) -> int:
        return instant_to_wall(min(instant, END_OF_TIME - 1), self.zone) // DAY

    def target_day(self, day: int) -> int:
        return self._working_day(day, self.direction or 1)

    def moved(self, slot: int) -> int:
        wall = instant_to_wall(slot, self.zone)
        return wall_to_instant(self.target_day(wall // DAY) * DAY + wall % DAY, self.zone)

    def arrivals(self, day: int) -> list[int]:
        """The slots that move to this working day, except those that it already has."""
        return _arrivals(self, day) if any(self._days_off(day)) else []

    def slots_that_move(self, to_day: int) -> Iterator[int]:
        for day in self._days_off(to_day):
            start, end = self._bounds(day)
            slots = self.inner.count(start, end)
            if slots > _FEW and self._day_signature(day) == self._day_signature(to_day):
                continue  # That day has the same slots already, and listing them is slow.
            if 0 < slots <= MOST_ROLLED:
                yield from takewhile(end.__ge__, Timetable(self.inner).slots_after(start))

    def _day_signature(self, day: int) -> tuple[int, ...]:
        """The day's length, its number of slots, and the times of its first and last slot."""
        (start, end), slots = self._bounds(day), Timetable(self.inner)
        edges = [slots.after(start) or 0, *slots.newest(1, start, end)]
        return end - start, slots.count(start, end), *(slot - start for slot in edges)

    def _days_off(self, to_day: int) -> Iterator[int]:
        """The days off whose slots move to this day."""
        day = to_day - self.direction
        while self.direction and day > 0 and why_day_off(self.calendar, day):
            yield day
            day -= self.direction

    def _working_day(self, day: int, direction: int) -> int:
        while why_day_off(self.calendar, day):
            day += direction
        return day

    def _bounds(self, day: int) -> tuple[int, int]:
        """The instant before the day starts, and the day's last instant."""
        start, end = (wall_to_instant(each * DAY, self.zone) - 1 for each in (day, day + 1))
        return start, end


@zone_cache(32)  # Jobs with the same calendar share it.
def _days(
    zone: str, calendar: str, direction: int, first: int, last: int
) -> tuple[list[int], list[int | None]]:
    """The midnights around these days, and the day to which each day's slots go, if any."""
    days, rolled = range(first, last + 1), Rolled(Untimed(), zone, calendar, direction)
    return [wall_to_instant(day * DAY, zone) for day in (*days, last + 1)], [
        rolled.target_day(day) if direction or not why_day_off(calendar, day) else None
        for day in days
    ]


@zone_cache(128)  # Cached by value, since a job's timetable is rebuilt for each use.
def _arrivals(rolled: Rolled, day: int) -> list[int]:
    moved = {rolled.moved(slot) for slot in rolled.slots_that_move(day)}
    return sorted(slot for slot in moved if rolled.inner.after(slot - 1) != slot)
