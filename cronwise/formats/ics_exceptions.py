"""The exceptions of a series: EXDATE, RDATE, and the events that change one occurrence.

RFC 5545 wants them written like the series' DTSTART. Many programs write another type or zone, so
each is matched to the occurrence that it means.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from cronwise.core.errors import BadInput
from cronwise.core.jobs.spec import JobSpec
from cronwise.core.jobs.timetables import rule_walls, skipped_window, timetable_of
from cronwise.core.options.calendar_kinds import MOST_EXCEPTIONS
from cronwise.core.time.durations import DAY, HOUR
from cronwise.core.time.instants import format_instant, from_wall
from cronwise.core.time.windows import merged, window_at
from cronwise.formats.ics_content import Property, read_duration
from cronwise.formats.ics_moments import UTC_ZONE, Event, Moment
from cronwise.formats.ics_past import is_over, latest
from cronwise.formats.ics_zones import EARLIEST, LATEST

EARLIEST_MIDNIGHT = 10 * HOUR  # In UTC, when the next day begins in the zone furthest ahead.


class Exceptions:
    """Collects the exceptions of one series. One that cannot be read is ignored if it is past."""

    def __init__(
        self, master: Event, start: Moment, spec: JobSpec, also: list[int], now: int
    ) -> None:
        self._master, self._start, self._spec, self._now = master, start, spec, now
        self._zone, self._series = start.zone, timetable_of(spec, spec.tz, anchor=0, seed=0)
        self._also, self._skip, self._moves = set(also), set[str](), dict[int, int]()
        self.lengths: dict[int, int] = {}
        self.warnings: list[str] = []

    def read(self, changes: list[Event], ends_matter: bool) -> None:
        for written in self._master.component.listed("RDATE"):
            with _ignored_if(latest(written) < self._now):
                self._add(written)
        for written in self._master.component.listed("EXDATE"):
            with _ignored_if(latest(written) < self._now):
                self._exclude(written)
        newest: dict[int, tuple[Event, bool]] = {}
        for change in sorted(changes, key=lambda each: each.version):
            with _ignored_if(self._is_past(change, ends_matter)):
                written = change.component.required("RECURRENCE-ID")
                if "RANGE" in written.parameters:
                    raise BadInput(
                        "it is changed from one occurrence onwards, which is not supported."
                    )
                moment = change.moment(written, self._zone)
                origin = self._occurrence(moment, written)
                newest[moment.instant if origin is None else origin] = change, origin is not None
        deleted = merged([skipped_window(each, self._spec.tz) for each in self._skip])
        for origin, (change, is_occurrence) in newest.items():
            if not window_at(deleted, origin):
                with _ignored_if(self._is_past(change, ends_matter)):
                    self._change(change, origin, is_occurrence)

    def schedule(self, first: int, last: int) -> JobSpec:
        """The series with its exceptions, and right in its own zone from `first` to `last`."""
        skipped = merged([skipped_window(each, self._spec.tz) for each in self._skip])
        corrected = (pair for pair in self._corrections(first, last) if pair[0] not in self._also)
        moves = {at: to for at, to in corrected if not window_at(skipped, at)} | self._moves
        # A move to the same time matters only if it lifts an occurrence out of a skipped day.
        pairs = [(at, to) for at, to in moves.items() if at != to or window_at(skipped, at)]
        return self._spec.but(
            skip=sorted(self._skip),
            also=sorted(map(format_instant, self._also)),
            move=sorted("=".join(map(format_instant, pair)) for pair in pairs),
        )

    def _is_past(self, change: Event, ends_matter: bool) -> bool:
        return is_over([change.component], self._now, ends_matter) and all(
            latest(each) < self._now and "RANGE" not in each.parameters
            for each in change.component.all("RECURRENCE-ID")
        )

    def _add(self, written: Property) -> None:
        begin, _, end = written.value.partition("/")
        moment = self._master.moment(written._replace(value=begin), self._zone)
        if end:
            until = written._replace(value=end)
            self.lengths[moment.instant] = (
                read_duration(until)
                if "P" in end.upper()
                else self._master.moment(until, self._zone).instant - moment.instant
            ) or self._master.length(self._start)
        elif moment.is_day:
            moment = moment._replace(wall=moment.wall + self._start.wall % DAY)
        elif self._start.is_day:
            moment = self._start._replace(wall=self._days_meant(moment)[0])
        self._also.add(moment.instant)

    def _exclude(self, written: Property) -> None:
        moment = self._master.moment(written, self._zone)
        if moment.is_day:
            self._skip.add(from_wall(min(max(moment.wall, EARLIEST), LATEST)).date().isoformat())
        elif (origin := self._occurrence(moment, written)) is not None:
            self._skip.add(format_instant(origin))
        elif not self._start.is_day and not self._series.has(moment.instant):
            self._skip.add(format_instant(moment.instant))

    def _change(self, change: Event, origin: int, is_occurrence: bool) -> None:
        if change.is_cancelled:
            self._skip |= {format_instant(origin)} if is_occurrence else set()
            return
        # A copy of the whole series from before its rule was changed.
        is_outdated = change.component.all("RRULE") and change.sequence < self._master.sequence
        if not change.component.all("DTSTART") or (is_outdated and not is_occurrence):
            return
        target = change.time("DTSTART", self._zone)
        self.lengths[target.instant] = change.length(target)
        if is_occurrence:
            self._moves[origin] = target.instant
        else:
            self._also.add(target.instant)
            self._moves.setdefault(target.instant, target.instant)

    def _occurrence(self, moment: Moment, written: Property) -> int | None:
        """The slot that an EXDATE or a RECURRENCE-ID names."""
        if moment.is_day:
            found = self._on_day(moment.wall)
            if len(found) > 1 and (usual := self._at(moment.wall + self._start.wall % DAY)):
                return usual
        elif self._start.is_day:
            found = [slot for day in self._days_meant(moment) for slot in self._on_day(day)]
        else:
            return self._exactly(moment) or self._loosely(moment, written)
        if len(found) > 1:
            raise BadInput(f"its {written.name} {written.value} could mean two occurrences.")
        return found[0] if found else None

    def _days_meant(self, moment: Moment) -> list[int]:
        """The days that a time can stand for in an all-day series, the likeliest first."""
        time = moment.wall % DAY
        if moment.zone != UTC_ZONE or moment.is_floating or time < EARLIEST_MIDNIGHT:
            return [moment.midnight]
        if (day := self._master.day_begun_at(moment.wall)) is not None:
            return [day]
        is_midnight_somewhere = time % (HOUR // 4) == 0
        return [moment.midnight, moment.midnight + DAY][: 1 + is_midnight_somewhere]

    def _exactly(self, moment: Moment) -> int | None:
        if moment.zone == self._zone:
            return self._at(moment.wall)
        zone, instant = self._zone, moment.instant
        wall = zone.wall(instant)
        is_regular = zone.slot(wall) == zone.instant(wall)
        if instant in self._also or (is_regular and self._series.has(instant)):
            return instant
        # RFC 5545 reads a time that the clocks skip with the offset from before the change.
        earlier = zone.wall(instant - 3 * HOUR) + 3 * HOUR
        is_skipped = zone.wall(zone.instant(earlier)) != earlier
        return self._at(wall) or (self._at(earlier) if is_skipped else None)

    def _loosely(self, moment: Moment, written: Property) -> int | None:
        """For the right time with the wrong zone, and for a day that is written as its midnight."""
        found, that_day = self._at(moment.wall), self._on_day(moment.midnight)
        if found is None and moment.is_floating:
            found = self._exactly(moment._replace(zone=UTC_ZONE))
        if found is None and moment.wall == moment.midnight and len(that_day) == 1:
            found = that_day[0]
        if (found or that_day) and latest(written) >= self._now:
            outcome = f"is taken to mean {format_instant(found)}" if found else "replaces none"
            self.warnings.append(
                f"its {written.name} {written.value} is not the time of an occurrence, "
                f"and {outcome}."
            )
        return found

    def _at(self, wall: int) -> int | None:
        instant, slot = self._zone.instant(wall), self._zone.slot(wall)
        if instant in self._also or instant == self._spec.at:
            return instant
        return slot if self._spec.rrule and self._series.has(slot) else None

    def _on_day(self, midnight: int) -> list[int]:
        """The day's occurrences, though of the rule's only the first two."""
        start, end = self._zone.slot(midnight), self._zone.slot(midnight + DAY)
        added = (at for at in self._also if start <= at < end)
        return sorted({*self._series.oldest(2, start - 1, end - 1), *added})

    def _corrections(self, first: int, last: int) -> Iterator[tuple[int, int]]:
        """The slots that the job's zone puts at another instant than the calendar's zone does."""
        if not self._spec.rrule:
            return
        walls, count = rule_walls(self._spec, self._spec.tz, 0), 0
        for start, end, _ in self._zone.differences(first, min(last, walls.last() + DAY)):
            wall = walls.first(start - DAY)
            while wall is not None and wall < end + DAY:
                if (count := count + 1) > MOST_EXCEPTIONS:
                    raise BadInput(
                        f"more than {MOST_EXCEPTIONS:,} of its times fall where its time zone "
                        "follows no yearly rule."
                    )
                yield self._zone.slot(wall), self._zone.instant(wall)
                wall = walls.first(wall + 1)


@contextmanager
def _ignored_if(is_past: bool) -> Iterator[None]:
    try:
        yield
    except BadInput:
        if not is_past:
            raise
