"""Converting wall times to instants in a zone, including on the nights when the clocks change.

Between two clock changes, wall time and UTC differ by a constant, so each span needs only
arithmetic. At a change, cron treats two kinds of job differently. A *wildcard* job follows the
clock: it does not run in a gap, and runs twice in a repeated hour. A *fixed* job runs only the
first time in a repeated hour, and once at the end of a gap.
"""

from collections.abc import Iterator
from typing import Protocol

from cronwise.core.time.durations import DAY, HOUR
from cronwise.core.time.zones import Span, spans_from, zone_cache
from cronwise.core.value import Value

_LONGEST_GAP_MADE_UP = 3 * HOUR


class Walls(Protocol):
    """The wall times that a cron pattern or a recurrence rule matches."""

    @property
    def wildcard(self) -> bool: ...

    def first(self, start: int) -> int | None:
        """The first match at or after `start`."""

    def count(self, start: int, end: int) -> int:
        """The number of matches from `start` up to, but not including, `end`."""

    def between(self, start: int, end: int) -> Iterator[int]:
        """Those matches in order."""


class WallSchedule(Value):
    def __init__(self, walls: Walls, zone: str) -> None:
        self.walls, self.zone = walls, zone

    @zone_cache(64)  # Jobs that are due at the same time mostly ask the same.
    def after(self, instant: int) -> int | None:
        asked, wall = None, None
        for span in spans_from(instant + 1, self.zone):
            if self._makes_up_gap(span):
                return span.start
            start = span.start + span.offset
            if asked is None or wall is None or not asked <= start <= wall:
                asked, wall = start, self.walls.first(start)
            if wall is None:
                # If the clocks go back within a day, an earlier match could occur again.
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
                total += self.walls.count(start, end)
        return total

    def between(self, after: int, up_to: int) -> Iterator[int]:
        for span in spans_from(after + 1, self.zone):
            if span.start > up_to:
                break
            offset = span.offset
            start, end = span.start + offset, min(span.end, up_to + 1) + offset
            if self._makes_up_gap(span):
                yield span.start
                start += 1
            if self._fires_in(span):
                yield from (wall - offset for wall in self.walls.between(start, end))

    def _fires_in(self, span: Span) -> bool:
        return not span.repeated or self.walls.wildcard

    def _makes_up_gap(self, span: Span) -> bool:
        if not 0 < span.skipped < _LONGEST_GAP_MADE_UP or self.walls.wildcard:
            return False
        gap_end = span.start + span.offset
        return self.walls.count(gap_end - span.skipped, gap_end) > 0
