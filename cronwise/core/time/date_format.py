"""The one format of dates for people, `Mon 4 Jan 2027 09:00:00`, which commands also accept.

The runner loads this, so it must not import the zones, which need dateutil.
"""

import re
from collections.abc import Callable
from datetime import datetime

from cronwise.core.audience import page_zone
from cronwise.core.time.durations import SECOND
from cronwise.core.time.names import short_day


def with_local_times(text: str, now: int) -> str:
    """Rewrite the instants in stored text as short times."""

    def write(local: datetime) -> str:
        this_year = datetime.fromtimestamp(now // SECOND, local.tzinfo).year
        return format_date(local, local.year != this_year, local.second > 0)

    return _rewrite_instants(text, write)


def with_offsets(text: str) -> str:
    """Rewrite the instants in an option's value so that they read as local, and stay exact."""
    return _rewrite_instants(text, lambda local: local.isoformat().replace("+00:00", "Z"))


def _rewrite_instants(text: str, write: Callable[[datetime], str]) -> str:
    """In this machine's zone or, on a page, in the viewer's."""
    zone = None
    if (name := page_zone()) and name != "local":
        from zoneinfo import ZoneInfo

        zone = ZoneInfo(name)

    def rewrite(match: re.Match[str]) -> str:
        try:
            return write(datetime.fromisoformat(match[0]).astimezone(zone))
        except (ValueError, OverflowError):
            return match[0]

    return re.sub(r"(?<![\w/-])\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{3})?Z(?![\w/-])", rewrite, text)


def format_date(local: datetime, with_year: bool, seconds: bool) -> str:
    year = f" {local.year}" if with_year else ""
    return f"{short_day(local)}{year} {local.time().isoformat('seconds' if seconds else 'minutes')}"
