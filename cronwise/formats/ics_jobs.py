"""Turning calendar events into jobs, or into times to avoid."""

from collections.abc import Iterator

from cronwise.core.errors import BadInput
from cronwise.core.jobs.spec import CALENDAR, OPTIONS, SCHEDULE, JobSpec
from cronwise.core.jobs.timetables import timetable_of
from cronwise.core.schedule.timetable import Timetable
from cronwise.core.text import counted, from_bytes, to_bytes
from cronwise.core.time.durations import DAY
from cronwise.core.time.instants import END_OF_TIME
from cronwise.core.time.windows import Window, merged
from cronwise.core.time.zones import instant_to_wall, wall_to_instant
from cronwise.formats.ics_events import CalendarEvent, read_events
from cronwise.formats.parsed import Entry, Note, Parsed

UID_VARIABLE = "CRONWISE_EVENT_UID"
MOST_WINDOWS = 50_000

_LOOK_BACK, _LOOK_AHEAD = 400 * DAY, 3 * 366 * DAY  # For backfills, and for calendar outages.
_LONGEST_TEXT, _LONGEST_LABEL = 12_000, 80
_TIMING = [key for key, option in OPTIONS.items() if option.section in (SCHEDULE, CALENDAR)]


def _timetable(event: CalendarEvent) -> Timetable:
    return timetable_of(event.schedule, event.schedule.tz, anchor=0, seed=0)


def read_as_jobs(text: str, base: JobSpec, now: int) -> Parsed:
    """An event's text goes only into variables, never into the command."""
    events = read_events(text, base.tz, now)
    parsed, over = Parsed(errors=events.problems, warnings=events.warnings), events.over
    for event in events.readable:
        if _timetable(event).after(now) is None:
            over += 1
            continue
        texts = {name: _cut(text, _LONGEST_TEXT) for name, text in event.texts.items()}
        variables = {f"CRONWISE_EVENT_{name}": text for name, text in texts.items()}
        spec = base.but(**{key: getattr(event.schedule, key) for key in _TIMING})
        spec = spec.but(env=base.env | variables, description=_cut(texts["SUMMARY"], 1000) or None)
        parsed.add(Entry(event.line, spec, texts["SUMMARY"].strip().lower() or "event"))
    if over:
        parsed.warn(None, f"left out {counted(over, 'event')} with no time still to come.")
    return parsed


def _cut(text: str, size: int) -> str:
    data = to_bytes(text.replace("\0", ""))
    return from_bytes(data) if len(data) <= size else data[:size].decode(errors="ignore")


def read_as_windows(text: str, zone: str, now: int) -> tuple[tuple[Window, ...], list[Note]]:
    """The times to avoid, and a note for each event that cannot be read."""
    period = Window(max(0, now - _LOOK_BACK), now + _LOOK_AHEAD)
    events = read_events(text, zone, now, period)
    windows: list[Window] = []
    for event in events.readable:
        for window in _windows(event, period.start, period.end):
            windows.append(window)
            if len(windows) > MOST_WINDOWS:
                raise BadInput(f"it has more than the limit of {MOST_WINDOWS:,} occurrences.")
    return merged(windows), events.problems


def _windows(event: CalendarEvent, first: int, last: int) -> Iterator[Window]:
    zone, label = event.schedule.tz, event.texts["SUMMARY"][:_LONGEST_LABEL]
    for start in _timetable(event).slots_after(max(0, first - event.length)):
        if start > last:
            return
        length = min(event.lengths.get(start, event.length), END_OF_TIME - start - 2 * DAY)
        end = start + length
        if event.is_all_day:
            end = wall_to_instant(instant_to_wall(start, zone) + length, zone)
        yield Window(start, end, label)
