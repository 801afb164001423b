"""Lengths of time, held as whole milliseconds."""

import re

from cronwise.core.errors import BadInput
from cronwise.core.text import quoted

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
LONGEST = 36_500 * DAY

_UNITS = {
    word: size
    for size, words in {
        1: "ms msec msecs millisecond milliseconds",
        SECOND: "s sec secs second seconds",
        MINUTE: "m min mins minute minutes",
        HOUR: "h hr hrs hour hours",
        DAY: "d day days",
        7 * DAY: "w wk wks week weeks",
    }.items()
    for word in words.split()
}
_NUMBER = r"(?:\d+(?:\.\d*)?|\.\d+)"
_PART = rf"({_NUMBER})\s*([a-z]+)(?:\s*,\s*|\s+and\s+|\s+)?"
_UNIT_SYMBOLS = (("d", DAY), ("h", HOUR), ("m", MINUTE), ("s", SECOND), ("ms", 1))


def parse_duration(text: str) -> int:
    """Read `90s`, `1h30m`, `1.5h`, `5 minutes`, `PT5M`, or a bare number of seconds."""
    words = text.strip().lower()
    if re.fullmatch(r"p[\d.wd]*(t[\d.hms]+)?", words):
        words = words[1:].replace("t", "")
    elif words in _UNITS and len(words) > 2 and not words.endswith("s"):
        words = f"1 {words}"  # `--every hour`
    elif re.fullmatch(r"[\d.]+", words):
        words += "s"

    parts = re.findall(_PART, words) if len(words) <= 100 else []
    if any(unit in ("mo", "month", "months", "y", "year", "years") for _, unit in parts):
        raise BadInput(f"{quoted(text)} has no fixed length.", "Give days, or use a cron schedule.")
    if not parts or re.sub(_PART, "", words) or any(unit not in _UNITS for _, unit in parts):
        raise BadInput(f"{quoted(text)} is not a duration.", "Write it like 90s, 1h30m or 2d.")
    total = sum(float(number) * _UNITS[unit] for number, unit in parts)
    if total > LONGEST:
        raise BadInput(f"{quoted(text)} is longer than the limit of 100 years.")
    return round(total)


def format_duration(length: int) -> str:
    """The exact length, in a form that `parse_duration` reads back."""
    parts = []
    for unit, size in _UNIT_SYMBOLS:
        whole, length = divmod(length, size)
        if whole:
            parts.append(f"{whole}{unit}")
    return "".join(parts) or "0s"


def rough_duration(length: int) -> str:
    """The two largest units, for people: `3h 12m`."""
    if length < SECOND:
        return f"{length}ms"
    if length < 10 * SECOND:
        return f"{round(length / SECOND, 1):g}s"
    length = round(length / SECOND) * SECOND
    first = next(index for index, (_, size) in enumerate(_UNIT_SYMBOLS) if length >= size)
    (unit, size), (next_unit, next_size) = _UNIT_SYMBOLS[first : first + 2]
    whole, rest = divmod(length, size)
    return f"{whole}{unit}" + (f" {rest // next_size}{next_unit}" if rest >= next_size else "")


def to_seconds(length: int) -> int | float:
    return length // SECOND if length % SECOND == 0 else length / SECOND
