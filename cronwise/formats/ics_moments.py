"""The times of an event, each in its own zone."""

from typing import NamedTuple

from cronwise.core.time.durations import DAY, SECOND
from cronwise.formats.ics_content import Component, Property, read_duration, read_time
from cronwise.formats.ics_zones import Zone, Zones

UTC_ZONE = Zone("UTC")


class Moment(NamedTuple):
    wall: int
    zone: Zone
    is_day: bool
    is_floating: bool  # The file gives it no zone.

    @property
    def instant(self) -> int:
        return self.zone.instant(self.wall)

    @property
    def midnight(self) -> int:
        return self.wall - self.wall % DAY


class Event(NamedTuple):
    """One VEVENT, with the zones of the calendar that it is in."""

    component: Component
    zones: Zones

    @property
    def is_cancelled(self) -> bool:
        return self.component.text("STATUS").upper() in ("CANCELLED", "CANCELED")

    @property
    def is_change(self) -> bool:
        return bool(self.component.all("RECURRENCE-ID"))

    @property
    def sequence(self) -> int:
        number = self.component.text("SEQUENCE")
        return int(number) if number.isdecimal() and len(number) < 20 else 0

    @property
    def version(self) -> tuple[int, str, str, int]:
        """Of several versions, the greatest counts."""
        text = self.component.text
        return self.sequence, text("DTSTAMP"), text("LAST-MODIFIED"), self.component.line

    def moment(self, written: Property, zone: Zone) -> Moment:
        """`zone` is for a time that has none."""
        time, label = read_time(written), written.parameters.get("TZID")
        if time.is_day or not (label or time.is_utc):
            return Moment(time.wall, zone, time.is_day, is_floating=True)
        return Moment(time.wall, self.zones.named(label) if label else UTC_ZONE, False, False)

    def time(self, name: str, zone: Zone) -> Moment:
        return self.moment(self.component.required(name), zone)

    def length(self, start: Moment) -> int:
        if self.component.all("DTEND"):
            end = self.time("DTEND", start.zone)
            length = end.wall - start.wall if start.is_day else end.instant - start.instant
        else:
            duration = self.component.one("DURATION")
            length = read_duration(duration) if duration else 0
        return max(length, DAY if start.is_day else 1)

    def day_begun_at(self, instant: int) -> int | None:
        """The day that begins at this instant in a zone of the calendar, if there is just one."""
        days = {wall for zone in self.zones.all() if (wall := zone.wall(instant)) % DAY < SECOND}
        return days.pop() if len(days) == 1 else None
