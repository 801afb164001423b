"""Using BYSETPOS for times such as 9:00 and 17:30, which BYHOUR and BYMINUTE cannot give alone."""

from collections.abc import Sequence

from cronwise.core.schedule.rrule.parser import Rule

MOST_POSITIONS = 366


def positions_on_each_day(rule: Rule, wanted: Sequence[int], times_a_day: int) -> list[int]:
    """The BYSETPOS that keeps the times with these indexes on every day of the rule."""
    if rule.freq == "DAILY":
        return sorted(i + 1 if i < MOST_POSITIONS else i - times_a_day for i in wanted)
    days = range(_most_days_in_a_period(rule))
    return [day * times_a_day + index + 1 for day in days for index in wanted]


def _most_days_in_a_period(rule: Rule) -> int:
    if rule.freq == "WEEKLY":
        return len(rule.byday) or 1
    months = 1 if rule.freq == "MONTHLY" else len(rule.bymonth) or 12
    in_a_month = len(rule.bymonthday) or sum(1 if nth else 5 for _, nth in rule.byday) or 31
    return months * in_a_month
