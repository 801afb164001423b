"""Which days of a month the two day fields of a cron expression match."""

from calendar import monthrange
from datetime import datetime, timedelta
from functools import lru_cache

from cronwise.core.schedule.cron.parser import DayRule


@lru_cache(maxsize=2048)
def matching_days(rule: DayRule, year: int, month: int) -> tuple[int, ...]:
    weekday_of_first, length = monthrange(year, month)  # Counted from Monday.
    days = range(1, length + 1)
    by_date = set(rule.days).intersection(days)
    by_weekday = {day for day in days if (weekday_of_first + day) % 7 in rule.weekdays}
    for term in rule.special_days:
        if term == "LW":
            by_date |= _ask_croniter(f"{length}W * *", year, month)
        elif term == "L" or int(term[:-1]) <= length:
            by_date |= _ask_croniter(f"{term} * *", year, month)
    for term in rule.special_weekdays:
        by_weekday |= _ask_croniter(f"* * {term}", year, month)
    return tuple(sorted(by_date | by_weekday if rule.either else by_date & by_weekday))


def _ask_croniter(day_fields: str, year: int, month: int) -> set[int]:
    """Ask about one term at a time, since croniter ignores plain values beside a special one."""
    from croniter import croniter  # It takes 45 ms to import, and plain expressions do not need it.

    eve = datetime(year, month, 1) - timedelta(hours=1)
    found: datetime = croniter(f"0 0 {day_fields}", eve).get_next(datetime)
    return {found.day} if (found.year, found.month) == (year, month) else set()
