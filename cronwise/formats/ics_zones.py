"""Finding the IANA zone that an ICS file means, whatever name the file uses."""

from datetime import UTC, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

from cronwise.core.errors import BadInput
from cronwise.core.text import quoted
from cronwise.core.time.zones import is_zone, zone_names

_DAYS_COMPARED = 2 * 365


class ZoneFinder:
    def __init__(self, default_zone: str, now: int) -> None:
        self._default_zone, self._found = default_zone, dict[str, str]()
        today = datetime.fromtimestamp(now // 1000, UTC).replace(tzinfo=None, hour=12)
        self._noons = [today + timedelta(day) for day in range(_DAYS_COMPARED)]

    def name_of(self, zone: tzinfo, label: str) -> str:
        """icalendar knows Outlook's usual names.

        A zone that the file defines is matched by offsets.
        """
        key = getattr(zone, "key", None) or ("UTC" if zone is UTC else "")
        if key and is_zone(key):
            return str(key)
        if label not in self._found:
            self._found[label] = self._with_same_offsets(zone, label)
        return self._found[label]

    def _with_same_offsets(self, zone: tzinfo, label: str) -> str:
        offsets = [(noon, noon.replace(tzinfo=zone).utcoffset()) for noon in self._noons]
        words = label.lower().replace(" ", "_")
        named = [
            name for name in zone_names() if f"_{name.rpartition('/')[2].lower()}" in f"_{words}"
        ]
        places = [name for name in zone_names() if "/" in name]
        for name in filter(is_zone, [*named, self._default_zone, *places]):
            if all(ZoneInfo(name).utcoffset(noon) == offset for noon, offset in offsets):
                return name
        raise BadInput(f"no known time zone has the rules of {quoted(label)}.")
