"""Reading an ICS calendar. Each event, with its changed occurrences, becomes a schedule."""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from typing import Any, NamedTuple

from cronwise.core.errors import BadInput, MissingExtra
from cronwise.core.jobs.spec import JobSpec
from cronwise.core.schedule.rrule.dtstart import starting_at
from cronwise.core.schedule.rrule.expansion import RuleWalls
from cronwise.core.schedule.rrule.parser import parse_rule, tidy_rule
from cronwise.core.text import printable, quoted, to_bytes
from cronwise.core.time.durations import DAY
from cronwise.core.time.instants import END_OF_TIME, MILLISECOND, format_instant, from_wall, to_wall
from cronwise.core.time.zones import is_zone, wall_to_instant
from cronwise.formats.ics_zones import ZoneFinder
from cronwise.formats.parsed import Note

LARGEST_CALENDAR = 5 * 2**20

_TEXTS = ("UID", "SUMMARY", "DESCRIPTION", "LOCATION")
_EARLIEST = 2 * DAY  # The earliest wall time that can be stored in every zone.


class Moment(NamedTuple):
    wall: int
    zone: str
    is_day: bool

    @property
    def instant(self) -> int:
        return wall_to_instant(min(max(self.wall, _EARLIEST), END_OF_TIME - _EARLIEST), self.zone)


class CalendarEvent(NamedTuple):
    line: int | None
    texts: dict[str, str]  # By property, such as SUMMARY.
    schedule: JobSpec
    length: int
    is_all_day: bool  # Then its length is in days of the wall clock.
    lengths: dict[int, int]  # The lengths of the occurrences that have their own.


def library() -> Any:
    try:
        import icalendar
    except ImportError:
        raise MissingExtra("ICS") from None
    return icalendar


def is_calendar(text: str) -> bool:
    return text.lstrip()[:15].upper() == "BEGIN:VCALENDAR"


def read_events(text: str, zone: str, now: int) -> tuple[list[CalendarEvent], list[Note]]:
    """The events, and a note for each one that cannot be read. Times with no zone are in `zone`."""
    if not is_calendar(text) or not text.rstrip().upper().endswith("END:VCALENDAR"):
        raise BadInput("it is not a whole ICS calendar, from BEGIN:VCALENDAR to END:VCALENDAR.")
    parse = library().Calendar.from_ical
    text = re.sub(r"(?<![ \t])[ \t]+(?=\r?\n\S)", "", text)  # Blanks matter only before a fold.
    try:
        with warnings.catch_warnings(action="ignore"):
            calendars = parse(to_bytes(text.strip()), multiple=True)
    except Exception as error:  # The library raises many kinds.
        raise BadInput(f"it is not a valid ICS calendar: {printable(str(error))[:200]}") from error
    lines = (
        n for n, line in enumerate(text.split("\n"), 1) if line.strip().upper() == "BEGIN:VEVENT"
    )
    events, problems = [], []
    for calendar in calendars:
        named = str(calendar.get("X-WR-TIMEZONE", ""))
        reader = _Reader(named if is_zone(named) else zone, now)
        for line, master, changes in _series(calendar.walk("VEVENT"), lines):
            try:
                events += [] if _is_cancelled(master) else [reader.event(line, master, changes)]
            except (BadInput, ValueError, TypeError, AttributeError, OverflowError) as error:
                summary = quoted(master.get("SUMMARY", ""))
                problems.append(Note(line, f"event {summary}: {printable(str(error))[:200]}"))
    return events, problems


def _series(
    components: list[Any], lines: Iterator[int]
) -> Iterator[tuple[int | None, Any, list[Any]]]:
    """Each event with its changed occurrences. A change with no series counts as an event."""
    by_uid = defaultdict(list)
    for number, component in enumerate(components):
        by_uid[str(component.get("UID", "")) or number].append((next(lines, None), component))
    for group in by_uid.values():
        masters = [each for each in group if "RECURRENCE-ID" not in each[1]]
        changes = [each for _, each in group if "RECURRENCE-ID" in each]
        if masters:
            line, newest = max(reversed(masters), key=lambda each: _sequence(each[1]))
            yield line, newest, changes
        else:
            yield from ((line, each, []) for line, each in group)


def _sequence(component: Any) -> int:
    number = component.get("SEQUENCE")
    return number if isinstance(number, int) else 0


def _is_cancelled(component: Any) -> bool:
    return str(component.get("STATUS", "")).upper() == "CANCELLED"


def _all(component: Any, name: str) -> list[Any]:
    found = component.get(name, [])
    return found if isinstance(found, list) else [found]


