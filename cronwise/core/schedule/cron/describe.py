"""Describing a cron pattern in words. It uses the expanded values, so it matches what will run."""

from collections.abc import Callable, Sequence
from itertools import groupby, product

from cronwise.core.schedule.cron.parser import CronPattern, DayRule
from cronwise.core.text import listed
from cronwise.core.time.names import MONTHS, WEEKDAYS, time_of_day

_MOST_TIMES_LISTED = 6
_ORDINALS = ("first", "second", "third", "fourth", "fifth")


def describe_cron(pattern: CronPattern) -> str:
    times, days = _times(pattern), _days(pattern.days)
    parts = [times, days or ("every day" if times.startswith("at ") else "")]
    if len(pattern.months) < 12:
        parts.append("in " + _ranges(pattern.months, lambda month: MONTHS[month - 1]))
    if pattern.years:
        parts.append("in " + _ranges(pattern.years))
    return " ".join(part for part in parts if part)


def _times(pattern: CronPattern) -> str:
    hours, minutes, seconds = pattern.hours, pattern.minutes, pattern.seconds
    if len(hours) * len(minutes) * len(seconds) <= _MOST_TIMES_LISTED:
        return "at " + listed([time_of_day(*time) for time in product(hours, minutes, seconds)])

    if seconds == (0,):
        words = _every(minutes, 60, "minute")
    elif len(minutes) == 60:
        words = _every(seconds, 60, "second") or f"every minute at second {_ranges(seconds)}"
    else:
        words = f"every hour at second {_ranges(seconds)} of minute {_ranges(minutes)}"
    if not words:
        past = "" if minutes == (0,) else " at " + _ranges(minutes, lambda minute: f":{minute:02}")
        if whole_day := _every(hours, 24, "hour"):
            return whole_day + past
        words = "every hour" + past

    if len(hours) == 24:
        return words
    if hours[-1] - hours[0] == len(hours) - 1:
        first = time_of_day(hours[0], minutes[0], seconds[0])
        return f"{words} from {first} to {time_of_day(hours[-1], minutes[-1], seconds[-1])}"
    return f"{words} in hours {_ranges(hours)}"


def _every(values: Sequence[int], cycle: int, unit: str) -> str:
    """A phrase such as `every 15 minutes`, if the steps are equal through the whole cycle."""
    step = cycle // len(values)
    if len(values) < 2 or cycle % step or tuple(values) != tuple(range(0, cycle, step)):
        return ""
    return f"every {unit}" if step == 1 else f"every {step} {unit}s"


def _days(rule: DayRule) -> str:
    any_date, any_weekday = len(rule.days) == 31, len(rule.weekdays) == 7
    if (any_date or any_weekday) if rule.either else (any_date and any_weekday):
        return ""
    dates = [f"day {_ranges(rule.days)}"] if rule.days else []
    by_date = listed(dates + [_special_day(term) for term in rule.special_days]) + " of the month"
    from_monday = sorted(day or 7 for day in rule.weekdays)
    weekdays = [_ranges(from_monday, lambda day: WEEKDAYS[day % 7])] if from_monday else []
    by_weekday = listed(weekdays + [_special_weekday(term) for term in rule.special_weekdays])
    if any_date or any_weekday:
        return f"on {by_weekday if any_date else by_date}"
    if rule.either:
        return f"on {by_date}, and also on {by_weekday}"
    return f"on {by_date}, but only on {by_weekday}"


def _special_day(term: str) -> str:
    named = {"L": "the last day", "LW": "the last weekday"}
    return named.get(term) or f"the weekday nearest day {term[:-1]}"


def _special_weekday(term: str) -> str:
    if term.startswith("L"):
        return f"the last {WEEKDAYS[int(term[1])]} of the month"
    return f"the {_ORDINALS[int(term[2]) - 1]} {WEEKDAYS[int(term[0])]} of the month"


def _ranges(values: Sequence[int], name: Callable[[int], str] = str) -> str:
    parts = []
    for _, group in groupby(enumerate(values), key=lambda pair: pair[1] - pair[0]):
        names = [name(value) for _, value in group]
        parts += [f"{names[0]} to {names[-1]}"] if len(names) > 2 else names
    return listed(parts)
