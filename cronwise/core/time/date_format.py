"""The one format of dates for people, `Mon 4 Jan 2027 09:00:00`, which commands also accept.

The runner loads this, so it must not import the zones, which need dateutil.
"""

import re
import time
from datetime import datetime

from cronwise.core.time.durations import SECOND
from cronwise.core.time.names import short_day


def with_local_times(text: str, now: int) -> str:
    """Rewrite the ISO 8601 instants in stored text as short times in this machine's zone."""

    def rewrite(match: re.Match[str]) -> str:
        try:
            local = datetime.fromisoformat(match[0]).astimezone()
        except (ValueError, OverflowError):
            return match[0]
        return format_date(
            local, local.year != time.localtime(now // SECOND).tm_year, local.second > 0
        )

    return re.sub(r"(?<![\w/-])\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{3})?Z(?![\w/-])", rewrite, text)


def format_date(local: datetime, with_year: bool, seconds: bool) -> str:
    year = f" {local.year}" if with_year else ""
    return f"{short_day(local)}{year} {local.time().isoformat('seconds' if seconds else 'minutes')}"
