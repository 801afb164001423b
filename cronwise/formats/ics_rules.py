"""An RRULE as calendar programs write it. What has only one possible meaning is repaired."""

import re
from collections.abc import Callable

from cronwise.core.errors import BadInput
from cronwise.core.schedule.rrule.expansion import RuleWalls
from cronwise.core.schedule.rrule.parser import parse_rule, tidy_rule
from cronwise.core.time.instants import END_OF_TIME, from_wall
from cronwise.formats.ics_content import Component, Property, WrittenTime, read_time

# The order in which rules are stored, so that an unchanged event gives an unchanged job.
_ORDER = (
    *("FREQ", "UNTIL", "COUNT", "INTERVAL", "BYSECOND", "BYMINUTE", "BYHOUR", "BYDAY"),
    *("BYMONTHDAY", "BYYEARDAY", "BYWEEKNO", "BYMONTH", "BYSETPOS", "WKST"),
)
_DEFAULTS = {("RSCALE", "GREGORIAN"), ("SKIP", "OMIT")}  # From RFC 7529.
_TIMES_OF_DAY = ("BYHOUR", "BYMINUTE", "BYSECOND")

Parts = dict[str, str]


def rule_parts(written: Property) -> Parts:
    parts: Parts = {}
    for part in tidy_rule(written.value.replace("\\", "").strip('"')).split(";"):
        name, equals, value = part.partition("=")
        value = ",".join(filter(None, value.split(",")))
        if name and not equals:
            raise written.unreadable()
        if not value or name.startswith("X-") or (name, value) in _DEFAULTS:
            continue
        if set(parts.setdefault(name, value).split(",")) != set(value.split(",")):
            raise BadInput(f"its {written.name} gives {name} twice.")
    # These stand for "no count". A COUNT of 0 on its own could also mean "never".
    if re.fullmatch(r"-\d+|0+" if "UNTIL" in parts else r"-\d+", parts.get("COUNT", "")):
        del parts["COUNT"]
    return parts


def rule_text(parts: Parts, without: str = "") -> str:
    names = [*(name for name in _ORDER if name in parts), *sorted(parts.keys() - _ORDER)]
    return ";".join(f"{name}={parts[name]}" for name in names if name != without)


def read_until(parts: Parts) -> WrittenTime:
    return read_time(Property("UNTIL", {}, parts["UNTIL"]))


def format_until(until: WrittenTime) -> str:
    text = from_wall(until.wall).isoformat().replace("-", "").replace(":", "")
    return text[:8] if until.is_day else text + "Z" * until.is_utc


def read_rule(
    component: Component,
    start: WrittenTime,
    local_until: Callable[[WrittenTime], WrittenTime],
    to_instant: Callable[[int], int],
) -> str | None:
    """The component's one rule, in the form that `--rrule` takes."""
    rules = {}
    for parts in filter(None, map(rule_parts, component.all("RRULE"))):
        if start.is_day:  # RFC 5545 says to ignore these.
            parts = {name: value for name, value in parts.items() if name not in _TIMES_OF_DAY}
        if "UNTIL" in parts:
            parts["UNTIL"] = format_until(local_until(read_until(parts)))
        text = _with_one_end(parts, start.wall, to_instant)
        rules[parse_rule(text)] = text
    if len(rules) > 1 or any(map(rule_parts, component.all("EXRULE"))):
        raise BadInput("it has an EXRULE or several RRULEs, which RFC 5545 deprecates.")
    return next(iter(rules.values()), None)


def _with_one_end(parts: Parts, start: int, to_instant: Callable[[int], int]) -> str:
    """Of COUNT and UNTIL, keep the one that ends the series first."""
    if "COUNT" not in parts or "UNTIL" not in parts:
        return rule_text(parts)
    by_count, by_until = rule_text(parts, without="UNTIL"), rule_text(parts, without="COUNT")
    last, rule = RuleWalls(parse_rule(by_count), start).last(), parse_rule(by_until)
    if rule.until_is_utc and last < END_OF_TIME - 1:
        last = to_instant(last)
    return by_count if last <= (rule.until or 0) else by_until
