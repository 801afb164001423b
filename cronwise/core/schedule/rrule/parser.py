"""Reading an RFC 5545 recurrence rule. What the RFC forbids is refused."""

import re
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from cronwise.core.audience import flag
from cronwise.core.errors import BadInput
from cronwise.core.text import listed, quoted, suggestion
from cronwise.core.time.durations import DAY, HOUR, MINUTE, SECOND
from cronwise.core.time.instants import to_wall

WITHIN_A_DAY = {"SECONDLY": SECOND, "MINUTELY": MINUTE, "HOURLY": HOUR}
FREQUENCIES = (*WITHIN_A_DAY, "DAILY", "WEEKLY", "MONTHLY", "YEARLY")
WEEKDAY_CODES = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")

# The lowest and highest value of each part. Parts that allow negative values do not allow zero.
_LISTS = {
    "BYSECOND": (0, 59),
    "BYMINUTE": (0, 59),
    "BYHOUR": (0, 23),
    "BYMONTHDAY": (-31, 31),
    "BYYEARDAY": (-366, 366),
    "BYWEEKNO": (-53, 53),
    "BYMONTH": (1, 12),
    "BYSETPOS": (-366, 366),
}
_PARTS = ("FREQ", "INTERVAL", "COUNT", "UNTIL", "WKST", "BYDAY", *_LISTS)
_NOT_WITH = {
    "BYMONTHDAY": ("WEEKLY",),
    "BYYEARDAY": ("DAILY", "WEEKLY", "MONTHLY"),
    "BYWEEKNO": FREQUENCIES[:-1],
}


class Rule(NamedTuple):
    freq: str
    interval: int = 1
    most: int | None = None  # COUNT
    until: int | None = None  # A wall time, unless `until_is_utc`.
    until_is_utc: bool = False
    wkst: int = 0  # Weekdays count from Monday, which is 0.
    byday: tuple[tuple[int, int], ...] = ()  # Pairs of a weekday and its number, or 0 for all.
    bysecond: tuple[int, ...] = ()
    byminute: tuple[int, ...] = ()
    byhour: tuple[int, ...] = ()
    bymonthday: tuple[int, ...] = ()
    byyearday: tuple[int, ...] = ()
    byweekno: tuple[int, ...] = ()
    bymonth: tuple[int, ...] = ()
    bysetpos: tuple[int, ...] = ()


def tidy_rule(text: str) -> str:
    return "".join(text.upper().split()).removeprefix("RRULE:").strip(";")


@lru_cache(maxsize=4096)
def parse_rule(text: str) -> Rule:
    parts = _parts(tidy_rule(text))
    freq = parts["FREQ"]
    if freq not in FREQUENCIES:
        raise BadInput(f"FREQ={quoted(freq)} is not one of {listed(FREQUENCIES, 'or')}.")
    for name, frequencies in _NOT_WITH.items():
        if name in parts and freq in frequencies:
            raise BadInput(f"{name} cannot go with FREQ={freq}.")
    if "COUNT" in parts and "UNTIL" in parts:
        raise BadInput("a rule ends by COUNT or by UNTIL, not both.")
    if [name for name in parts if name.startswith("BY")] == ["BYSETPOS"]:
        raise BadInput("BYSETPOS picks from what another BY part gives, and there is none.")
    until, is_utc = _until(parts["UNTIL"]) if "UNTIL" in parts else (None, False)
    days = parts["BYDAY"].split(",") if "BYDAY" in parts else []
    rule = Rule(
        freq=freq,
        interval=_number("INTERVAL", parts.get("INTERVAL", "1"), 1, 10**9),
        most=_number("COUNT", parts["COUNT"], 1, 10**9) if "COUNT" in parts else None,
        until=until,
        until_is_utc=is_utc,
        wkst=_weekday("WKST", parts.get("WKST", "MO")),
        byday=tuple(sorted(set(map(_day, days)))),
        **{name.lower(): _numbers(name, parts[name]) for name in _LISTS if name in parts},
    )
    if any(nth for _, nth in rule.byday) and (freq not in ("MONTHLY", "YEARLY") or rule.byweekno):
        raise BadInput("a numbered BYDAY, like 2TU, needs MONTHLY or YEARLY, and no BYWEEKNO.")
    return rule


def _parts(text: str) -> dict[str, str]:
    if "DTSTART" in text:
        raise BadInput(f"give only the rule here, and its DTSTART as {flag('start')}.")
    parts: dict[str, str] = {}
    for part in filter(None, text.split(";")):
        name, equals, value = part.partition("=")
        if not equals or name not in _PARTS:
            hint = suggestion(name, _PARTS) or "Write it like FREQ=WEEKLY;BYDAY=TU."
            raise BadInput(f"{quoted(part)} is no part of a rule.", hint)
        if parts.setdefault(name, value) != value:
            raise BadInput(f"{name} is given twice.")
    if "FREQ" not in parts:
        raise BadInput("a rule needs a FREQ, as in FREQ=WEEKLY;BYDAY=TU.")
    return parts


def _number(name: str, text: str, least: int, most: int) -> int:
    is_number = re.fullmatch(r"[+-]?[0-9]{1,10}", text)
    if not is_number or not least <= int(text) <= most or (least < 0 and not int(text)):
        but = ", other than 0" if least < 0 else ""
        raise BadInput(f"{name}: {quoted(text)} is not a number from {least} to {most:,}{but}.")
    return int(text)


def _numbers(name: str, text: str) -> tuple[int, ...]:
    return tuple(sorted({_number(name, item, *_LISTS[name]) for item in text.split(",")}))


def _weekday(name: str, code: str) -> int:
    if code not in WEEKDAY_CODES:
        raise BadInput(f"{name}: {quoted(code)} is not one of {listed(WEEKDAY_CODES, 'or')}.")
    return WEEKDAY_CODES.index(code)


def _day(text: str) -> tuple[int, int]:
    code = text.lstrip("+-0123456789")
    nth = text.removesuffix(code)
    return _weekday("BYDAY", code), _number("BYDAY", nth, -53, 53) if nth else 0


def _until(text: str) -> tuple[int, bool]:
    """A date without a time includes that whole day."""
    try:
        if not re.fullmatch(r"\d{8}(T\d{6}Z?)?", re.sub("[-:]", "", text)):
            raise ValueError(text)
        wall = to_wall(datetime.fromisoformat(text.removesuffix("Z")))
    except ValueError:
        raise BadInput(f"UNTIL: {quoted(text)} is not like 20270630 or 20270630T090000Z.") from None
    return wall + (0 if "T" in text else DAY - 1), text.endswith("Z")
