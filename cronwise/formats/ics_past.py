"""Deciding whether something that cannot be read is over, however it was meant."""

import re
from datetime import datetime

from cronwise.core.errors import BadInput
from cronwise.core.schedule.rrule.expansion import RuleWalls
from cronwise.core.schedule.rrule.parser import parse_rule
from cronwise.core.time.durations import DAY
from cronwise.core.time.instants import END_OF_TIME, to_wall
from cronwise.formats.ics_content import Component, Property, read_duration, read_time
from cronwise.formats.ics_rules import rule_parts, rule_text

_ANY_ZONE = DAY // 2  # No zone is further behind UTC.


def latest(written: Property) -> int:
    """The latest instant that a time or a period can mean."""
    start, _, end = written.value.partition("/")
    if end[:1].upper() == "P":
        try:
            return latest(written._replace(value=start)) + read_duration(Property("", {}, end))
        except BadInput:
            return END_OF_TIME
    try:
        time = read_time(written._replace(value=end or start))
    except BadInput:
        # Of a date such as 20160231, only the year can be trusted.
        year = re.match(r"(19|20)\d\d(?=-?[01]\d-?\d\d)", end or start)
        return to_wall(datetime(int(year[0]) + 1, 1, 2)) if year else END_OF_TIME
    return time.wall + DAY * time.is_day + _ANY_ZONE * (not time.is_utc)


def is_over(components: list[Component], now: int, ends_matter: bool) -> bool:
    """Whether every occurrence of an event and its changes has started, or even ended."""
    try:
        last = max(_last_start(each) for each in components)
        for each in components:
            if "RANGE" in (each.one("RECURRENCE-ID") or Property("", {}, "")).parameters:
                # It moves all later occurrences by as much as it moves its own.
                moved = latest(each.required("DTSTART")) - latest(each.required("RECURRENCE-ID"))
                last += max(0, moved) + DAY
        return last + (max(map(_length, components)) if ends_matter else 0) < now
    except BadInput:
        return False


def _last_start(component: Component) -> int:
    starts = component.all("DTSTART") or component.all("DTEND") or component.all("RECURRENCE-ID")
    times = [latest(each) for each in (*starts, *component.listed("RDATE"))]
    times += [_end_of_rule(rule, component) for rule in component.all("RRULE")]
    return max(times, default=END_OF_TIME)


def _end_of_rule(rule: Property, component: Component) -> int:
    if untils := re.findall(r"UNTIL=([^;]+)", "".join(rule.value.upper().split())):
        return max(latest(rule._replace(value=each)) for each in untils)
    if not (parts := rule_parts(rule)):
        return 0
    start = read_time(component.required("DTSTART"))
    return RuleWalls(parse_rule(rule_text(parts)), start.wall).last() + DAY + _ANY_ZONE


def _length(component: Component) -> int:
    lengths = [read_duration(each) for each in component.all("DURATION")]
    for start in component.all("DTSTART"):
        lengths += [latest(end) - latest(start) for end in component.all("DTEND")]
    return max([0, *lengths])
