"""Reading an ICS calendar. Each event, with its changed occurrences, becomes a schedule."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from cronwise.core.errors import BadInput
from cronwise.core.jobs.spec import JobSpec
from cronwise.core.schedule.rrule.dtstart import starting_at
from cronwise.core.schedule.rrule.expansion import RuleWalls
from cronwise.core.schedule.rrule.parser import parse_rule
from cronwise.core.text import printable, quoted
from cronwise.core.time.durations import DAY, HOUR, SECOND
from cronwise.core.time.instants import END_OF_TIME, format_instant, from_wall
from cronwise.core.time.windows import Window
from cronwise.formats.ics_content import WrittenTime, library, read_calendars
from cronwise.formats.ics_exceptions import EARLIEST_MIDNIGHT, Exceptions
from cronwise.formats.ics_moments import Event, Moment
from cronwise.formats.ics_past import is_over
from cronwise.formats.ics_rules import read_rule, read_until, rule_parts
from cronwise.formats.ics_zones import EARLIEST, LATEST, Zones
from cronwise.formats.parsed import Note

LARGEST_CALENDAR = 5 * 2**20

_TEXTS = ("UID", "SUMMARY", "DESCRIPTION", "LOCATION")


class CalendarEvent(NamedTuple):
    line: int | None
    texts: dict[str, str]  # By property, such as SUMMARY.
    schedule: JobSpec
    length: int
    is_all_day: bool  # Then its length is in days of the wall clock.
    lengths: dict[int, int]  # The lengths of the occurrences that have their own.


@dataclass
class Events:
    readable: list[CalendarEvent] = field(default_factory=list)
    problems: list[Note] = field(default_factory=list)
    warnings: list[Note] = field(default_factory=list)
    over: int = 0  # How many cannot be read, but are past.


def read_events(text: str, zone: str, now: int, avoided: Window | None = None) -> Events:
    """Times with no zone are in `zone`.

    For jobs, only the starts from `now` on matter. For `--avoid`, pass the period to be covered.
    """
    library()
    period, ends_matter = avoided or Window(now, END_OF_TIME), avoided is not None
    found, events = list[Event](), Events()
    for calendar in read_calendars(text):
        zones = Zones(calendar, zone, period.start, now)
        found += [Event(each, zones) for each in calendar.named("VEVENT")]
    for master, changes in _series(found):
        if master.is_cancelled:
            continue
        try:
            event, warnings = _event(master, changes, now, period, ends_matter)
        except (BadInput, ValueError, OverflowError) as error:  # The last two for absurd years.
            if is_over([each.component for each in (master, *changes)], now, ends_matter):
                events.over += 1
            else:
                events.problems.append(_note(master, str(error)))
        else:
            events.readable.append(event)
            events.warnings += [_note(master, each) for each in warnings]
    return events


def _note(event: Event, message: str) -> Note:
    summary = quoted(event.component.text("SUMMARY"))
    return Note(event.component.line, f"event {summary}: {printable(message)[:200]}")


def _series(events: list[Event]) -> Iterator[tuple[Event, list[Event]]]:
    """Each event with its changed occurrences. A change with no series counts as an event."""
    by_uid = defaultdict(list)
    for number, event in enumerate(events):
        by_uid[event.component.text("UID") or number].append(event)
    for group in by_uid.values():
        group.sort(key=lambda each: each.version)
        if masters := [each for each in group if not each.is_change]:
            yield masters[-1], [each for each in group if each.is_change]
        else:
            newest = {_replaced_time(each): each for each in group}.values()
            yield from ((each, []) for each in sorted(newest, key=lambda e: e.component.line))


def _replaced_time(change: Event) -> int | str:
    try:
        return change.time("RECURRENCE-ID", change.zones.default).instant
    except BadInput:
        return change.component.text("RECURRENCE-ID")


def _event(
    master: Event, changes: list[Event], now: int, period: Window, ends_matter: bool
) -> tuple[CalendarEvent, list[str]]:
    start = master.time("DTSTART", master.zones.default)
    written = WrittenTime(start.wall, start.is_day, is_utc=False)
    until = partial(_until, master, start)
    spec, also = _schedule(start, read_rule(master.component, written, until, start.zone.instant))
    exceptions = Exceptions(master, start, spec, also, now)
    exceptions.read(changes, ends_matter)
    texts = {name: master.component.text(name) for name in _TEXTS}
    if master.is_change:
        texts["UID"] += f"/{format_instant(master.time('RECURRENCE-ID', start.zone).instant)}"
    schedule, length = exceptions.schedule(period.start, period.end), master.length(start)
    event = CalendarEvent(
        master.component.line, texts, schedule, length, start.is_day, exceptions.lengths
    )
    return event, [*exceptions.warnings, *_doubts_about_end(master, start, spec, now)]


def _until(master: Event, start: Moment, until: WrittenTime) -> WrittenTime:
    """An UNTIL in UTC, in the terms of a series that is not tied to UTC as it is."""
    if not until.is_utc:
        return until
    if start.is_day:
        # It is the start or the end of the last day where the calendar was written, or that day.
        day, following = (master.day_begun_at(until.wall + each) for each in (0, SECOND))
        if until.wall % DAY in (0, DAY - SECOND) or not (day or following):
            day = until.wall
        return WrittenTime(day or (following or 0) - DAY, is_day=True, is_utc=False)
    if start.is_floating and until.wall % DAY in (start.wall % DAY, DAY - SECOND):
        return until._replace(is_utc=False)
    if start.zone.slot(wall := start.zone.wall(until.wall)) != start.zone.instant(wall):
        return WrittenTime(wall, is_day=False, is_utc=False)
    return until


def _doubts_about_end(master: Event, start: Moment, spec: JobSpec, now: int) -> Iterator[str]:
    """An all-day series may end with a midnight in a zone that the calendar does not name."""
    for parts in map(rule_parts, master.component.all("RRULE")[:1]):
        if not (start.is_day and spec.rrule and "UNTIL" in parts):
            return
        until, rule = read_until(parts), parse_rule(spec.rrule)
        following = until.wall - until.wall % DAY + DAY
        if (
            until.is_utc
            and until.wall % DAY >= EARLIEST_MIDNIGHT
            and until.wall % (HOUR // 4) == 0
            and now < following > (rule.until or END_OF_TIME)
            and RuleWalls(rule._replace(until=None), start.wall).first(following) == following
        ):
            yield (
                f"its UNTIL {parts['UNTIL']} is taken to leave out {from_wall(following).date()}. "
                "If it is that day's midnight, import the calendar in its own time zone."
            )


def _schedule(start: Moment, text: str | None) -> tuple[JobSpec, list[int]]:
    """The schedule and any extra times.

    In ICS, DTSTART is an occurrence even if it does not match, unless the rule ends before it.
    """
    zone = start.zone.name
    if text is None:
        return JobSpec(at=start.instant, tz=zone), []
    walls = RuleWalls(parse_rule(text), start.wall)
    if start.wall < EARLIEST:  # Before 1970, so start the series at a later occurrence.
        until = f"UNTIL={from_wall(walls.last()):%Y%m%dT%H%M%S}" if walls.rule.most else ""
        text = re.sub(r"COUNT=\d+", until, text)
        start = start._replace(wall=walls.first(EARLIEST) or EARLIEST)
    end, begin = walls.rule.until, start.instant if walls.rule.until_is_utc else start.wall
    is_empty = end is not None and end < begin
    if is_empty or walls.first(walls.start) == walls.start or start.wall != walls.start:
        extra_times = []
    elif walls.rule.most == 1:
        return _schedule(start, None)
    else:
        extra_times = [start.instant]
        text = re.sub(r"COUNT=\+?\d+", f"COUNT={(walls.rule.most or 0) - 1}", text)
    if EARLIEST <= start.wall < LATEST:
        text, _ = starting_at(text, start.wall, zone)
    return JobSpec(rrule=text, start=start.zone.slot(start.wall), tz=zone), extra_times
