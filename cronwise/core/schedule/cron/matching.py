"""The wall times that a cron pattern matches."""

from bisect import bisect_left
from collections.abc import Iterator
from datetime import date
from functools import cache, lru_cache
from itertools import islice

from cronwise.core.schedule.cron.days import matching_days
from cronwise.core.schedule.cron.parser import CronPattern, DayRule
from cronwise.core.time.durations import DAY, HOUR, MINUTE, SECOND
from cronwise.core.time.instants import EPOCH_DAY, LAST_YEAR, from_wall
from cronwise.core.value import Value

# The rarest date, 29 February on a given weekday, comes back within 40 years.
_SEARCH_YEARS = 41

Numbers = tuple[int, ...]


class CronWalls(Value):
    def __init__(self, pattern: CronPattern) -> None:
        self.pattern = pattern

    @property
    def wildcard(self) -> bool:
        return self.pattern.wildcard

    def first(self, start: int) -> int | None:
        pattern, today = self.pattern, start - start % DAY
        for midnight in _first_two_days(pattern.days, pattern.months, pattern.years, today):
            passed = self._times_before(start - midnight)
            if passed < self._times_before(DAY):
                return midnight + self._time_of_day(passed)
        return None

    def count(self, start: int, end: int) -> int:
        total = 0
        for midnight in self._days(start, from_wall(end).year):
            if midnight >= end:
                break
            total += self._times_before(end - midnight) - self._times_before(start - midnight)
        return total

    def between(self, start: int, end: int) -> Iterator[int]:
        size, time_of_day = self._times_before(DAY), cache(self._time_of_day)
        for midnight in self._days(start, from_wall(end).year):
            if midnight >= end:
                break
            first = 0 if start <= midnight else self._times_before(start - midnight)
            last = size if midnight + DAY <= end else self._times_before(end - midnight)
            for index in range(first, last):
                yield midnight + time_of_day(index)

    def _days(self, start: int, last_year: int) -> Iterator[int]:
        pattern = self.pattern
        return _midnights(pattern.days, pattern.months, pattern.years, start, last_year)

    def _times_before(self, time_of_day: int) -> int:
        """How many of a matching day's times come before this one."""
        hours, minutes, seconds = self.pattern.hours, self.pattern.minutes, self.pattern.seconds
        if time_of_day <= 0:
            return 0
        if time_of_day >= DAY:
            return len(hours) * len(minutes) * len(seconds)
        hour, rest = divmod(time_of_day, HOUR)
        minute, rest = divmod(rest, MINUTE)
        passed = bisect_left(hours, hour) * len(minutes) * len(seconds)
        if hour in hours:
            passed += bisect_left(minutes, minute) * len(seconds)
            if minute in minutes:
                passed += bisect_left(seconds, rest / SECOND)
        return passed

    def _time_of_day(self, index: int) -> int:
        hours, minutes, seconds = self.pattern.hours, self.pattern.minutes, self.pattern.seconds
        index, second = divmod(index, len(seconds))
        hour, minute = divmod(index, len(minutes))
        return hours[hour] * HOUR + minutes[minute] * MINUTE + seconds[second] * SECOND


# Most expressions differ only in their time of day.
@lru_cache(maxsize=256)
def _first_two_days(rule: DayRule, months: Numbers, years: Numbers | None, start: int) -> Numbers:
    last_year = years[-1] if years else min(from_wall(start).year + _SEARCH_YEARS, LAST_YEAR)
    return tuple(islice(_midnights(rule, months, years, start, last_year), 2))


def _midnights(
    rule: DayRule, months: Numbers, years: Numbers | None, start: int, last_year: int
) -> Iterator[int]:
    """The midnight of each matching day, from the day that holds `start`."""
    first = from_wall(start)
    for year in range(first.year, last_year + 1):
        if years and year not in years:
            continue
        for month in months:
            if (year, month) < (first.year, first.month):
                continue
            days = matching_days(rule, year, month)
            if (year, month) == (first.year, first.month):
                days = days[bisect_left(days, first.day) :]
            day_zero = date(year, month, 1).toordinal() - 1 - EPOCH_DAY
            for day in days:
                yield (day_zero + day) * DAY
