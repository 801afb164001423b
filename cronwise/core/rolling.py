"""A schedule on working days. The slots of a day off are dropped, or move to another day."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile

from cronwise.core.durations import DAY
from cronwise.core.instants import END_OF_TIME
from cronwise.core.timetable import Schedule, Timetable
from cronwise.core.workdays import why_day_off
from cronwise.core.zones import instant_to_wall, wall_to_instant

DIRECTIONS = {"skip": 0, "previous": -1, "next": 1}
MOST_ROLLED = 1440  # Of one day. With more, they are dropped.

_SEARCH_DAYS = 41 * 366  # As for cron's rarest date.
_LAST_DAY = END_OF_TIME // DAY - 40


@dataclass(frozen=True, slots=True)
class Rolled:
    """Days count from 1 January 1970, in the zone."""

    inner: Schedule
    zone: str
    calendar: str
    direction: int
    _arrivals: dict[int, list[int]] = field(default_factory=dict, compare=False)

    def after(self, instant: int) -> int | None:
        day = self.day_of(instant + 1)
        horizon = min(
            _LAST_DAY, max(day, self.day_of(self.inner.after(instant) or 0)) + _SEARCH_DAYS
        )
        while day <= horizon:
            day = self._working_day(day, 1)
            start, end = self._bounds(day)
            own, arrivals = self.inner.after(max(instant, start)), self.arrivals(day)
            found = arrivals[bisect_right(arrivals, instant) :][:1]
            if found := found + ([own] if own is not None and own <= end else []):
                return min(found)
            following = self.inner.after(self._bounds(max([day, *self._days_off(day)]))[1])
            if following is None:
                return None
            day = max(day + 1, self.lands_on(self.day_of(following)))
        return None

    def count(self, after: int, up_to: int) -> int:
        total = 0
        for day in range(self.day_of(after + 1), min(_LAST_DAY, self.day_of(up_to)) + 1):
            if not why_day_off(self.calendar, day):
                (start, end), arrivals = self._bounds(day), self.arrivals(day)
                total += self.inner.count(max(after, start), min(up_to, end))
                total += bisect_right(arrivals, up_to) - bisect_right(arrivals, after)
        return total

    def day_of(self, instant: int) -> int:
        return instant_to_wall(min(instant, END_OF_TIME - 1), self.zone) // DAY

    def lands_on(self, day: int) -> int:
        return self._working_day(day, self.direction or 1)

    def moved(self, slot: int) -> int:
        wall = instant_to_wall(slot, self.zone)
        return wall_to_instant(self.lands_on(wall // DAY) * DAY + wall % DAY, self.zone)

    def arrivals(self, day: int) -> list[int]:
        """The slots that move onto this working day, but for those that it has already."""
        if not self.direction:
            return []
        if day not in self._arrivals:
            if len(self._arrivals) > 100:
                self._arrivals.clear()
            moved = {self.moved(slot) for slot in self.slots_that_move(day)}
            self._arrivals[day] = sorted(s for s in moved if self.inner.after(s - 1) != s)
        return self._arrivals[day]

    def slots_that_move(self, to_day: int) -> Iterator[int]:
        for day in self._days_off(to_day):
            start, end = self._bounds(day)
            if 0 < self.inner.count(start, end) <= MOST_ROLLED:
                yield from takewhile(end.__ge__, Timetable(self.inner).slots_after(start))

    def _days_off(self, to_day: int) -> Iterator[int]:
        """Those whose slots move onto this day."""
        day = to_day - self.direction
        while self.direction and day > 0 and why_day_off(self.calendar, day):
            yield day
            day -= self.direction

    def _working_day(self, day: int, direction: int) -> int:
        while why_day_off(self.calendar, day):
            day += direction
        return day

    def _bounds(self, day: int) -> tuple[int, int]:
        """The instant before the day, and its last."""
        start, end = (wall_to_instant(each * DAY, self.zone) - 1 for each in (day, day + 1))
        return start, end
