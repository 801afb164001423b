"""The times of day in a schedule, as seconds since midnight."""

import re
from itertools import product

from cronwise.core.audience import flag
from cronwise.core.errors import BadInput
from cronwise.core.schedule.words.recurrence import Recurrence
from cronwise.core.schedule.words.vocabulary import Ambiguous
from cronwise.core.text import quoted
from cronwise.core.time.names import time_of_day

HOUR, NOON, DAY = 3600, 12 * 3600, 24 * 3600
_CLOCK = r"([0-9]{1,2}?)(?:[:.]?([0-9]{2})(?::([0-9]{2}))?)?(?: ([ap])m)?"
_ON_EITHER_CLOCK = r"(?:[1-9]|1[01])(?:[:.][0-9:]+)?"


def format_clock(time: int) -> str:
    return time_of_day(time // HOUR, time // 60 % 60, time % 60)


def read_clocks(typed: list[str], part_of_day: str | None = None) -> list[int]:
    """A time without am or pm is on the 24-hour clock, unless its neighbour casts doubt on that."""
    times = [_read_clock(each) for each in typed]
    for index, (text, time) in enumerate(zip(typed, times, strict=True)):
        if part_of_day in ("evening", "night") and re.fullmatch(r"12([:.].*)?(?<!m)", text):
            times[index] -= NOON
        elif not re.fullmatch(_ON_EITHER_CLOCK, text):
            continue
        elif part_of_day:
            is_early = part_of_day == "morning" or (part_of_day == "night" and time < 6 * HOUR)
            times[index] += 0 if is_early else NOON
        elif (
            (index and time <= times[index - 1] < time + NOON)
            or any(  # `9 to 5`
                later.endswith("pm") and time + NOON < _read_clock(later)  # `2 and 5pm`
                for later in typed[index + 1 :]
            )
        ):
            raise Ambiguous(text, format_clock(time), format_clock(time + NOON))
    return times


def _read_clock(text: str) -> int:
    if match := re.fullmatch(_CLOCK, text):
        hour, minute, second = (int(part or 0) for part in match.groups()[:3])
        if minute < 60 and second < 60 and (1 <= hour <= 12 if match[4] else hour < 24):
            hour = hour % 12 + 12 * (match[4] == "p") if match[4] else hour
            return hour * HOUR + minute * 60 + second
    raise BadInput(
        f"{quoted(text)} is not a time of day.", "Write it like 9, 17:30, 9.30pm or midnight."
    )


def times_of_day(said: Recurrence) -> list[int]:
    """Every time at which it runs on one of its days. Steps begin anew each day."""
    if said.step is None:
        if said.window or ((said.minutes or said.seconds) and not said.hours):
            raise BadInput(
                "it does not say how often to run within the day.",
                "Write it like 'hour at :15' or '15 minutes from 9 to 17'.",
            )
        parts = product(said.hours, said.minutes or [0], said.seconds or [0])
        return sorted({*said.times, *(h * HOUR + m * 60 + s for h, m, s in parts)}) or [0]

    whole = HOUR if said.minutes else 60 if said.seconds else 1
    if said.times or said.step % whole or said.step > DAY:
        raise BadInput(
            "its interval does not fit its days or times.",
            f"Give the interval with {flag('start')}, or write it like '2 hours from 9 to 17'.",
        )
    first, last = said.window or (0, DAY - 1)
    last += DAY * (last <= first)  # It goes past midnight.
    within = [m * 60 + s for m, s in product(said.minutes or [0], said.seconds or [0])]
    starts = range(first - first % whole, last + 1, said.step)
    times = {time % DAY for time in map(sum, product(starts, within)) if first <= time <= last}
    if found := sorted(time for time in times if not said.hours or time // HOUR in said.hours):
        return found
    raise BadInput("none of its times is within its hours.")
