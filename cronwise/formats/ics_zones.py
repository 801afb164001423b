"""Finding the zone that an ICS file means, whatever name the file uses.

A zone that the file defines becomes the IANA zone with the same clock changes, or else a POSIX
rule. Where even that differs from the definition, the single occurrences are corrected.
"""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, pairwise

from cronwise.core.errors import BadInput
from cronwise.core.text import quoted
from cronwise.core.time.durations import DAY
from cronwise.core.time.instants import END_OF_TIME, to_wall
from cronwise.core.time.posix_zones import fixed_rule, yearly_rule
from cronwise.core.time.windows import Window
from cronwise.core.time.zones import (
    clock_changes,
    instant_to_wall,
    is_zone,
    load_zone,
    offset_at,
    wall_to_instant,
    zone_names,
)
from cronwise.formats.ics_content import Component, unescaped
from cronwise.formats.ics_vtimezone import Definition, read_definition

EARLIEST = 2 * DAY  # The earliest wall time that can be stored in every zone.
LATEST = END_OF_TIME - 2 * DAY

_YEAR = 366 * DAY
_READ_AHEAD = 60 * _YEAR
_CYCLE = 28 * _YEAR  # In this time, every date falls on every weekday.
# A list of changes that goes this far ends because 32-bit time does, not because the changes do.
_END_OF_TABLES = to_wall(datetime(2037, 1, 1))


@dataclass(frozen=True)
class Zone:
    name: str  # What a job stores.

    def instant(self, wall: int) -> int:
        return self.slot(wall)

    def wall(self, instant: int) -> int:
        return instant_to_wall(min(max(instant, EARLIEST), LATEST), self.name)

    def slot(self, wall: int) -> int:
        """The instant that a job's rule gives for this wall time."""
        return wall_to_instant(min(max(wall, EARLIEST), LATEST), self.name)

    def differences(self, first: int, last: int) -> Iterator[Window]:
        """The periods in which `slot` is not `instant`."""
        return iter(())


@dataclass(frozen=True)
class DefinedZone(Zone):
    definition: Definition
    known_until: int
    differing: list[Window]
    differs_for_ever: bool

    def instant(self, wall: int) -> int:
        if not EARLIEST <= wall <= self.known_until:
            return self.slot(wall)
        first_offset, changes = self.definition
        passed = bisect_right(changes, wall, key=lambda change: change.wall)
        if not passed:
            return wall - first_offset
        return max(changes[passed - 1].at, wall - changes[passed - 1].after)

    def wall(self, instant: int) -> int:
        if instant > self.known_until:
            return super().wall(instant)
        return instant + _offset(self.definition, instant)

    def differences(self, first: int, last: int) -> Iterator[Window]:
        if self.differs_for_ever and last > self.known_until:
            raise BadInput(
                "its time zone does not change twice a year by a rule that cronwise can keep, "
                "so the series needs an end."
            )
        for start, end, _ in self.differing:
            if start < last and end > first:
                yield Window(max(start, first), min(end, last))


class Zones:
    """The zones of one calendar."""

    def __init__(self, calendar: Component, default: str, since: int, now: int) -> None:
        self._defined = {each.text("TZID"): each for each in calendar.named("VTIMEZONE")}
        self._since, self._now = since, now
        self._found: dict[str, Zone | str] = {}
        self.default = Zone(_by_name(calendar.text("X-WR-TIMEZONE")) or default)

    def named(self, label: str) -> Zone:
        if label not in self._found:
            try:
                self._found[label] = self._find(label)
            except BadInput as error:
                self._found[label] = error.message
        if isinstance(found := self._found[label], str):
            raise BadInput(found)
        return found

    def all(self) -> Iterator[Zone]:
        """The zones in which the calendar's author may live."""
        yield self.default
        for label in self._defined:
            try:
                yield self.named(label)
            except BadInput:
                continue

    def _find(self, label: str) -> Zone:
        if is_zone(label.strip("/")):
            return Zone(label.strip("/"))
        known, problem = _by_name(label), "is neither known nor defined."
        for each in sorted(self._defined, key=lambda each: each != label):
            if unescaped(label).lower() == each.lower():
                try:
                    definition = read_definition(self._defined[each], self._now + _READ_AHEAD)
                    return self._closest(definition, label, known)
                except BadInput as error:
                    problem = f"cannot be used: {error.message}"
        if not known:
            raise BadInput(f"its time zone {quoted(label)} {problem}")
        return Zone(known)

    def _closest(self, definition: Definition, label: str, known: str | None) -> Zone:
        now, last = self._now, self._now + _READ_AHEAD - _YEAR
        words = "_" + label.lower().replace(" ", "_")
        places = [name for name in zone_names() if "/" in name]
        named = [name for name in zone_names() if f"_{name.rpartition('/')[2].lower()}" in words]
        names = [*filter(None, [known]), *named, self.default.name, *places]
        final = definition.changes[-1].at if definition.changes else 0
        ends = [final, last] if max(_END_OF_TABLES, now + 2 * _YEAR) < final < last else [last]
        for end in ends:
            rule = _rule(definition, now, end)
            for name in chain(filter(is_zone, names), [rule] if rule else []):
                if _agrees(definition, name, now, end):
                    return self._defined_zone(name, definition, end)
        rule = _rule(definition, last - _CYCLE, last) or fixed_rule(_offset(definition, last))
        return self._defined_zone(rule, definition, last)

    def _defined_zone(self, name: str, definition: Definition, last: int) -> Zone:
        differing = list(_differences(definition, name, self._since - 2 * DAY, last))
        for_ever = bool(differing) and differing[-1].end > max(self._now, last - _CYCLE // 2)
        return DefinedZone(name, definition, last, differing, for_ever)


def _by_name(label: str) -> str | None:
    """Also Outlook's names, and those with a prefix, like /mozilla.org/20070129_1/Europe/Oslo."""
    from icalendar.timezone.windows_to_olson import WINDOWS_TO_OLSON

    if not label or is_zone(label):
        return label or None
    names = {name.lower(): name for name in zone_names()}
    names |= {name.lower(): zone for name, zone in WINDOWS_TO_OLSON.items() if is_zone(zone)}
    parts = label.lower().split("/")
    endings = ("/".join(parts[-size:]) for size in (3, 2, 1) if label[0] == "/")
    return next(filter(None, map(names.get, (label.lower(), *endings))), None)


def _offset(definition: Definition, instant: int) -> int:
    passed = bisect_right(definition.changes, instant, key=lambda change: change.at)
    return definition.changes[passed - 1].after if passed else definition.first_offset


def _rule(definition: Definition, first: int, last: int) -> str | None:
    changes = [each for each in definition.changes if first < each.at <= last]
    return yearly_rule(changes) if changes else fixed_rule(_offset(definition, last))


def _agrees(definition: Definition, name: str, first: int, last: int) -> bool:
    zone = load_zone(name)
    # These few instants rule out nearly every zone, without searching for its changes.
    changes = (at - side for at, _, _ in definition.changes if first < at < last for side in (0, 1))
    samples = chain(changes, range(first, last, 100 * DAY))
    return all(offset_at(at, zone) == _offset(definition, at) for at in samples) and not any(
        _differences(definition, name, first, last)
    )


def _differences(definition: Definition, name: str, first: int, last: int) -> Iterator[Window]:
    changes = chain(definition.changes, clock_changes(name, first, last))
    cuts = sorted({first, last, *(each.at for each in changes if first < each.at < last)})
    for start, end in pairwise(cuts):
        if offset_at(start, load_zone(name)) != _offset(definition, start):
            yield Window(start, end)
