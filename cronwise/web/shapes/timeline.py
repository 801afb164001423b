"""Laying out a week's past and expected runs on a timeline."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from cronwise.core.model.limits import Booking
from cronwise.core.model.run import FAILURES, Run
from cronwise.core.text import counted
from cronwise.core.time.display import short_time
from cronwise.core.time.durations import rough_duration
from cronwise.operations.planning.clashes import Item

_COLUMNS = 250  # The number of columns. Runs that start in the same column share one mark.


class Mark(NamedTuple):
    x: float  # In percent.
    width: float
    kind: str  # A status, `expected`, `frequent`, `clash` or `booked`.
    title: str
    run_id: int | None = None


class Timeline:
    def __init__(self, start: int, end: int, now: int, zone: str) -> None:
        self._start, self._end, self._now, self._zone = start, end, now, zone
        self.marks: dict[int, dict[int, Mark]] = defaultdict(dict)  # By job id, then by place.
        self.bookings: dict[str, dict[int, Mark]] = defaultdict(dict)  # By resource.
        self.now = self.place(now) if start <= now < end else None

    def place(self, instant: int) -> float:
        return round(100 * min(1, max(0, (instant - self._start) / (self._end - self._start))), 2)

    def add_runs(self, runs: Iterable[Run]) -> None:
        # Failures are drawn on top.
        for run in sorted(runs, key=lambda run: run.status in FAILURES):
            start = run.slot if run.started_at is None else run.started_at
            end = run.last_slot if run.started_at is None else run.finished_at or self._now
            if end >= self._start and start < self._end:
                words = run.status.replace("_", " ")
                words += f", {counted(run.slots, 'slot')}" if run.slots > 1 else ""
                self._add(self.marks[run.job_id], start, end, run.status, words, run.id)

    def add_expected(self, items: list[Item]) -> None:
        for item in sorted(items, key=lambda item: bool(item.clashes)):
            what, length = item.what, rough_duration(item.end - item.start)
            if isinstance(what, Booking):
                row, kind, words = self.bookings[what.resource], "booked", f"booked for {length}"
            elif item.count > 1:
                row, kind, words = self.marks[what.job.id], "frequent", counted(item.count, "run")
            else:
                row, kind = self.marks[what.job.id], "clash" if item.clashes else "expected"
                words = f"expected to take {length}" if what.length else "expected"
                words += f", clashes on {', '.join(item.clashes)}" if item.clashes else ""
            self._add(row, item.start, item.end, kind, words)

    def _add(
        self,
        row: dict[int, Mark],
        start: int,
        end: int,
        kind: str,
        words: str,
        run_id: int | None = None,
    ) -> None:
        x, least = self.place(start), 100 / _COLUMNS
        title = f"{short_time(start, self._zone, self._now, seconds=False)}: {words}"
        mark = Mark(x, round(max(least, self.place(end) - x), 2), kind, title, run_id)
        # An expected run must not replace the mark of a past run in the same column.
        row[int(x / least) + (0 if run_id else _COLUMNS + 1)] = mark
