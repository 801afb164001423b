"""The cron expression that means the same as a calendar expression, where there is one."""

from itertools import groupby

from cronwise.core.schedule.cron.parser import (
    DAY_FIELD,
    HOUR_FIELD,
    MINUTE_FIELD,
    MONTH_FIELD,
    SECOND_FIELD,
    YEAR_FIELD,
    Field,
)
from cronwise.core.schedule.on_calendar.parser import Event


def as_cron(event: Event) -> str | None:
    """The zone is left to the caller."""
    any_weekday = len(event.weekdays) == 7
    if event.days[0] < -1 or not (any_weekday or len(event.days) == 31):
        return None  # Cron takes a date or a weekday, where systemd needs both.
    # A leading `*` in the hour or minute would change what happens when the clocks change.
    fields = [
        _field(event.minutes, MINUTE_FIELD, event.wildcard),
        _field(event.hours, HOUR_FIELD, event.wildcard),
        "L" if event.days == (-1,) else _field(event.days, DAY_FIELD),
        _field(event.months, MONTH_FIELD),
        "*" if any_weekday else _ranges(tuple(sorted((day + 1) % 7 for day in event.weekdays))),
    ]
    second, year = _field(event.seconds, SECOND_FIELD), _field(event.years, YEAR_FIELD)
    return " ".join(fields if (second, year) == ("0", "*") else [second, *fields, year])


def _field(values: tuple[int, ...], field: Field, may_use_star: bool = True) -> str:
    step = values[1] - values[0] if len(values) > 1 else 0
    if not step or values != tuple(range(values[0], values[-1] + 1, step)):
        return _ranges(values)
    if may_use_star and values[0] == field.low and values[-1] + step > field.high:
        return "*" if step == 1 else f"*/{step}"
    return f"{values[0]}-{values[-1]}/{step}" if step > 1 and len(values) > 3 else _ranges(values)


def _ranges(values: tuple[int, ...]) -> str:
    terms = []
    for _, group in groupby(enumerate(values), key=lambda pair: pair[1] - pair[0]):
        run = [str(value) for _, value in group]
        terms += [f"{run[0]}-{run[-1]}"] if len(run) > 2 else run
    return ",".join(terms)
