"""A job's slots in the terms of ICS: a plain rule, and the times at which the job differs from it.

ICS cannot express working days, other calendars, or what cron does when the clocks change.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice, pairwise, takewhile

from cronwise.core.jobs.job import Job
from cronwise.core.jobs.timetables import rule_walls, skipped_window, split_move
from cronwise.core.schedule.cron.parser import CronPattern, parse_cron
from cronwise.core.schedule.rrule.expansion import RuleWalls
from cronwise.core.schedule.rrule.parser import WEEKDAY_CODES, WITHIN_A_DAY, parse_rule
from cronwise.core.schedule.timetable import Timetable
from cronwise.core.time.durations import DAY, HOUR, SECOND
from cronwise.core.time.instants import END_OF_TIME, MILLISECOND, from_wall, parse_instant
from cronwise.core.time.windows import Window, merged
from cronwise.core.time.zones import clock_changes, instant_to_wall, load_zone, spans_from

MOST_DEPARTURES = 5000
_HORIZON = 5 * 366 * DAY


@dataclass
class Series:
    zone: str
    rule: str | None = None  # Without COUNT or UNTIL.
    start: int | None = None  # A wall time that the rule matches.
    until: int | None = None
    is_cut_short: bool = False  # The job goes on after `until`.
    without: list[int] = field(default_factory=list)  # Wall times of the rule.
    extra: list[int] = field(default_factory=list)
    moved: dict[int, int] = field(default_factory=dict)  # From a wall time of the rule.


def series_of(job: Job, now: int) -> Series:
    """The series includes past slots, unless they would use up the limit on exceptions."""
    spec = job.spec
    has_many_exceptions = bool(
        spec.workdays or job.avoided or (spec.wall_pattern and not _plain_rule(job)[0])
    )
    if not has_many_exceptions and not (series := _series_since(0, job, now, False)).is_cut_short:
        return series
    return _series_since(now, job, now, has_many_exceptions)


def _series_since(since: int, job: Job, now: int, has_many_exceptions: bool) -> Series:
    spec, (rule, zone, origin) = job.spec, _plain_rule(job)
    begin = max(spec.start or job.anchor + 1, since)
    series, end = Series(zone, until=spec.until), max(now, begin, spec.at or 0) + _HORIZON
    walls = RuleWalls(parse_rule(rule), origin) if rule else None
    if rule and walls:
        series.rule = re.sub(r";?(COUNT|UNTIL)=[^;]*", "", rule).strip(";")
        series.start = walls.first(instant_to_wall(begin + -begin % SECOND, zone))
        series.until = min(filter(None, (spec.until, _last_instant(walls, zone))), default=None)
    windows = [Window(min(begin, now), end)] if has_many_exceptions or not rule else []
    windows += [each for each in _exceptions(job) if each.end > since]
    windows += _clock_changes(zone, max(begin, now - 366 * DAY), end)
    timetable, budget = job.timetable(), MOST_DEPARTURES
    slots = timetable.unavoided()
    for start, stop, _ in merged(windows):
        window = Window(start - start % SECOND, stop)
        plain, real = _times(series, walls, slots, window, budget + 1)
        # The series ends on the last whole hour of the window that is within the limit.
        if beyond := [*[*plain.values()][budget:], *real[budget:]]:
            end, has_many_exceptions = min(beyond) - (min(beyond) - window.start) % HOUR, True
            plain, real = _times(series, walls, slots, Window(window.start, end), None)
        budget -= max(len(plain), len(real))
        happening = set(real)
        series.without += [wall for wall, instant in plain.items() if instant not in happening]
        series.extra += sorted(happening.difference(plain.values()))
        if beyond:
            break
    if has_many_exceptions and timetable.after(end - 1) is not None:
        series.until, series.is_cut_short = min(end - 1, series.until or end), True
    _pair_moves(series, job)
    return series


def _plain_rule(job: Job) -> tuple[str | None, str, int]:
    """The rule, its zone, and the wall time that it counts from."""
    spec = job.spec
    if spec.rrule:
        return spec.rrule, job.zone, rule_walls(spec, job.zone, job.anchor).start
    if spec.every:
        units = {"DAILY": DAY, **dict(reversed(WITHIN_A_DAY.items()))}
        freq, unit = next((freq, unit) for freq, unit in units.items() if spec.every % unit == 0)
        origin = job.anchor if spec.start is None else spec.start
        return f"FREQ={freq};INTERVAL={spec.every // unit}", "UTC", origin - origin % SECOND
    return _from_cron(parse_cron(spec.cron, job.seed)) if spec.cron else None, job.zone, 0


def _from_cron(pattern: CronPattern) -> str | None:
    days, weekdays, special_days, special_weekdays, either = pattern.days
    if either or special_weekdays or pattern.years or set(special_days) - {"L"}:
        return None
    parts = {
        "BYMONTH": pattern.months if len(pattern.months) < 12 else (),
        "BYMONTHDAY": (*days, *[-1] * len(special_days)) if len(days) < 31 else (),
        "BYDAY": [WEEKDAY_CODES[day - 1] for day in weekdays] if len(weekdays) < 7 else (),
        "BYHOUR": pattern.hours,
        "BYMINUTE": pattern.minutes,
        "BYSECOND": pattern.seconds,
    }
    given = (f"{name}={','.join(map(str, values))}" for name, values in parts.items() if values)
    return ";".join(["FREQ=DAILY", *given])


def as_read(wall: int, zone: str) -> int:
    """The instant of a wall time in RFC 5545, which uses the offset before a clock change."""
    offset = from_wall(wall).replace(tzinfo=load_zone(zone)).utcoffset()
    return wall - (offset // MILLISECOND if offset else 0)


def _last_instant(walls: RuleWalls, zone: str) -> int | None:
    if walls.rule.until_is_utc:
        return walls.rule.until
    return as_read(walls.last(), zone) if walls.last() < END_OF_TIME - DAY else None


def _exceptions(job: Job) -> list[Window]:
    spec = job.spec
    instants = [
        *map(parse_instant, spec.also),
        *(at for each in spec.move for at in split_move(each)),
    ]
    windows = [
        *(Window(at, at + 1) for at in instants),
        *(skipped_window(e, job.zone) for e in spec.skip),
    ]
    return [Window(start - start % SECOND, end + -end % SECOND) for start, end, _ in windows]


def _clock_changes(zone: str, start: int, end: int) -> Iterator[Window]:
    for span in takewhile(lambda span: span.start < end, spans_from(start, zone)):
        if span.skipped or span.repeated:
            yield Window(max(start, span.start - 2 * HOUR), span.start + 2 * HOUR)


def _times(
    series: Series, walls: RuleWalls | None, slots: Timetable, window: Window, most: int | None
) -> tuple[dict[int, int], list[int]]:
    """The first times in the window: those of the plain rule, and those that really happen."""
    real = islice(slots.between(window.start - 1, window.end - 1), most)
    plain = islice(_plain_times(series, walls, window), most)
    return dict(plain), [slot - slot % SECOND for slot in real]


def _plain_times(
    series: Series, walls: RuleWalls | None, window: Window
) -> Iterator[tuple[int, int]]:
    """Each wall time of the rule that a reader would put in the window, with its instant."""
    if walls is None or series.start is None:
        return
    zone, first, last = series.zone, window.start, min(window.end - 1, series.until or END_OF_TIME)
    start = max(series.start, first + min(_offsets(first, zone)))
    end = last + max(_offsets(last, zone)) + 1
    # A reader takes a new offset only after the skipped or repeated times.
    changes = clock_changes(zone, first - 2 * DAY, last + 2 * DAY)
    cuts = (at + max(before, after) for at, before, after in changes)
    for since, until in pairwise([start, *(cut for cut in cuts if start < cut < end), end]):
        offset = since - as_read(since, zone)
        for wall in walls.between(max(since, first + offset), min(until, last + offset + 1)):
            yield wall, wall - offset


def _offsets(instant: int, zone: str) -> list[int]:
    """The offsets that a reader may use.

    Just after a clock change, that includes the earlier one.
    """
    return [instant_to_wall(at, zone) - at for at in (instant - 3 * HOUR, instant)]


def _pair_moves(series: Series, job: Job) -> None:
    """Record moves as such, so that a calendar shows each as the same occurrence at a new time."""
    gone = {as_read(wall, series.zone): wall for wall in series.without} if job.spec.move else {}
    for move in job.spec.move:
        origin, target = (at - at % SECOND for at in split_move(move))
        if origin in gone and target in series.extra:
            series.moved[gone[origin]] = target
            series.without.remove(gone[origin])
            series.extra.remove(target)
