"""The weekdays of Quartz and AWS, which count from Sunday as 1 to Saturday as 7."""

import re
from contextlib import suppress

from cronwise.core.errors import BadInput
from cronwise.core.schedule.cron.parser import parse_cron
from cronwise.core.time.names import WEEKDAYS

_DAY_NUMBER = r"(?<![/#0-9])0?([1-7])(?![0-9])"
_ZERO = r"(?<![/#0-9])0+(?![0-9])"


def with_named_weekdays(fields: list[str]) -> list[str]:
    """Five or seven fields of Quartz's, with weekdays that cron reads in the same way."""
    place = 4 if len(fields) == 5 else 5
    if re.search(_ZERO, fields[place]):  # Quartz has no such day, so these are cron's numbers.
        return fields
    named = re.sub(_DAY_NUMBER, lambda day: WEEKDAYS[int(day[1]) - 1][:3].upper(), fields[place])
    named = re.sub(r"(^|,)([A-Za-z]+)/", r"\1\2-SAT/", named)  # Cron would go on to Sunday.
    return [*fields[:place], "SAT" if named.upper() == "L" else named, *fields[place + 1 :]]


def quartz_warning(expression: str) -> str | None:
    """Quartz and AWS need a `?` for the day of the month here, and cron users seldom write one."""
    fields = expression.split()
    if len(fields) not in (5, 7) or fields[2 if len(fields) == 5 else 3] != "?":
        return None
    named = " ".join(with_named_weekdays(fields))
    with suppress(BadInput):
        if parse_cron(named) == parse_cron(expression):
            return None
        return (
            "cron counts Sunday as 0 or 7 and Monday as 1, but Quartz and AWS count Sunday as 1. "
            f"If the schedule comes from one of those, write '{named}'."
        )
    return None
