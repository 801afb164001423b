"""Building a job's timetable from its options. All code that needs a job's times uses this.

Each step wraps the one before: the schedule, working days, --start and --until, then exceptions.
Rules and calendar expressions are imported on first use, since most jobs have neither.
"""

import json
import re
from collections.abc import Hashable
from datetime import date
from functools import lru_cache
from typing import TYPE_CHECKING

from cronwise.core.audience import flag
from cronwise.core.jobs.spec import JobSpec
from cronwise.core.schedule.cron.matching import CronWalls
from cronwise.core.schedule.cron.parser import parse_cron
from cronwise.core.schedule.dst import WallSchedule
from cronwise.core.schedule.rolling import DIRECTIONS, Rolled
from cronwise.core.schedule.timetable import Amended, Every, Once, Schedule, Timetable, Untimed
from cronwise.core.schedule.workdays import why_day_off
from cronwise.core.time.durations import DAY
from cronwise.core.time.instants import END_OF_TIME, EPOCH_DAY, format_instant, parse_instant
from cronwise.core.time.windows import Window, merged
from cronwise.core.time.zones import LOCAL, instant_to_wall, load_zone, wall_to_instant, zone_cache

if TYPE_CHECKING:
    from cronwise.core.schedule.rrule.expansion import RuleWalls


def timetable_of(
    spec: JobSpec, zone: str, anchor: int, seed: int, avoided: str | None = None
) -> Timetable:
    if zone != LOCAL:
        load_zone(zone)  # Fail here if the zone no longer exists, not during a calculation.
    schedule = bare_schedule(spec, zone, anchor, seed)
    if spec.workdays:
        why_day_off(spec.workdays, anchor // DAY)  # Also fail here if the extra is missing.
        schedule = Rolled(schedule, zone, spec.workdays, DIRECTIONS[spec.roll])
    start, until = spec.start or 0, END_OF_TIME - 1 if spec.until is None else spec.until
    if spec.rrule and spec.workdays:
        # The rule enforces its own DTSTART, and that occurrence may roll to an earlier day.
        start = 0
    if spec.timed and (spec.skip or spec.move or spec.also):
        schedule = _with_exceptions(Timetable(schedule, start, until), spec, zone)
        start, until = 0, END_OF_TIME - 1
    windows = decode_windows(avoided) if avoided and spec.avoid else ()
    # Without jitter the seed means nothing, and equal schedules must compare equal.
    return Timetable(schedule, start, until, spec.jitter or 0, seed if spec.jitter else 0, windows)


def timetable_key(spec: JobSpec, zone: str, anchor: int) -> Hashable | None:
    """Jobs with equal keys have equal timetables. It is None if more than the timing counts."""
    uses_seed = spec.jitter or "~" in (spec.cron or "")
    if uses_seed or spec.skip or spec.move or spec.also or spec.avoid:
        return None
    return spec.timing, zone, anchor


def bare_schedule(spec: JobSpec, zone: str, anchor: int, seed: int) -> Schedule:
    if spec.every is not None:
        if spec.every <= 0:
            raise ValueError("its interval is not positive")
        return Every(spec.every, anchor if spec.start is None else spec.start)
    if spec.at is not None:
        return Once(spec.at)
    if spec.rrule:
        walls = rule_walls(spec, zone, anchor)
        schedule, until = WallSchedule(walls, zone), walls.rule.until
        return Timetable(schedule, 0, until) if until and walls.rule.until_is_utc else schedule
    if spec.on_calendar:
        from cronwise.core.schedule.on_calendar.matching import calendar_schedule

        return calendar_schedule(spec.on_calendar, zone)
    if spec.cron is not None and spec.timed:
        return WallSchedule(CronWalls(parse_cron(spec.cron, seed)), zone)
    return Untimed()


def rule_walls(spec: JobSpec, zone: str, anchor: int) -> "RuleWalls":
    from cronwise.core.schedule.rrule.dtstart import default_start, first_wall
    from cronwise.core.schedule.rrule.expansion import RuleWalls
    from cronwise.core.schedule.rrule.parser import parse_rule

    rule = parse_rule(spec.rrule or "")
    if spec.start is None:
        return RuleWalls(rule, default_start(rule, instant_to_wall(anchor, zone)))
    return RuleWalls(rule, first_wall(rule, spec.start, zone))


def at_same_times_of_day(spec: JobSpec, old_zone: str, zone: str, now: int) -> JobSpec:
    """Move a rule's start and the exceptions to the same local times in a new zone."""

    def moved(found: re.Match[str]) -> str:
        wall = instant_to_wall(parse_instant(found[0]), old_zone)
        return format_instant(wall_to_instant(wall, zone))

    if zone == old_zone:
        return spec
    if spec.rrule and spec.start is not None:
        from cronwise.core.schedule.rrule.dtstart import moved_to_zone

        rule, start = moved_to_zone(spec.rrule, spec.start, old_zone, zone, now)
        spec = spec.but(rrule=rule, start=start)
    lists = spec.exceptions.items()
    return spec.but(**{key: [re.sub("[^=]+Z", moved, i) for i in items] for key, items in lists})


def _with_exceptions(series: Timetable, spec: JobSpec, zone: str) -> Amended:
    skipped, moves, also = _exceptions(tuple(spec.skip), tuple(spec.move), tuple(spec.also), zone)
    return Amended(series, skipped, moves, also)


@zone_cache(256)
def _exceptions(
    skip: tuple[str, ...], move: tuple[str, ...], also: tuple[str, ...], zone: str
) -> tuple[tuple[Window, ...], tuple[tuple[int, int], ...], tuple[int, ...]]:
    moves = tuple(sorted((to, origin) for origin, to in map(split_move, move)))
    gone = [*(skipped_window(each, zone) for each in skip), *(Window(o, o + 1) for _, o in moves)]
    return merged(gone), moves, tuple(sorted(map(parse_instant, also)))


def skipped_window(item: str, zone: str) -> Window:
    """The window that a stored skip covers, which is a day or an instant."""
    if "T" in item:
        return Window(parse_instant(item), parse_instant(item) + 1)
    midnight = (date.fromisoformat(item).toordinal() - EPOCH_DAY) * DAY
    return Window(wall_to_instant(midnight, zone), wall_to_instant(midnight + DAY, zone))


def split_move(item: str) -> tuple[int, int]:
    origin, _, target = item.partition("=")
    return parse_instant(origin), parse_instant(target)


@lru_cache(maxsize=16)
def decode_windows(stored: str) -> tuple[Window, ...]:
    try:
        return tuple(Window(int(a), int(b), str(label)) for a, b, label in json.loads(stored))
    except (ValueError, TypeError) as error:
        raise ValueError(f"the stored copy of its {flag('avoid')} calendar is damaged") from error
