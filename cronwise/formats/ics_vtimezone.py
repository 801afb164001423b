"""Reading the clock changes of a VTIMEZONE, and writing one."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

from cronwise.core.errors import BadInput
from cronwise.core.schedule.rrule.expansion import RuleWalls
from cronwise.core.schedule.rrule.parser import WEEKDAY_CODES, parse_rule
from cronwise.core.time.durations import DAY, HOUR, MINUTE, SECOND
from cronwise.core.time.instants import MILLISECOND, from_wall, in_zone, to_wall
from cronwise.core.time.posix_zones import Change, is_posix_rule, weeks_of_month
from cronwise.core.time.zones import clock_changes, load_zone, offset_at
from cronwise.formats.ics_content import Component, Property, library, read_time
from cronwise.formats.ics_rules import rule_parts, rule_text

_FIRST = to_wall(datetime(1900, 1, 1))
_MOST_CHANGES = 2000
_YEARS_THAT_SHOW_A_RULE = 12


class Definition(NamedTuple):
    first_offset: int
    changes: list[Change]


def read_definition(zone: Component, last: int) -> Definition:
    """The zone's changes up to `last`."""
    onsets: list[Change] = []
    # Of two parts that begin together, the later one here counts.
    for part in (*zone.named("DAYLIGHT"), *zone.named("STANDARD")):
        after = _offset(part.required("TZOFFSETTO"))
        before = _offset(part.one("TZOFFSETFROM") or part.required("TZOFFSETTO"))
        starts = islice(_onsets(part, before, last), _MOST_CHANGES + 1)
        onsets += [Change(at, before, after) for at in starts]
        if len(onsets) > _MOST_CHANGES:
            raise BadInput(f"it has more than the limit of {_MOST_CHANGES:,} clock changes.")
    if not onsets:
        raise BadInput("it has no STANDARD or DAYLIGHT part.")
    onsets = sorted({each.wall: each for each in onsets}.values())
    offset, changes = onsets[0].before, []
    for at, _, after in onsets:
        if after != offset and at <= last:
            changes.append(Change(at, offset, after))
            offset = after
    return Definition(onsets[0].before, changes)


def _onsets(part: Component, offset: int, last: int) -> Iterator[int]:
    start = read_time(part.required("DTSTART"))
    for time in (start, *map(read_time, part.listed("RDATE"))):
        yield time.wall + start.wall % DAY * time.is_day - offset * (not time.is_utc)
    for parts in filter(None, map(rule_parts, part.all("RRULE"))):
        rule = parse_rule(rule_text(parts))
        walls = RuleWalls(rule, start.wall)
        # UNTIL should be in UTC, but is often the local time of the last change.
        end = last if rule.until is None else min(last, rule.until + max(offset, 0))
        wall = walls.first(max(start.wall + 1, _FIRST))
        while wall is not None and wall <= end:
            yield wall - offset
            wall = walls.first(wall + 1)


def _offset(written: Property) -> int:
    found = re.fullmatch(r"([+-]?)([01]\d|2[0-3]):?([0-5]\d)?:?([0-5]\d)?", written.value)
    if not found:
        raise written.unreadable()
    hours, minutes, seconds = (int(each or 0) for each in found.groups()[1:])
    return (hours * HOUR + minutes * MINUTE + seconds * SECOND) * (-1 if found[1] == "-" else 1)


@cache
def zone_id(name: str) -> str:
    """A POSIX rule loses its punctuation, which would need quoting that some programs lack."""
    return "Rule " + re.sub(r"[<>,:/]+", " ", name).strip() if is_posix_rule(name) else name


def write_definition(name: str, first: int, last: int) -> Any:
    """The zone from `first` to `last`, and from then on if its changes follow a simple rule."""
    zone, definition = load_zone(name), library().Timezone()
    definition.add("tzid", zone_id(name))
    first -= first % DAY
    changes, offset = list(clock_changes(name, first, last)), offset_at(first, zone)
    kinds = defaultdict(list)
    for change in (Change(first - offset, offset, offset), *changes):
        abbreviation = in_zone(max(change.at, first), zone).tzname()
        kinds[change.before, change.after, abbreviation].append(from_wall(change.wall))
    for (before, after, abbreviation), starts in kinds.items():
        is_first_in_summer = after == before and changes and changes[0].after < offset
        is_summer = after > before or is_first_in_summer
        for start, rule, others in _as_rules(starts, from_wall(last).year):
            part = library().TimezoneDaylight() if is_summer else library().TimezoneStandard()
            part.add("dtstart", start)
            part.add("tzoffsetfrom", before * MILLISECOND)
            part.add("tzoffsetto", after * MILLISECOND)
            part.add("tzname", abbreviation)
            if rule:
                part.add("rrule", library().vRecur.from_ical(rule))
            for other in others:
                part.add("rdate", other)
            definition.add_component(part)
    return definition


def _as_rules(
    starts: list[datetime], last_year: int
) -> Iterator[tuple[datetime, str | None, list[datetime]]]:
    """The starts as a list, followed by a yearly rule for as many of the last ones as fit it."""
    rules, index = _yearly_rules(starts[-1]), len(starts) - 1
    while index and starts[index - 1].year == starts[index].year - 1:
        if not (shared := rules & _yearly_rules(starts[index - 1])):
            break
        rules, index = shared, index - 1
    if len(starts) - index < _YEARS_THAT_SHOW_A_RULE or starts[-1].year < last_year - 1:
        index = len(starts)
    if index:
        yield starts[0], None, starts[1:index]
    if index < len(starts):
        yield starts[index], min(rules)[0], []


def _yearly_rules(start: datetime) -> set[tuple[str, object]]:
    weekday = WEEKDAY_CODES[start.weekday()]
    days = [f"BYMONTHDAY={start.day}", *(f"BYDAY={n}{weekday}" for n in weeks_of_month(start))]
    return {(f"FREQ=YEARLY;BYMONTH={start.month};{day}", start.time()) for day in days}
