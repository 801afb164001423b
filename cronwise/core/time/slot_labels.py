"""The headings of a grid whose columns are slots."""

from collections.abc import Iterator

from cronwise.core.time.instants import in_zone
from cronwise.core.time.names import MONTHS
from cronwise.core.time.zones import load_zone


def slot_labels(slots: list[int], zone: str) -> Iterator[tuple[str, str]]:
    """For each slot, its month and day, or its day and time if some share a day."""
    times = [in_zone(slot, load_zone(zone)) for slot in slots]
    is_daily = len({time.date() for time in times}) == len(times)
    is_by_minute = len({time.replace(second=0, microsecond=0) for time in times}) == len(times)
    for time in times:
        month = MONTHS[time.month - 1][:3]
        if is_daily:
            yield month, f"{time.day:2}"
        else:
            yield f"{time.day} {month}", f"{time:%H:%M}" if is_by_minute else f"{time:%H:%M:%S}"
