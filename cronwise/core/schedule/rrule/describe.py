"""A recurrence rule in words."""

from itertools import product

from cronwise.core.schedule.rrule.days import day_filter
from cronwise.core.schedule.rrule.expansion import RuleWalls
from cronwise.core.schedule.rrule.parser import FREQUENCIES, WITHIN_A_DAY, Rule
from cronwise.core.schedule.rrule.positions import positions_on_each_day
from cronwise.core.text import counted, listed
from cronwise.core.time.durations import DAY, HOUR, MINUTE, SECOND, format_duration
from cronwise.core.time.instants import END_OF_TIME, from_wall
from cronwise.core.time.names import MONTHS, WEEKDAYS, time_of_day
from cronwise.core.time.zones import instant_to_wall

_UNITS = ("second", "minute", "hour", "day", "week", "month", "year")
_MOST_TIMES_LISTED = 6


def describe_rule(walls: RuleWalls, zone: str) -> str:
    rule, start = walls.rule, from_wall(walls.start)
    unit, days = _UNITS[FREQUENCIES.index(rule.freq)], day_filter(rule, start.date())
    words = [f"every {unit if rule.interval == 1 else counted(rule.interval, unit)}"]
    if days.byday == tuple((day, 0) for day in range(5)):
        words.append("on Monday to Friday")
    elif days.byday and days.byday != tuple((day, 0) for day in range(7)):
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
    picked = _picked_times(walls.rule)
    words += [picked] if picked else _times(walls)
    if picked and picked.startswith("every") and words[0] == "every day":
        words = [picked, *words[1:-1]]
    if rule.bysetpos and not picked:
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
            return [
                f"at {listed([time_of_day(*time) for time in product(hours, minutes, seconds)])}"
            ]
    parts = {"hour": rule.byhour, "minute": rule.byminute, "second": rule.bysecond}
    return [f"at {noun} {listed([*map(str, by)])}" for noun, by in parts.items() if by]


def _picked_times(rule: Rule) -> str | None:
    """The times of day, if all that BYSETPOS does is to pick the same ones on each day."""
    if not rule.bysetpos or rule.freq in WITHIN_A_DAY or rule.byyearday or rule.byweekno:
        return None
    grid = list(product(rule.byhour, rule.byminute, rule.bysecond))
    wanted = sorted(
        {n - 1 if n > 0 else len(grid) + n for n in rule.bysetpos if abs(n) <= len(grid)}
    )
    if not wanted or tuple(positions_on_each_day(rule, wanted, len(grid))) != rule.bysetpos:
        return None
    clocks = [time_of_day(*grid[index]) for index in wanted]
    times = [h * HOUR + m * MINUTE + s * SECOND for h, m, s in map(grid.__getitem__, wanted)]
    gaps = [(time - times[index - 1]) % DAY for index, time in enumerate(times)]
    first = gaps.index(max(gaps))  # The range may go past midnight.
    steps = {gap for index, gap in enumerate(gaps) if index != first}
    if len(clocks) > _MOST_TIMES_LISTED and len(steps) == 1:
        return f"every {format_duration(steps.pop())} from {clocks[first]} to {clocks[first - 1]}"
    return f"at {listed(clocks)}"


def _nths(numbers: tuple[int, ...]) -> str:
    return listed([_nth(each) for each in sorted(numbers, key=lambda each: (each < 0, each))])


def _nth(number: int) -> str:
    if number < 0:
        return "last" if number == -1 else f"{_nth(-number)} last"
    ending = "th" if 10 < number % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{ending}"
