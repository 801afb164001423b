"""The days of one year that match a rule's BY parts, computed with dateutil.

dateutil is given only one period of a yearly rule, so it never replays the rule from its start or
searches without end.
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
    """The parts that the rule leaves out are taken from its first day."""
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
    """The matching days of the year, where 1 January is 0."""
    return _expand(days, _YEAR_OF_TYPE[_year_type(year)])


def _year_type(year: int) -> tuple[int, bool, bool]:
    return date(year, 1, 1).weekday(), isleap(year), isleap(year - 1)


_YEAR_OF_TYPE = {_year_type(year): year for year in range(2001, 2029)}


@lru_cache(maxsize=4096)
def _expand(days: DayFilter, year: int) -> tuple[int, ...]:
    from dateutil.rrule import YEARLY, rrule, weekday

    # dateutil reads `MO,2TU` as days that match both, and fails on a month's ninth Monday.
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
