"""A rule's DTSTART, which is a wall time, though `--start` stores it as an instant."""

import re

from cronwise.core.schedule.rrule.parser import WITHIN_A_DAY, Rule, parse_rule
from cronwise.core.time.durations import HOUR, MINUTE, SECOND
from cronwise.core.time.zones import instant_to_wall, wall_to_instant

_TIME_PARTS = (("BYHOUR", HOUR, 24), ("BYMINUTE", MINUTE, 60), ("BYSECOND", SECOND, 60))


def default_start(rule: Rule, wall: int) -> int:
    """For a rule with no start: soon, and so round that the times which it leaves open are too."""
    unit = HOUR if rule.byhour and not rule.byminute else MINUTE
    if rule.freq == "SECONDLY" or rule.bysecond:
        unit = SECOND
    elif rule.freq == "MINUTELY":
        unit = MINUTE
    return wall + unit - wall % unit


def starting_at(text: str, wall: int, zone: str) -> tuple[str, int]:
    """The rule and `--start` to store.

    No instant has a time that the clocks jump over, so such a time goes into the rule.
    """
    start = wall_to_instant(wall, zone)
    if instant_to_wall(start, zone) != wall and parse_rule(text).freq not in WITHIN_A_DAY:
        for name, unit, size in _TIME_PARTS:
            text += "" if name in text else f";{name}={wall // unit % size}"
    return text, start


def without_gap_time(text: str, start: int, zone: str) -> str:
    """Takes back what `starting_at` added, for a new `--start` to give the time."""
    if first_wall(parse_rule(text), start, zone) < instant_to_wall(start, zone):
        return re.sub(r";BYHOUR=\d+;BYMINUTE=\d+;BYSECOND=\d+$", "", text)
    return text


def first_wall(rule: Rule, start: int, zone: str) -> int:
    start += -start % SECOND
    wall = instant_to_wall(start, zone)
    if rule.byhour and rule.byminute and rule.bysecond and rule.freq not in WITHIN_A_DAY:
        return min(wall, instant_to_wall(start - 1, zone) + 1)  # A gap's end stands for all of it.
    return wall
