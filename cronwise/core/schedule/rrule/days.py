"""The days of one year that pass a rule's BY parts, as dateutil finds them.

dateutil is asked for a single period of a yearly rule, so it can neither replay nor search on.
"""

from calendar import isleap
from datetime import date, datetime
from functools import lru_cache
from typing import NamedTuple

from cronwise.core.schedule.rrule.parser import Rule

_NO_SECOND_PERIOD = 10_000


class DayFilter(NamedTuple):
    byday: tuple[tuple[int, int], ...]
    bymonthday: tuple[int, ...]
    byyearday: tuple[int, ...]
    byweekno: tuple[int, ...]
    bymonth: tuple[int, ...]
    wkst: int


def day_filter(rule: Rule, start: date) -> DayFilter:
    """What the rule leaves open is as on its first day."""
    byday, bymonthday, bymonth = rule.byday, rule.bymonthday, rule.bymonth
    if not (byday or bymonthday or rule.byyearday):
        if rule.freq == "WEEKLY" or rule.byweekno:
            byday = ((start.weekday(), 0),)
        elif rule.freq in ("MONTHLY", "YEARLY"):
            bymonthday = (start.day,)
            bymonth = bymonth or ((start.month,) if rule.freq == "YEARLY" else ())
    if rule.freq == "MONTHLY":  # With months named, `2TU` counts within each.
        bymonth = bymonth or tuple(range(1, 13))
    if not (byday or bymonthday or rule.byyearday):
        byday = tuple((weekday, 0) for weekday in range(7))
    return DayFilter(byday, bymonthday, rule.byyearday, rule.byweekno, bymonth, rule.wkst)


def days_of_year(days: DayFilter, year: int) -> tuple[int, ...]:
    """Counted from 1 January, which is 0."""
    return _expand(days, _YEAR_OF_SHAPE[_shape(year)])


def _shape(year: int) -> tuple[int, bool, bool]:
    return date(year, 1, 1).weekday(), isleap(year), isleap(year - 1)


_YEAR_OF_SHAPE = {_shape(year): year for year in range(2001, 2029)}


@lru_cache(maxsize=4096)
def _expand(days: DayFilter, year: int) -> tuple[int, ...]:
    from dateutil.rrule import YEARLY, rrule, weekday

    # dateutil takes `MO,2TU` for days that are both, and fails on a ninth Monday of a month.
    most = 5 if days.bymonth else 53
    plain = [weekday(day) for day, nth in days.byday if not nth]
    numbered = [weekday(day, nth) for day, nth in days.byday if 0 < abs(nth) <= most]
    first, found = datetime(year, 1, 1), set()
    for weekdays in filter(None, (plain, numbered)) if days.byday else [None]:
        found |= {
            (each - first).days
            for each in rrule(
                YEARLY,
                first,
                _NO_SECOND_PERIOD,
                days.wkst,
                bymonth=days.bymonth or None,
                bymonthday=days.bymonthday or None,
                byyearday=days.byyearday or None,
                byweekno=days.byweekno or None,
                byweekday=weekdays,
            )
        }
    return tuple(sorted(found))
