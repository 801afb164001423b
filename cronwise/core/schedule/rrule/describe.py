"""A recurrence rule in words."""

from cronwise.core.schedule.rrule.days import day_filter
from cronwise.core.schedule.rrule.expansion import RuleWalls
from cronwise.core.schedule.rrule.parser import FREQUENCIES, WITHIN_A_DAY
from cronwise.core.text import counted, listed
from cronwise.core.time.instants import END_OF_TIME, from_wall
from cronwise.core.time.names import MONTHS, WEEKDAYS
from cronwise.core.time.zones import instant_to_wall

_UNITS = ("second", "minute", "hour", "day", "week", "month", "year")
_MOST_TIMES_LISTED = 6


def describe_rule(walls: RuleWalls, zone: str) -> str:
    rule, start = walls.rule, from_wall(walls.start)
    unit, days = _UNITS[FREQUENCIES.index(rule.freq)], day_filter(rule, start.date())
    words = [f"every {unit if rule.interval == 1 else counted(rule.interval, unit)}"]
    if days.byday and days.byday != tuple((day, 0) for day in range(7)):
        names = ((WEEKDAYS[(day + 1) % 7], nth) for day, nth in days.byday)
        words.append(f"on {listed([f'the {_nth(n)} {day}' if n else day for day, n in names])}")
    for values, noun in (
        (days.bymonthday, "day of the month"),
        (days.byyearday, "day of the year"),
        (days.byweekno, "week"),
    ):
        if values:
            words.append(f"{'in' if noun == 'week' else 'on'} the {_nths(values)} {noun}")
    if 0 < len(days.bymonth) < len(MONTHS):
        words.append(f"in {listed([MONTHS[month - 1] for month in days.bymonth])}")
    words += _times(walls)
    if rule.bysetpos:
        words.append(f"but only the {_nths(rule.bysetpos)} of those in each {unit}")
    text = " ".join(words)
    if rule.until is not None:
        last = from_wall(
            instant_to_wall(min(rule.until, END_OF_TIME), zone) if rule.until_is_utc else rule.until
        )
        text += f", until {last.day} {MONTHS[last.month - 1]} {last.year}"
    return f"{text}, {counted(rule.most, 'time')}" if rule.most else text


def _times(walls: RuleWalls) -> list[str]:
    rule, start = walls.rule, from_wall(walls.start)
    if rule.freq not in WITHIN_A_DAY:
        hours, minutes = rule.byhour or (start.hour,), rule.byminute or (start.minute,)
        seconds = rule.bysecond or (start.second,)
        if len(hours) * len(minutes) * len(seconds) <= _MOST_TIMES_LISTED:
            times = (
                f"{h:02}:{m:02}" + f":{s:02}" * bool(s)
                for h in hours
                for m in minutes
                for s in seconds
            )
            return [f"at {listed(list(times))}"]
    parts = {"hour": rule.byhour, "minute": rule.byminute, "second": rule.bysecond}
    return [f"at {noun} {listed([*map(str, by)])}" for noun, by in parts.items() if by]


def _nths(numbers: tuple[int, ...]) -> str:
    return listed([_nth(each) for each in sorted(numbers, key=lambda each: (each < 0, each))])


def _nth(number: int) -> str:
    if number < 0:
        return "last" if number == -1 else f"{_nth(-number)} last"
    ending = "th" if 10 < number % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{ending}"
