"""The wall times of a recurrence rule, computed for one year at a time.

Intervals are calculated from the start and not replayed, so an old rule is no slower than a new
one. A search ends after SEARCH_YEARS with no match.
"""

from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from cronwise.core.schedule.rrule.days import day_filter, days_of_year
from cronwise.core.schedule.rrule.parser import WITHIN_A_DAY, Rule
from cronwise.core.time.durations import DAY, HOUR, MINUTE, SECOND
from cronwise.core.time.instants import END_OF_TIME, EPOCH_DAY, LAST_YEAR, from_wall
from cronwise.core.value import Value

SEARCH_YEARS = 200

_COUNTED_AT_ONCE = SEARCH_YEARS * 365 * DAY
_ALWAYS_COUNTED = 5000


class Times(NamedTuple):
    """The times of one day, which are each offset in `within` added to each of `starts`."""

    starts: Sequence[int]
    within: Sequence[int] = (0,)

    def before(self, time: int) -> int:
        whole = max(0, bisect_left(self.starts, time) - 1)
        return whole * len(self.within) + bisect_left(self.within, time - self.starts[whole])

    def at(self, index: int) -> int:
        start, within = divmod(index, len(self.within))
        return self.starts[start] + self.within[within]

    @property
    def size(self) -> int:
        return len(self.starts) * len(self.within)


Day = tuple[int, Times]  # A day's midnight, and its times.


