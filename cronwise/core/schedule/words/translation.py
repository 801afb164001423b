"""Writing a schedule in words as a cron line, or as a rule where cron cannot express it."""

from dataclasses import replace
from functools import lru_cache
from itertools import groupby

from cronwise.core.errors import BadInput
from cronwise.core.schedule.rrule.parser import WEEKDAY_CODES, parse_rule
from cronwise.core.schedule.rrule.positions import MOST_POSITIONS, positions_on_each_day
from cronwise.core.schedule.words.clocks import DAY, HOUR, times_of_day
from cronwise.core.schedule.words.grammar import not_a_schedule, read_recurrence
from cronwise.core.schedule.words.recurrence import WORKING_DAYS, Recurrence
from cronwise.core.schedule.words.vocabulary import Ambiguous
from cronwise.core.text import quoted

_FIXED_LENGTHS = {"day": DAY, "week": 7 * DAY}
_FREQUENCIES = {"day": "DAILY", "week": "WEEKLY", "month": "MONTHLY", "year": "YEARLY"}

Fields = tuple[list[int], list[int], list[int]]  # Hours, minutes and seconds.


@lru_cache(maxsize=1024)
def translate(text: str) -> tuple[str, str]:
    """The option that the words mean, which is `every`, `cron` or `rrule`, and its value."""
    said = read_recurrence(text)
    if said.step and said == Recurrence(step=said.step):
        return "every", f"{said.step}s"
    if said.unit in _FIXED_LENGTHS and said == Recurrence(said.unit, said.interval):
        return "every", f"{said.interval * _FIXED_LENGTHS[said.unit]}s"
    said, times = _with_days(said, text), times_of_day(said)
    hours, minutes, seconds = (
        sorted({time // size % cycle for time in times})
        for size, cycle in ((HOUR, 24), (60, 60), (1, 60))
    )
    is_grid = len(times) == len(hours) * len(minutes) * len(seconds)
    if is_grid and _cron_has_its_days(said):
        return "cron", _cron(said, (hours, minutes, seconds))
    return "rrule", _rule(said, (hours, minutes, seconds), times, text)


def _with_days(said: Recurrence, text: str) -> Recurrence:
    """Fill in the days and months that its unit implies."""
    in_month = said.by_date or said.nth_weekdays
    if said.unit == "day" and said.interval % 7 == 0 and said.weekdays:
        said = replace(said, unit="week", interval=said.interval // 7)
    if said.unit == "week" and not said.weekdays and not in_month:
        fix = "Name it, as in 'monday at 9' or '2 weeks on friday at 16:00'."
        raise BadInput(f"{quoted(text)} does not say on which day of the week.", fix)
    if said.unit == "week" and in_month:
        raise not_a_schedule(text, "Write it like 'week on monday' or 'month on the 1st'.")
    if said.unit in ("month", "quarter", "year") and said.weekdays and not in_month:
        raise Ambiguous(text, "it like 'first monday of the month'", "like 'monday' for each one")
    if said.unit in ("month", "quarter", "year") and said.step and not in_month:
        raise not_a_schedule(text)  # Such as `1 month 2 hours`.
    if not (in_month or said.weekdays or said.step) and said.unit != "day":
        said = replace(said, dates={1}) if said.unit or (said.months and not said.years) else said
    if said.unit in ("quarter", "year") and not said.months:
        places = {*said.dates, *said.nth_working_days, *(nth for nth, _ in said.nth_weekdays)}
        from_end = {place < 0 for place in places}
        if len(from_end) > 1 or (said.unit == "quarter" and said.interval > 1):
            raise not_a_schedule(text, "Name the months, as in 'the 1st of jan and jul'.")
        size = 3 if said.unit == "quarter" else 12
        said = replace(said, months=set(range(size if True in from_end else 1, 13, size)))
    return said


def _cron_has_its_days(said: Recurrence) -> bool:
    return (
        said.interval == 1
        and all(date >= -1 for date in said.dates)
        and all(nth >= -1 for nth, _ in said.nth_weekdays)
        and said.nth_working_days <= {1, -1}
        and not (said.by_date and said.by_weekday and not said.either)
    )


def _cron(said: Recurrence, fields: Fields) -> str:
    # With `*`, a job follows the clock when it changes, which suits only an interval.
    hour, minute, second = (
        (said.step and _steps(values, cycle)) or _ranges(values)
        for values, cycle in zip(fields, (24, 60, 60), strict=True)
    )
    dates = [_ranges(sorted(said.dates - {-1})), "L" * (-1 in said.dates)]
    dates += ["LW" if nth < 0 else "1W" for nth in sorted(said.nth_working_days)]
    dates += [f"{date}W" for date in sorted(said.nearest_working_days)]
    weekdays = [_ranges(sorted(said.weekdays))]
    weekdays += [f"{day}L" if n < 0 else f"{day}#{n}" for n, day in sorted(said.nth_weekdays)]
    date, weekday = (",".join(filter(None, terms)) or "*" for terms in (dates, weekdays))
    line = f"{minute} {hour} {date} {_ranges(sorted(said.months)) or '*'} {weekday}"
    if second == "0" and not said.years:
        return line
    return f"{second} {line} {_ranges(sorted(said.years)) or '*'}"


def _steps(values: list[int], cycle: int) -> str:
    if len(values) > 1 and values == list(range(0, cycle, values[1])):
        return "*" if values[1] == 1 else f"*/{values[1]}"
    return ""


def _ranges(values: list[int]) -> str:
    terms = []
    for _, group in groupby(enumerate(values), key=lambda pair: pair[1] - pair[0]):
        run = [str(value) for _, value in group]
        terms += [f"{run[0]}-{run[-1]}"] if len(run) > 2 else run
    return ",".join(terms)


def _rule(said: Recurrence, fields: Fields, times: list[int], text: str) -> str:
    too_much = BadInput(
        f"{quoted(text)} is more than one cron line or rule can express.",
        "Split it into two jobs.",
    )
    counts_in_month = said.nth_weekdays or said.nth_working_days
    unit = said.unit if said.interval > 1 else "month" if counts_in_month else "day"
    if (
        said.years
        or said.nearest_working_days
        or unit not in _FREQUENCIES
        or (said.either and said.by_date and said.by_weekday)
        or (counts_in_month and unit == "day")
        or (said.nth_working_days and (said.dates or said.by_weekday or unit != "month"))
    ):
        raise too_much
    weekdays = sorted((day - 1) % 7 for day in said.weekdays)  # A rule counts from Monday.
    weekdays = sorted(day - 1 for day in WORKING_DAYS) if said.nth_working_days else weekdays
    numbered = [f"{nth}{WEEKDAY_CODES[day - 1]}" for nth, day in sorted(said.nth_weekdays)]
    parts: dict[str, list[int] | list[str]] = {
        "FREQ": [_FREQUENCIES[unit]],
        "INTERVAL": [said.interval] * (said.interval > 1),
        # Weeks end on its last day, so that the first run is on the coming such day.
        "WKST": [WEEKDAY_CODES[(weekdays[-1] + 1) % 7]] if unit == "week" else [],
        "BYMONTH": sorted(said.months),
        "BYMONTHDAY": sorted(said.dates),
        "BYDAY": [*(WEEKDAY_CODES[day] for day in weekdays), *numbered],
        **dict(zip(("BYHOUR", "BYMINUTE", "BYSECOND"), fields, strict=True)),
    }
    rule = ";".join(f"{name}={','.join(map(str, by))}" for name, by in parts.items() if by)

    # A rule has every combination of its hours, minutes and seconds, so pick out the wanted ones.
    hours, minutes, seconds = fields
    grid = [h * HOUR + m * 60 + s for h in hours for m in minutes for s in seconds]
    chosen = set(times)
    wanted = [index for index, time in enumerate(grid) if time in chosen]
    if said.nth_working_days:
        firsts = [(nth - 1 if nth > 0 else nth) * len(grid) for nth in said.nth_working_days]
        positions = sorted(first + index + (first >= 0) for first in firsts for index in wanted)
    elif len(wanted) < len(grid):
        positions = positions_on_each_day(parse_rule(rule), wanted, len(grid))
    else:
        return rule
    if max(map(abs, positions)) > MOST_POSITIONS:
        raise too_much
    return f"{rule};BYSETPOS={','.join(map(str, positions))}"
