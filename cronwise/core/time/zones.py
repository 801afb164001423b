"""Time zones: finding one by name, and where its clocks change."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from datetime import datetime, tzinfo
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple, TypeVar, cast
from zoneinfo import ZoneInfo, available_timezones

from cronwise.core.errors import BadInput
from cronwise.core.text import listed, quoted, suggestion
from cronwise.core.time.durations import DAY
from cronwise.core.time.instants import LAST_YEAR, MILLISECOND, from_wall, in_zone, to_wall
from cronwise.core.time.local_zone import LocalZone
from cronwise.core.time.posix_zones import Change, is_posix_rule, load_posix_rule

LOCAL = "local"

_AMBIGUOUS = {
    "AST": ("America/Halifax", "Asia/Riyadh"),
    "BST": ("Europe/London", "Asia/Dhaka"),
    "CDT": ("America/Chicago", "America/Havana"),
    "CST": ("America/Chicago", "Asia/Shanghai"),
    "GST": ("Asia/Dubai", "Atlantic/South_Georgia"),
    "IST": ("Asia/Kolkata", "Europe/Dublin", "Asia/Jerusalem"),
    "PST": ("America/Los_Angeles", "Asia/Manila"),
}


Function = TypeVar("Function", bound=Callable[..., object])

_cache_clearers: list[Callable[[], None]] = [ZoneInfo.clear_cache]


def zone_cache(size: int) -> Callable[[Function], Function]:
    """An `lru_cache` for results that depend on a zone's rules, which can be updated."""

    def decorate(function: Function) -> Function:
        cached = lru_cache(size)(function)
        _cache_clearers.append(cached.cache_clear)
        return cast(Function, cached)

    return decorate


def zone_name(text: str) -> str:
    """The proper spelling of an IANA name given in any letter case, or `local`."""
    name = text.strip()
    if name.lower() == LOCAL:
        return LOCAL
    if re.fullmatch(r"UTC|[A-Z][\w+-]*(/[A-Z][\w+-]*)+", name) and is_zone(name):
        return name  # The usual case, without reading the whole database.
    if readings := _AMBIGUOUS.get(name.upper()):
        raise BadInput(f"{quoted(name)} is ambiguous.", f"Write {listed(readings, 'or')}.")
    known = {zone.lower(): zone for zone in zone_names()}
    wanted = name.lower().replace(" ", "_")
    if wanted in known:
        return known[wanted]
    in_full = next((zone for key, zone in known.items() if key.endswith(f"/{wanted}")), name)
    # Etc/GMT+3 is three hours *behind* UTC, so do not suggest it to someone who typed GMT+3.
    hint = None if re.search(r"\d", name) else suggestion(in_full, known.values())
    raise BadInput(f"unknown time zone {quoted(name)}.", hint or "Use a name like Europe/Berlin.")


def zone_or_rule(text: str) -> str:
    """What a job may have as its zone: a name, or a POSIX TZ rule."""
    return text.strip() if is_posix_rule(text.strip()) else zone_name(text)


def short_zone_name(name: str) -> str:
    return name if is_posix_rule(name) else name.rpartition("/")[2]


@zone_cache(1)
def zone_names() -> list[str]:
    return sorted(available_timezones() - {"localtime", "Factory"})


def is_zone(name: str) -> bool:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return False
    return True


def load_zone(name: str) -> tzinfo:
    """`local` stands for the C library's zone, on a system where that has no IANA name."""
    if name == LOCAL:
        return LocalZone()
    return _posix_zone(name) if is_posix_rule(name) else ZoneInfo(name)


_posix_zone = lru_cache(64)(load_posix_rule)


def offset_at(instant: int, zone: tzinfo) -> int:
    offset = in_zone(instant, zone).utcoffset()
    return offset // MILLISECOND if offset else 0


class Span(NamedTuple):
    """A period from `start` up to `end` in which the clocks do not change."""

    start: int
    end: int
    offset: int
    repeated: bool  # Its wall times occur for the second time, after the clocks went back.
    skipped: int  # How far the clocks jumped forward at `start`.


def spans_from(start: int, name: str) -> Iterator[Span]:
    for year in range(from_wall(start).year, LAST_YEAR + 1):
        for span in _spans_of_year(name, year):
            if span.start >= start:
                yield span
            elif span.end > start:
                yield Span(start, span.end, span.offset, span.repeated, 0)


@zone_cache(512)
def _spans_of_year(name: str, year: int) -> list[Span]:
    zone = load_zone(name)
    first, last = to_wall(datetime(year, 1, 1)), to_wall(datetime(year + 1, 1, 1))
    cuts = {first, last}
    for change, shift in _changes(zone, first - 2 * DAY, last):
        cuts |= {change, change - min(shift, 0)}
    starts = sorted(cut for cut in cuts if first <= cut <= last)
    spans = []
    for start, end in pairwise(starts):
        offset = offset_at(start, zone)
        skipped = max(0, offset - offset_at(start - 1, zone))
        spans.append(Span(start, end, offset, in_zone(start, zone).fold == 1, skipped))
    return spans


def clock_changes(name: str, first: int, last: int) -> Iterator[Change]:
    """The changes after `first` and before `last`."""
    for before, span in pairwise(spans_from(first, name)):
        if span.start >= last:
            return
        if span.offset != before.offset:
            yield Change(span.start, before.offset, span.offset)


def _changes(zone: tzinfo, first: int, last: int) -> Iterator[tuple[int, int]]:
    """Each change of the clocks, and by how much. `zoneinfo` does not list them, so search."""
    if zone.utcoffset(None) is not None:
        return  # Only a zone whose offset never changes can tell it without a date.
    before = offset_at(first, zone)
    for day in range(first, last, DAY):
        after = offset_at(day + DAY, zone)
        if after != before:
            yield _first_with_offset(zone, after, range(day, day + DAY + 1)), after - before
        before = after


def _first_with_offset(zone: tzinfo, offset: int, instants: range) -> int:
    return instants[bisect_left(instants, True, key=lambda at: offset_at(at, zone) == offset)]


def instant_to_wall(instant: int, name: str) -> int:
    return instant + offset_at(instant, load_zone(name))


def wall_to_instant(wall: int, name: str) -> int:
    """As in cron, a repeated time means the first one, and a skipped time the end of the gap."""
    for span in spans_from(wall - DAY, name):
        if wall - span.offset < span.end:
            return max(span.start, wall - span.offset)
    raise BadInput(f"times past the year {LAST_YEAR} are not supported.")


def forget_zone_rules() -> None:
    """Call when the system's zone has changed, or the zone database may have."""
    for clear in _cache_clearers:
        clear()