class RuleWalls(Value):
    def __init__(self, rule: Rule, start: int) -> None:
        self.rule = rule
        self.start = start  # DTSTART, as a wall time. It is an occurrence only if it matches.

    @property
    def wildcard(self) -> bool:
        return self.rule.freq in WITHIN_A_DAY

    def first(self, start: int) -> int | None:
        start = max(start, self.start)
        for midnight, times in _days_from(self, start, self._last_near(start)):
            if (passed := times.before(start - midnight)) < times.size:
                wall = midnight + times.at(passed)
                return wall if wall <= self._last_near(wall) else None
        return None

    def count(self, start: int, end: int) -> int:
        start, end = max(start, self.start), min(end, self._last_near(end) + 1)
        days = _days_from(self, start, end - 1) if start < end else ()
        return sum(times.before(end - day) - times.before(start - day) for day, times in days)

    def between(self, start: int, end: int) -> Iterator[int]:
        start, end = max(start, self.start), min(end, self._last_near(end) + 1)
        for day, times in _days_from(self, start, end - 1) if start < end else ():
            if start <= day <= end - DAY:
                for each in times.starts:
                    for within in times.within:
                        yield day + each + within
            else:
                for index in range(times.before(start - day), times.before(end - day)):
                    yield day + times.at(index)

    def last(self) -> int:
        """An upper bound on the occurrences. The timetable enforces an UNTIL that is in UTC."""
        is_small = (self.rule.most or 0) <= _ALWAYS_COUNTED
        return self._last_near(END_OF_TIME if is_small else self.start)

    def _last_near(self, wall: int) -> int:
        """An upper bound that is exact if the rule ends before `wall`.

        A large COUNT is thus never counted out much further than anyone asks.
        """
        if self.rule.most:
            return _end_by_count(self, max(0, wall - self.start) // _COUNTED_AT_ONCE + 1)
        if self.rule.until is None:
            return END_OF_TIME - 1
        return min(END_OF_TIME - 1, self.rule.until + DAY * self.rule.until_is_utc)


@lru_cache(maxsize=4096)
def _end_by_count(walls: RuleWalls, stretches: int) -> int:
    left, horizon = walls.rule.most or 0, walls.start + stretches * _COUNTED_AT_ONCE
    for midnight, times in _days_from(walls, walls.start, min(horizon, END_OF_TIME - 1)):
        passed = times.before(walls.start - midnight)
        if passed + left <= times.size:
            return midnight + times.at(passed + left - 1)
        left -= times.size - passed
    return END_OF_TIME - 1


def _days_from(walls: RuleWalls, start: int, last: int) -> Iterator[Day]:
    """The days that have an occurrence, from the day of `start` to the day of `last`."""
    year, empty = from_wall(min(start, END_OF_TIME)).year, 0
    while year <= min(LAST_YEAR, from_wall(last).year) and empty < SEARCH_YEARS:
        days = _year(walls, year)
        for index in range(bisect_left(days, start - start % DAY, key=itemgetter(0)), len(days)):
            if days[index][0] > last:
                return
            yield days[index]
        year, empty = year + 1, 0 if days else empty + 1


@lru_cache(maxsize=256)  # Up to 40 kB each.
def _year(walls: RuleWalls, year: int) -> list[Day]:
    rule, first = walls.rule, from_wall(walls.start).date()
    wanted, new_year = day_filter(rule, first), date(year, 1, 1).toordinal()
    days = [new_year + day for day in days_of_year(wanted, year)]
    if rule.freq in WITHIN_A_DAY:
        return list(_within_days(walls, days))
    times = Times(_times_within(walls, DAY))
    if rule.interval == 1 and not rule.bysetpos:  # The periods then make no difference.
        return [((day - EPOCH_DAY) * DAY, times) for day in days]
    if rule.bysetpos and rule.freq == "WEEKLY":  # A week can lie in two years.
        years = [(date(each, 1, 1).toordinal(), each) for each in (year - 1, year, year + 1)]
        days = [start + day for start, each in years for day in days_of_year(wanted, each)]
    origin, found = _period(rule, first.toordinal()), []
    for period, group in groupby(days, lambda day: _period(rule, day)):
        if (period - origin) % rule.interval == 0:
            found += _pick(rule.bysetpos, list(group), times)
    end = date(year + 1, 1, 1).toordinal()
    return [((day - EPOCH_DAY) * DAY, times) for day, times in found if new_year <= day < end]


def _period(rule: Rule, day: int) -> int:
    if rule.freq == "DAILY":
        return day
    if rule.freq == "WEEKLY":
        return (day - 1 - rule.wkst) // 7
    when = date.fromordinal(day)
    return when.year * 12 + when.month if rule.freq == "MONTHLY" else when.year


def _pick(positions: Sequence[int], days: list[int], times: Times) -> list[tuple[int, Times]]:
    """Apply BYSETPOS to the times of one period's days."""
    if not positions:
        return [(day, times) for day in days]
    picked = defaultdict(list)
    for index in _indices(positions, len(days) * times.size):
        picked[days[index // times.size]].append(times.at(index % times.size))
    return [(day, Times(chosen)) for day, chosen in picked.items()]


def _indices(positions: Sequence[int], size: int) -> list[int]:
    return sorted(
        {each - 1 if each > 0 else size + each for each in positions if abs(each) <= size}
    )


def _times_within(walls: RuleWalls, period: int) -> Sequence[int]:
    """The offsets within one period, from the BY parts whose unit is smaller than the period."""
    rule = walls.rule
    parts = ((HOUR, 24, rule.byhour), (MINUTE, 60, rule.byminute), (SECOND, 60, rule.bysecond))
    return _combine(
        tuple(
            (unit, by or (walls.start // unit % size,)) for unit, size, by in parts if unit < period
        )
    )


@lru_cache(maxsize=64)
def _combine(parts: tuple[tuple[int, Sequence[int]], ...]) -> Sequence[int]:
    times = [0]
    for unit, values in parts:
        times = [time + unit * value for time in times for value in values]
    return array("i", times)


def _within_days(walls: RuleWalls, days: list[int]) -> Iterator[Day]:
    rule, unit = walls.rule, WITHIN_A_DAY[walls.rule.freq]
    within, step = _times_within(walls, unit), unit * rule.interval
    if rule.bysetpos:
        within = [within[index] for index in _indices(rule.bysetpos, len(within))]
    parts = ((HOUR, 24, rule.byhour), (MINUTE, 60, rule.byminute), (SECOND, 60, rule.bysecond))
    limits = tuple((each, by or range(size)) for each, size, by in parts if each >= unit)
    by_phase = _by_phase(limits, step) if any(by for each, _, by in parts if each >= unit) else None
    for day in days if within else []:
        midnight = (day - EPOCH_DAY) * DAY
        phase = (walls.start - walls.start % unit - midnight) % step
        if starts := range(phase, DAY, step) if by_phase is None else by_phase.get(phase):
            yield midnight, Times(starts, within)


@lru_cache(maxsize=16)
def _by_phase(limits: tuple[tuple[int, Sequence[int]], ...], step: int) -> dict[int, list[int]]:
    """The periods of a day that the BY parts allow, grouped by their offset from the interval."""
    by_phase = defaultdict(list)
    for start in _combine(limits):
        by_phase[start % step].append(start)
    return by_phase
