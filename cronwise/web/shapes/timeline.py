"""Laying out past and expected runs, and bookings, along a day or a week."""

from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

from cronwise.core.model.run import FAILURES, UNFINISHED, Status
from cronwise.core.time.display import short_time
from cronwise.core.time.durations import HOUR, MINUTE
from cronwise.core.time.instants import in_zone
from cronwise.core.time.zones import instant_to_wall, load_zone
from cronwise.operations.insight.timelines import Happenings
from cronwise.operations.planning.agenda import MOST_A_DAY

EXPECTED, FREQUENT, CLASH, BOOKED = "expected", "frequent", "clash", "booked"
# What matters most comes last. It is drawn on top, and gives a day's caption its colour.
_URGENCY = {kind: rank for rank, kind in enumerate([*UNFINISHED, CLASH, *FAILURES], 1)}
_LEAST_WIDTH = 0.4  # In percent.
_QUARTER = 15 * MINUTE  # Every zone's offset is a multiple of this.


class Mark(NamedTuple):
    start: int
    end: int
    kind: str  # A status, or one of the four above.
    runs: int = 1
    run_id: int | None = None  # The newest.

    @property
    def words(self) -> str:
        word = {FREQUENT: EXPECTED, CLASH: "expected to clash"}.get(self.kind, self.kind)
        return (f"{self.runs:,} " if self.runs > 1 else "") + word.replace("_", " ")

    def joined(self, later: "Mark") -> "Mark":
        return later._replace(
            start=self.start, end=max(self.end, later.end), runs=self.runs + later.runs
        )


class Caption(NamedTuple):
    text: str
    kind: str = ""
    is_alarming: bool = False


class Timeline:
    """`midnights` are the edges of its days, and `step` is the time that it can tell apart."""

    def __init__(
        self, found: Happenings, midnights: list[int], step: int, now: int, zone: str
    ) -> None:
        self.days, self._step, self._now, self._zone = list(pairwise(midnights)), step, now, zone
        self.start, self.end = midnights[0], midnights[-1]
        self.now = self.place(now) if self.start <= now < self.end else None
        self.marks = defaultdict[int, list[Mark]](list)  # By job id, oldest first.
        self.bookings = defaultdict[str, list[Mark]](list)  # By resource.
        self._newest: dict[tuple[int, str], int] = {}
        for job_id, status, start, end, slots, run_id in found.past:
            self._add(job_id, Mark(start, max(start, end), status, slots, run_id))
        for item in found.expected:
            kind = FREQUENT if item.count > 1 else CLASH if item.clashes else EXPECTED
            if item.job:
                self.marks[item.job.id].append(Mark(item.start, item.end, kind, item.count))
        for booking in found.bookings:
            self.bookings[booking.resource].append(Mark(booking.start, booking.end, BOOKED))

    def _add(self, job_id: int, mark: Mark) -> None:
        """Runs that come too fast to tell apart become one band for each day."""
        marks, key = self.marks[job_id], (job_id, mark.kind)
        if (index := self._newest.get(key)) is not None:
            last = marks[index]
            is_dense = last.runs > 1 and mark.start - last.end < self._step
            if is_dense and not any(last.start < edge <= mark.start for edge, _ in self.days):
                marks[index] = last.joined(mark)
                return
        self._newest[key] = len(marks)
        marks.append(mark)

    def place(self, instant: int) -> float:
        """In percent of the width."""
        return round(100 * min(1, max(0, (instant - self.start) / (self.end - self.start))), 2)

    def bars(self, marks: list[Mark]) -> list[tuple[Mark, float, float]]:
        """Each with its place and width, in the order of drawing."""
        bars = []
        for mark in sorted(marks, key=_urgency):
            x = min(self.place(mark.start), 100 - _LEAST_WIDTH)
            bars.append((mark, x, round(max(_LEAST_WIDTH, self.place(mark.end) - x), 2)))
        return bars

    def day_edges(self) -> list[float]:
        return [self.place(start) for start, _ in self.days]

    def hours(self) -> list[tuple[float, int]]:
        """The place and number of each full hour. A change of the clocks skips or repeats one."""
        walls = {
            at: instant_to_wall(at, self._zone) for at in range(self.start, self.end, _QUARTER)
        }
        return [
            (self.place(at), wall // HOUR % 24) for at, wall in walls.items() if not wall % HOUR
        ]

    def captions(self, marks: list[Mark]) -> list[Caption]:
        """For each day, the time of its one run, or how many there are."""
        return [self._caption(marks, *day) for day in self.days]

    def _caption(self, marks: list[Mark], start: int, end: int) -> Caption:
        own = [mark for mark in marks if start <= mark.start < end]
        ranges = [mark for mark in marks if self._is_shared_with_other_days(mark, start, end)]
        if not own and not ranges:
            return Caption("")
        kind = max(own + ranges, key=_urgency).kind
        if ranges:
            text = "many" if ranges[0].kind == FREQUENT else ranges[0].kind.replace("_", " ")
        elif (runs := sum(mark.runs for mark in own)) > 1:
            text = f"{runs:,}×"  # noqa: RUF001
        else:
            text = self._time_of_day(own[0].start)
        return Caption(text, kind, kind in (CLASH, *FAILURES))

    def _is_shared_with_other_days(self, mark: Mark, start: int, end: int) -> bool:
        """Such a range of slots does not say how many of them fall on this day."""
        did_not_run = mark.kind in (Status.MISSED, Status.SKIPPED)
        last = mark.end if did_not_run else mark.end - self._step  # A run may end a little later.
        is_on_day = mark.start < end and last >= start
        return mark.runs > 1 and is_on_day and (mark.start < start or last >= end)

    def entries(self, marks: list[Mark]) -> list[Mark]:
        """The marks to list. If there are too many of one kind, they are combined."""
        by_kind = defaultdict[str, list[Mark]](list)
        for mark in marks:
            by_kind[mark.kind].append(mark)
        for same in by_kind.values():
            if len(same) > MOST_A_DAY + 1:
                end, runs = max(mark.end for mark in same), sum(mark.runs for mark in same)
                same[:] = [same[-1]._replace(start=same[0].start, end=end, runs=runs)]
        return sorted((mark for same in by_kind.values() for mark in same), key=lambda m: m.start)

    def time(self, instant: int) -> str:
        """With the day, unless that is the one shown, and the zone if the hour is repeated."""
        is_today = len(self.days) == 1 and self.start <= instant < self.end
        text = (
            self._time_of_day(instant)
            if is_today
            else short_time(instant, self._zone, self._now, seconds=False)
        )
        local = in_zone(instant, load_zone(self._zone))
        is_repeated = local.replace(fold=0).utcoffset() != local.replace(fold=1).utcoffset()
        return f"{text} {local.tzname()}" if is_repeated else text

    def span(self, start: int, end: int) -> str:
        first = self.time(start)
        return first if end - start <= MINUTE else f"{first} to {self.time(end)}"

    def _time_of_day(self, instant: int) -> str:
        return in_zone(instant, load_zone(self._zone)).time().isoformat("minutes")


def _urgency(mark: Mark) -> int:
    return _URGENCY.get(mark.kind, 0)
