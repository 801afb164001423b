"""Writing jobs and bookings as an ICS calendar."""

import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any

import cronwise
from cronwise.core.jobs.job import Job
from cronwise.core.model.limits import Booking
from cronwise.core.text import printable
from cronwise.core.time.durations import DAY, SECOND
from cronwise.core.time.instants import MILLISECOND, format_instant, from_wall, in_zone, to_wall
from cronwise.core.time.zones import LOCAL, load_zone
from cronwise.formats.ics_content import library
from cronwise.formats.ics_series import Series, series_of
from cronwise.formats.ics_vtimezone import write_definition, zone_id
from cronwise.formats.parsed import Written

_ZONES_FOR, _ZONES_AT_MOST = 20 * 366 * DAY, 100 * 366 * DAY
_LONGEST_LINE = 75


def write_calendar(
    jobs: Iterable[Job],
    lengths: Mapping[int, int],
    bookings: Iterable[Booking],
    instance: str,
    now: int,
) -> Written:
    """`instance` makes the UIDs differ from those of other installations."""
    calendar, notes, events = library().Calendar(), [], []
    used: dict[str, list[int]] = {}  # For each zone, the times that its definition must cover.
    calendar.add("prodid", f"-//cronwise//cronwise {cronwise.__version__}//EN")
    calendar.add("version", "2.0")
    for job in jobs:
        if problem := _why_not(job):
            notes.append(f"{job.name}: left out, as {problem}")
            continue
        series = series_of(job, now)
        if series.is_cut_short and series.until:
            end = format_instant(series.until)[:10]
            notes.append(f"{job.name}: ICS has no rule for it, so it is listed only up to {end}")
        if own := _events(job, series, f"job-{job.id}@{instance}.cronwise", lengths[job.id], now):
            events += own
            times = filter(None, (job.anchor, series.start, *series.extra, *series.moved.values()))
            used.setdefault(series.zone, [now]).extend(times)
    for booking in bookings:
        uid, summary = f"booking-{booking.id}@{instance}.cronwise", f"{booking.resource} is booked"
        event = _event(uid, summary, booking.note, _time(booking.start, "UTC"), now)
        event.add("dtend", _time(booking.end, "UTC"))
        events.append(_text(event))
    used.pop("UTC", None)
    # Some programs want a zone defined before it is used. RFC 5545 wants at least one component.
    for zone, instants in sorted(used.items()) if events else [("UTC", [now])]:
        last = min(max(instants), now + _ZONES_AT_MOST) + _ZONES_FOR
        calendar.add_component(write_definition(zone, min(instants) - 2 * DAY, last))
    head, end, tail = _text(calendar).rpartition("END:VCALENDAR")
    return Written("".join([head, *events, end, tail]), notes)


def _why_not(job: Job) -> str | None:
    if not job.spec.timed:
        return "it has no times of its own"
    if (job.spec.every or 0) % SECOND:
        return "ICS has no fractions of a second"
    return "the system's zone has no IANA name" if job.zone == LOCAL else None


def _events(job: Job, series: Series, uid: str, length: int, now: int) -> list[str]:
    def wall(time: int) -> datetime:
        return from_wall(time).replace(
            tzinfo=UTC if series.zone == "UTC" else load_zone(series.zone)
        )

    def starting(start: datetime) -> Any:
        event = _event(uid, job.name, job.spec.description, start, now)
        event.add("duration", -(-length // SECOND) * SECOND * MILLISECOND)
        event.add("sequence", job.revision)
        event.add("transp", "TRANSPARENT")  # A job does not make the calendar's owner busy.
        if job.spec.tag:
            event.add("categories", list(map(printable, job.spec.tag)))
        if job.spec.remind:
            alarm = library().Alarm()
            alarm.add("action", "DISPLAY")
            alarm.add("description", job.name)
            alarm.add("trigger", -(job.spec.remind // SECOND) * SECOND * MILLISECOND)
            event.add_component(alarm)
        return event

    extra = [_time(instant, series.zone) for instant in series.extra]
    has_rule = series.start is not None and wall(series.start).timestamp() * SECOND <= (
        series.until or float("inf")
    )
    if not has_rule and not extra:
        return []
    master = starting(wall(series.start or 0) if has_rule else extra.pop(0))
    if has_rule:
        until = f";UNTIL={_time(series.until, 'UTC'):%Y%m%dT%H%M%SZ}" if series.until else ""
        master.add("rrule", library().vRecur.from_ical(f"{series.rule}{until}"))
    dates = [
        *(
            _date_line("RDATE", to_wall(each.replace(tzinfo=None)), str(each.tzinfo))
            for each in extra
        ),
        *(_date_line("EXDATE", time, series.zone) for time in series.without),
    ]
    changes = [starting(_time(target, series.zone)) for target in series.moved.values()]
    for change, origin in zip(changes, series.moved, strict=True):
        _add_time(change, "recurrence-id", wall(origin))
    return [_with_lines(_text(master), dates), *map(_text, changes)]


def _text(component: Any) -> str:
    return str(component.to_ical().decode())


def _date_line(name: str, wall: int, zone: str) -> str:
    """A job can have thousands of these, and icalendar takes many times as long for each."""
    time = from_wall(wall).isoformat(timespec="seconds").replace("-", "").replace(":", "")
    line = f"{name}:{time}Z" if zone == "UTC" else f"{name};TZID={zone_id(zone)}:{time}"
    return line if len(line) < _LONGEST_LINE else _text(library().parser.Contentline(line))


def _with_lines(event: str, lines: list[str]) -> str:
    """Add properties to an event's text. They must come before its alarm."""
    own, *rest = re.split(r"(?=\r\n(?:BEGIN|END):)", event, maxsplit=1)
    return "".join(["\r\n".join([own, *lines]), *rest])


def _event(uid: str, summary: str, description: str | None, start: datetime, now: int) -> Any:
    event = library().Event()
    event.add("uid", uid)
    event.add("dtstamp", _time(now, "UTC"))
    _add_time(event, "dtstart", start)
    event.add("summary", summary)
    if description:
        event.add("description", "\n".join(map(printable, description.splitlines())))
    return event


def _add_time(event: Any, name: str, time: datetime) -> None:
    if time.tzinfo is UTC:
        event.add(name, time)
    else:
        event.add(name, time.replace(tzinfo=None), {"TZID": zone_id(str(time.tzinfo))})


def _time(instant: int, zone: str) -> datetime:
    """Use UTC in the second half of a repeated hour, since a local time would mean the first."""
    local = in_zone(instant - instant % SECOND, load_zone(zone))
    return local.astimezone(UTC) if zone == "UTC" or local.fold else local
