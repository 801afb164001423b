"""The instants at which a cron pattern fires in a zone, on clock-change nights too.

Between two changes of the clocks, wall time and UTC differ by a constant, so each span is
plain arithmetic. At a change, cron treats two kinds of job differently. A *wildcard* job
follows the clock: it misses a gap and runs in both passes of a repeated hour. A *fixed* job
runs in the first pass only, and once at the end of a gap.
"""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

from cronwise.core.cron_days import matching_days
from cronwise.core.cron_syntax import CronPattern
from cronwise.core.durations import DAY, HOUR, MINUTE, SECOND
from cronwise.core.instants import LAST_YEAR, from_wall
from cronwise.core.zones import Span, spans_from

# The rarest date, 29 February on a given weekday, comes back within 40 years.
_SEARCH_YEARS = 41
_LONGEST_GAP_MADE_UP = 3 * HOUR
_EPOCH_DAY = date(1970, 1, 1).toordinal()


@dataclass(frozen=True, slots=True)
class Cron:
    pattern: CronPattern
    zone: str

    def after(self, instant: int) -> int | None:
        last_year = self._last_year_to_search(instant)
        for span in spans_from(instant + 1, self.zone):
            if self._makes_up_gap(span):
                return span.start
            wall = self._first_wall(span.start + span.offset, last_year)
            if wall is None:
                # Clocks that go back within the day could still bring a match round again.
                if span.end > instant + DAY:
                    break
            elif wall - span.offset < span.end and self._fires_in(span):
                return wall - span.offset
        return None

    def count(self, after: int, up_to: int) -> int:
        total = 0
        for span in spans_from(after + 1, self.zone):
            if span.start > up_to:
                break
            start, end = span.start + span.offset, min(span.end, up_to + 1) + span.offset
            if self._makes_up_gap(span):
                total += 1
                start += 1  # A match at the very end of the gap is the same run.
            if self._fires_in(span):
                total += self._count_walls(start, end)
        return total

    def _last_year_to_search(self, instant: int) -> int:
        years = self.pattern.years
        return years[-1] if years else min(from_wall(instant).year + _SEARCH_YEARS, LAST_YEAR)

    def _fires_in(self, span: Span) -> bool:
        return self.pattern.wildcard or not span.repeated

    def _makes_up_gap(self, span: Span) -> bool:
        if self.pattern.wildcard or not 0 < span.skipped < _LONGEST_GAP_MADE_UP:
            return False
        gap_end = span.start + span.offset
        return self._count_walls(gap_end - span.skipped, gap_end) > 0

    # Jobs that are due together mostly ask the same.
    @lru_cache(maxsize=64)  # noqa: B019
    def _first_wall(self, start: int, last_year: int) -> int | None:
        for midnight in self._days(start, last_year):
            passed = self._times_before(start - midnight)
            if passed < self._times_before(DAY):
                return midnight + self._time_of_day(passed)
        return None

    def _count_walls(self, start: int, end: int) -> int:
        total = 0
        for midnight in self._days(start, from_wall(end).year):
            if midnight >= end:
                break
            total += self._times_before(end - midnight) - self._times_before(start - midnight)
        return total

    def _days(self, start: int, last_year: int) -> Iterator[int]:
        """The midnight of each matching day, from the day that holds `start`."""
        pattern, first = self.pattern, from_wall(start)
        for year in range(first.year, last_year + 1):
            if pattern.years and year not in pattern.years:
                continue
            for month in pattern.months:
                if (year, month) < (first.year, first.month):
                    continue
                days = matching_days(pattern.days, year, month)
                if (year, month) == (first.year, first.month):
                    days = days[bisect_left(days, first.day) :]
                day_zero = date(year, month, 1).toordinal() - 1 - _EPOCH_DAY
                for day in days:
                    yield (day_zero + day) * DAY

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
