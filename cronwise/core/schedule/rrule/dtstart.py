"""A rule's DTSTART, which is a wall time, though `--start` stores it as an instant."""

import re

from cronwise.core.schedule.rrule.parser import WITHIN_A_DAY, Rule, parse_rule
from cronwise.core.time.durations import HOUR, MINUTE, SECOND
from cronwise.core.time.zones import instant_to_wall, wall_to_instant

_TIME_PARTS = (("BYHOUR", HOUR, 24), ("BYMINUTE", MINUTE, 60), ("BYSECOND", SECOND, 60))


def default_start(rule: Rule, wall: int) -> int:
    """The start for a rule without one, which is the next whole hour, minute or second."""
    unit = HOUR if rule.byhour and not rule.byminute else MINUTE
    if rule.freq == "SECONDLY" or rule.bysecond:
        unit = SECOND
    elif rule.freq == "MINUTELY":
        unit = MINUTE
    return wall + unit - wall % unit


def starting_at(text: str, wall: int, zone: str) -> tuple[str, int]:
    """The rule and the `--start` to store.

    A wall time in a daylight-saving gap has no instant, so such a time is written into the rule.
    """
    start = wall_to_instant(wall, zone)
    if instant_to_wall(start, zone) != wall and parse_rule(text).freq not in WITHIN_A_DAY:
        for name, unit, size in _TIME_PARTS:
            text += "" if name in text else f";{name}={wall // unit % size}"
    return text, start


def moved_to_zone(text: str, start: int, old_zone: str, zone: str, now: int) -> tuple[str, int]:
    """The rule and the `--start` that give the same times of day in another zone."""
    rule, wall = parse_rule(text), instant_to_wall(start, old_zone)
    has_begun = wall <= default_start(rule, instant_to_wall(now, old_zone))
    if has_begun and rule.freq in WITHIN_A_DAY and rule.most is None:
        # Further west, that wall time may be hours away. Without a COUNT, starting some whole
        # intervals earlier gives the same times and leaves no gap.
        began = instant_to_wall(start, zone)
        wall = min(wall, began - (began - wall) % (rule.interval * WITHIN_A_DAY[rule.freq]))
    return starting_at(text, wall, zone)


def without_gap_time(text: str, start: int, zone: str) -> str:
    """Remove what `starting_at` added, so that a new `--start` decides the time."""
    if first_wall(parse_rule(text), start, zone) < instant_to_wall(start, zone):
        return re.sub(r";BYHOUR=\d+;BYMINUTE=\d+;BYSECOND=\d+$", "", text)
    return text


def first_wall(rule: Rule, start: int, zone: str) -> int:
    start += -start % SECOND
    wall = instant_to_wall(start, zone)
    if rule.byhour and rule.byminute and rule.bysecond and rule.freq not in WITHIN_A_DAY:
        return min(wall, instant_to_wall(start - 1, zone) + 1)  # It may be in a gap.
    return wall
