"""Writing jobs and bookings as an ICS calendar."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any

import cronwise
from cronwise.core.jobs.job import Job
from cronwise.core.model.limits import Booking
from cronwise.core.text import printable
from cronwise.core.time.durations import DAY, SECOND
from cronwise.core.time.instants import MILLISECOND, format_instant, from_wall, in_zone
from cronwise.core.time.zones import LOCAL, load_zone
from cronwise.formats.ics_events import library
from cronwise.formats.ics_series import Series, series_of
from cronwise.formats.parsed import Written

_ZONES_FOR = 20 * 366 * DAY


def write_calendar(
    jobs: Iterable[Job],
    lengths: Mapping[int, int],
    bookings: Iterable[Booking],
    instance: str,
    now: int,
) -> Written:
    """`instance` makes the UIDs differ from those of other installations."""
    calendar, notes, first = library().Calendar(), [], now
    calendar.add("prodid", f"-//cronwise//cronwise {cronwise.__version__}//EN")
    calendar.add("version", "2.0")
    for job in jobs:
        if problem := _why_not(job):
            notes.append(f"{job.name}: left out, as {problem}")
            continue
        series, first = series_of(job, now), min(first, job.anchor, job.spec.start or now)
        if series.is_cut_short and series.until:
            end = format_instant(series.until)[:10]
            notes.append(f"{job.name}: ICS has no rule for it, so it is listed only up to {end}")
        for event in _events(job, series, f"job-{job.id}@{instance}.cronwise", now):
            event.add("duration", -(-lengths[job.id] // SECOND) * SECOND * MILLISECOND)
            calendar.add_component(event)
    for booking in bookings:
        uid, summary = f"booking-{booking.id}@{instance}.cronwise", f"{booking.resource} is booked"
        event = _event(uid, summary, booking.note, _time(booking.start, "UTC"), now)
        event.add("dtend", _time(booking.end, "UTC"))
        calendar.add_component(event)
    days = (from_wall(at).date() for at in (first - DAY, now + _ZONES_FOR))
    calendar.add_missing_timezones(*days)
    # Some programs want a zone defined before it is used.
    calendar.subcomponents.sort(key=lambda each: each.name != "VTIMEZONE")
    return Written(calendar.to_ical().decode(), notes)


def _why_not(job: Job) -> str | None:
    if not job.spec.timed:
        return "it has no times of its own"
    if (job.spec.every or 0) % SECOND:
        return "ICS has no fractions of a second"
    return "the system's zone has no IANA name" if job.zone == LOCAL else None


def _events(job: Job, series: Series, uid: str, now: int) -> list[Any]:
    def wall(time: int) -> datetime:
        return from_wall(time).replace(
            tzinfo=UTC if series.zone == "UTC" else load_zone(series.zone)
        )

    def starting(start: datetime) -> Any:
        event = _event(uid, job.name, job.spec.description, start, now)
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
    for time in series.without:
        master.add("exdate", wall(time))
    for start in extra:
        master.add("rdate", start)
    changes = [starting(_time(target, series.zone)) for target in series.moved.values()]
    for change, origin in zip(changes, series.moved, strict=True):
        change.add("recurrence-id", wall(origin))
    return [master, *changes]


def _event(uid: str, summary: str, description: str | None, start: datetime, now: int) -> Any:
    event = library().Event()
    event.add("uid", uid)
    event.add("dtstamp", _time(now, "UTC"))
    event.add("dtstart", start)
    event.add("summary", summary)
    if description:
        event.add("description", "\n".join(map(printable, description.splitlines())))
    return event


def _time(instant: int, zone: str) -> datetime:
    """Use UTC in the second half of a repeated hour, since a local time would mean the first."""
    local = in_zone(instant - instant % SECOND, load_zone(zone))
    return local.astimezone(UTC) if zone == "UTC" or local.fold else local