class _Reader:
    def __init__(self, zone: str, now: int) -> None:
        self._zone, self._finder = zone, ZoneFinder(zone, now)

    def event(self, line: int | None, master: Any, changes: list[Any]) -> CalendarEvent:
        for name, problem in master.errors:
            if name in ("DTSTART", "DTEND", "RRULE", "EXDATE", "RDATE"):
                raise BadInput(f"its {name} cannot be read: {problem}")
        if "EXRULE" in master or len(_all(master, "RRULE")) > 1:
            raise BadInput("it has an EXRULE or several RRULEs, which RFC 5545 deprecates.")
        start = self._time(master, "DTSTART", self._zone)
        spec, also = _schedule(start, master.get("RRULE"))
        skip, moves, lengths = [], {}, dict[int, int]()
        for each, _ in self._listed(master, "EXDATE", start.zone):
            skip.append(_day(each) if each.is_day else format_instant(each.instant))
        for each, length in self._listed(master, "RDATE", start.zone):
            also.append(_with_time_of(start, each).instant)
            lengths |= {also[-1]: length} if length else {}
        for change in sorted(changes, key=_sequence):
            if "RANGE" in change["RECURRENCE-ID"].params:
                raise BadInput("it is changed from one occurrence onwards, which is not supported.")
            origin = _with_time_of(start, self._time(change, "RECURRENCE-ID", start.zone)).instant
            if _is_cancelled(change):
                skip.append(format_instant(origin))
            elif "DTSTART" in change:
                target = self._time(change, "DTSTART", start.zone)
                moves[origin], lengths[target.instant] = (
                    target.instant,
                    self._length(change, target),
                )
        spec = spec.but(
            skip=sorted(set(skip)),
            also=sorted(set(map(format_instant, also))),
            move=sorted(
                "=".join(map(format_instant, pair)) for pair in moves.items() if len({*pair}) > 1
            ),
        )
        texts = {name: str(next(iter(_all(master, name)), "")) for name in _TEXTS}
        if "RECURRENCE-ID" in master:
            texts["UID"] += (
                f"/{format_instant(self._time(master, 'RECURRENCE-ID', start.zone).instant)}"
            )
        return CalendarEvent(line, texts, spec, self._length(master, start), start.is_day, lengths)

    def _time(self, component: Any, name: str, zone: str) -> Moment:
        if name not in component:
            raise BadInput(f"it has no {name}.")
        return self._moment(component[name].dt, component[name].params.get("TZID"), zone)

    def _moment(self, value: date, label: str | None, zone: str) -> Moment:
        if not isinstance(value, datetime):
            return Moment(to_wall(datetime.combine(value, time())), zone, is_day=True)
        if value.tzinfo is None and label:
            raise BadInput(f"its time zone {quoted(label)} is neither known nor defined.")
        zone = self._finder.name_of(value.tzinfo, str(label)) if value.tzinfo else zone
        return Moment(to_wall(value.replace(tzinfo=None)), zone, is_day=False)

    def _listed(self, component: Any, name: str, zone: str) -> Iterator[tuple[Moment, int]]:
        """Each time that the property lists, with its length if it is a period."""
        for group in _all(component, name):
            for item in group.dts:
                start, end = item.dt if isinstance(item.dt, tuple) else (item.dt, timedelta())
                length = end if isinstance(end, timedelta) else end - start
                yield self._moment(start, group.params.get("TZID"), zone), length // MILLISECOND

    def _length(self, component: Any, start: Moment) -> int:
        if "DTEND" in component:
            end = self._time(component, "DTEND", start.zone)
            length = end.wall - start.wall if start.is_day else end.instant - start.instant
        else:
            length = component["DURATION"].dt // MILLISECOND if "DURATION" in component else 0
        return max(length, DAY if start.is_day else 1)


def _with_time_of(start: Moment, other: Moment) -> Moment:
    """In a series that has a time of day, a plain date means that time on that date."""
    return other._replace(wall=other.wall + start.wall % DAY) if other.is_day else other


def _day(moment: Moment) -> str:
    return from_wall(max(moment.wall, _EARLIEST)).date().isoformat()


def _schedule(start: Moment, rule: Any) -> tuple[JobSpec, list[int]]:
    """The schedule and any extra times.

    In ICS, DTSTART is an occurrence even if it does not match.
    """
    if rule is None:
        return JobSpec(at=start.instant, tz=start.zone), []
    text = tidy_rule(rule.to_ical().decode())
    walls = RuleWalls(parse_rule(text), start.wall)
    if start.wall < _EARLIEST:  # Before 1970, so start the series at a later occurrence.
        until = f"UNTIL={from_wall(walls.last()):%Y%m%dT%H%M%S}" if walls.rule.most else ""
        text = re.sub(r"COUNT=\d+", until, text)
        start = start._replace(wall=walls.first(_EARLIEST) or _EARLIEST)
    if walls.first(walls.start) == walls.start or start.wall != walls.start:
        extra_times = []
    elif walls.rule.most == 1:
        return _schedule(start, None)
    else:
        extra_times = [start.instant]
        text = re.sub(r"COUNT=\d+", f"COUNT={(walls.rule.most or 0) - 1}", text)
    if _EARLIEST <= start.wall < END_OF_TIME - _EARLIEST:
        text, _ = starting_at(text, start.wall, start.zone)
    return JobSpec(rrule=text, start=start.instant, tz=start.zone), extra_times
