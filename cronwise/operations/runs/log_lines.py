"""A run's output as lines, each with the time at which it was printed."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from cronwise.core.model.run import Run
from cronwise.core.options.period import ALL_TIME, Period
from cronwise.core.time.durations import SECOND
from cronwise.engine.workspace import Workspace
from cronwise.operations.runs.line_search import LineSearch
from cronwise.runner.log_times import Mark
from cronwise.runner.logs import Chunk

LONGEST_LINE = 2**20  # A longer one is taken in parts, so that memory stays bounded.


class Wanted(NamedTuple):
    """Which lines are wanted, and whether with their times."""

    period: Period = ALL_TIME
    search: LineSearch | None = None
    times: bool = False


class Lines(NamedTuple):
    """Lines of one run that were printed in the same second."""

    run: Run
    at: int | None  # None if it is not known, or was not asked for.
    text: bytes  # Each line ends with a newline.


class LineReader:
    """Reads from where it last stopped. A line has the time of its first byte."""

    def __init__(self, space: Workspace, run: Run, wanted: Wanted) -> None:
        self._search, self._period = wanted.search, wanted.period
        is_within = self._period == ALL_TIME or all(
            at is not None and self._period.holds(at) for at in (run.started_at, run.finished_at)
        )
        if is_within:
            self._period = ALL_TIME
        is_timed = wanted.times or not is_within
        self._log = space.deployment.log_reader(run, is_timed)
        has_times = is_timed and run.id > space.store.history.last_without_line_times()
        self._unmarked_at = run.started_at if has_times else None
        self._partial = b""  # A line whose end has yet to come.
        self._partial_at: int | None = None

    def read(self, run: Run, is_last: bool) -> Iterator[Lines]:
        for chunk in self._log.read_chunks(run.output_size):
            yield from self._take(run, chunk)
            if len(self._partial) >= LONGEST_LINE:
                yield from self._end_line(run)
        if is_last and self._partial:
            yield from self._end_line(run)

    def _take(self, run: Run, chunk: Chunk) -> Iterator[Lines]:
        data, start = chunk.data, 0
        marks = [Mark(mark.offset - chunk.offset, mark.at) for mark in chunk.marks]
        if chunk.is_gap:  # It ends the line before it, and has that line's time.
            yield from self._end_line(run) if self._partial else ()
            yield from self._select(run, self._partial_at, data.lstrip(b"\n"))
            return
        if self._partial:
            start = data.find(b"\n") + 1
            self._partial += data[: start - 1] if start else data
            if not start:
                return
            yield from self._end_line(run)
        end, passed = data.rfind(b"\n") + 1, 0
        while start < len(data):
            passed = bisect_right(marks, start, passed, key=lambda mark: mark.offset)
            self._partial_at = marks[passed - 1].at if passed else self._unmarked_at
            if start >= end:
                self._partial = data[start:]
                return
            next_mark = min(marks[passed].offset, end) if passed < len(marks) else end
            stop = data.index(b"\n", max(start, next_mark - 1)) + 1
            yield from self._select(run, self._partial_at, data[start:stop])
            start = stop

    def _end_line(self, run: Run) -> Iterator[Lines]:
        line, self._partial = self._partial + b"\n", b""
        return self._select(run, self._partial_at, line)

    def _select(self, run: Run, at: int | None, text: bytes) -> Iterator[Lines]:
        first, last = self._period
        if at is not None and not first - first % SECOND <= at <= last:
            return
        if found := self._search.matching(text) if self._search else text:
            yield Lines(run, at, found)


def read_lines(space: Workspace, run: Run, wanted: Wanted) -> Iterator[Lines]:
    return LineReader(space, run, wanted).read(run, is_last=True)
