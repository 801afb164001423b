"""Reading an `OnCalendar=` expression of systemd.time(7) into explicit lists of values."""

import re
from datetime import UTC, datetime
from functools import lru_cache
from typing import NamedTuple

from cronwise.core.errors import BadInput
from cronwise.core.schedule.cron.parser import (
    DAY_FIELD,
    HOUR_FIELD,
    MINUTE_FIELD,
    MONTH_FIELD,
    SECOND_FIELD,
    YEAR_FIELD,
    Field,
)
from cronwise.core.text import quoted
from cronwise.core.time.names import WEEKDAYS
from cronwise.core.time.zones import is_zone

_SHORTHANDS = {
    "minutely": "*:*",
    "hourly": "*:00",
    "daily": "00:00",
    "weekly": "Mon",
    "monthly": "*-01",
    "quarterly": "01,04,07,10-01",
    **dict.fromkeys(["semiannually", "semi-annually", "biannually", "bi-annually"], "01,07-01"),
    **dict.fromkeys(["yearly", "annually", "anually"], "01-01"),
}
_DAY_FROM_END = Field("day from the month's end", 1, 28)
_WEEKDAY_NUMBERS = {
    spelling: (index - 1) % 7
    for index, name in enumerate(WEEKDAYS)
    for spelling in (name.lower(), name[:3].lower())
}
# To systemd, each is either a zone or the local zone's winter time, depending on the machine.
_AMBIGUOUS_ZONES = ("CET", "EET", "MET", "WET")
_VALUES = r"[0-9*.,/]+"
_EXPRESSION = re.compile(
    r"(?:(?P<weekdays>[a-z][a-z.,-]*)(?: |$))?"
    rf"(?:(?:(?P<year>{_VALUES})-)?(?P<month>{_VALUES})(?P<mark>[-~])(?P<day>{_VALUES})(?: |$))?"
    rf"(?:(?P<hour>{_VALUES}):(?P<minute>{_VALUES})(?::(?P<second>{_VALUES}))?)?"
)
_TERM = re.compile(r"([0-9]{1,9})(?:\.\.([0-9]{1,9}))?(?:/([0-9]{1,9}))?")
_FORM = "Write [WEEKDAYS] [YEAR-MONTH-DAY] [HOUR:MINUTE[:SECOND]] [ZONE], as in 'Mon..Fri 09:00'."


class Event(NamedTuple):
    """A time must match every field."""

    weekdays: tuple[int, ...]  # Monday is 0.
    years: tuple[int, ...]
    months: tuple[int, ...]
    days: tuple[int, ...]  # Negative after `~`, where -1 is the month's last day.
    hours: tuple[int, ...]
    minutes: tuple[int, ...]
    seconds: tuple[int, ...]
    zone: str | None

    @property
    def wildcard(self) -> bool:
        """Whether it follows the clock through a change, as a cron job with `*` there does."""
        return len(self.hours) == 24 or len(self.minutes) == 60

    @property
    def times_a_day(self) -> int:
        return len(self.hours) * len(self.minutes) * len(self.seconds)


@lru_cache(maxsize=1024)
def parse_event(expression: str) -> Event:
    try:
        return _parse(" ".join(expression.split()))
    except BadInput as error:
        raise BadInput(f"in {quoted(expression)}, {error.message}", error.fix) from error


def _parse(text: str) -> Event:
    text, zone = _split_zone(text)
    if stamp := re.fullmatch(r"(.* )?@([0-9]{1,10})", text):
        moment = datetime.fromtimestamp(int(stamp[2]), UTC)
        text, zone = f"{stamp[1] or ''}{moment:%Y-%m-%d %H:%M:%S}", "UTC"
    found = _EXPRESSION.fullmatch(_SHORTHANDS.get(text.lower(), text).lower())
    if not text or not found:
        raise BadInput("the form is not that of a calendar expression.", _FORM)
    second = re.sub(r"(?<=[0-9])\.0+(?![0-9])", "", found["second"] or "0")
    if re.search(r"[0-9]\.[0-9]", second):
        raise BadInput("there is a fraction of a second.", "Use whole seconds.")
    from_end = found["mark"] == "~" and found["day"] != "*"
    return Event(
        weekdays=_weekdays(found["weekdays"] or "mon..sun"),
        years=_values(found["year"] or "*", YEAR_FIELD),
        months=_values(found["month"] or "*", MONTH_FIELD),
        days=_values(found["day"] or "*", _DAY_FROM_END if from_end else DAY_FIELD),
        hours=_values(found["hour"] or "0", HOUR_FIELD),
        minutes=_values(found["minute"] or "0", MINUTE_FIELD),
        seconds=_values(second, SECOND_FIELD),
        zone=zone,
    )


def _split_zone(text: str) -> tuple[str, str | None]:
    before, _, last = text.rpartition(" ")
    if not before or not last[0].isalpha() or last[:3].lower() in _WEEKDAY_NUMBERS:
        return text, None
    if last.upper() == "UTC":
        return before, "UTC"
    if last.upper() in _AMBIGUOUS_ZONES or not is_zone(last):
        raise BadInput(
            f"{quoted(last)} does not name one time zone.", "Use a name like Europe/Berlin."
        )
    return before, last


def _weekdays(text: str) -> tuple[int, ...]:
    days: set[int] = set()
    for term in text.removesuffix(",").split(","):
        ends = re.split(r"\.\.|-", term, maxsplit=1)
        if not all(end in _WEEKDAY_NUMBERS for end in ends):
            raise BadInput(f"{quoted(term)} is neither a weekday nor a word like daily.", _FORM)
        first, last = _WEEKDAY_NUMBERS[ends[0]], _WEEKDAY_NUMBERS[ends[-1]]
        if first > last:
            raise BadInput(f"the range {quoted(term)} runs backwards.", "A week starts on Monday.")
        days.update(range(first, last + 1))
    return tuple(sorted(days))


@lru_cache(maxsize=1024)
def _values(text: str, field: Field) -> tuple[int, ...]:
    if text == "*":
        return tuple(range(field.low, field.high + 1))
    sign = -1 if field is _DAY_FROM_END else 1
    return tuple(sorted({sign * value for term in text.split(",") for value in _term(term, field)}))


def _term(term: str, field: Field) -> range:
    if not (found := _TERM.fullmatch(term)):
        fix = "Write a value, a range like 1..5, or a repetition like 0/15."
        raise BadInput(f"{quoted(term)} is not a valid {field.name}.", fix)
    first, step = _value(found[1], field), int(found[3] or 1)
    if not step:
        raise BadInput(f"the repetition in {quoted(term)} must be above 0.")
    if found[2]:
        if (last := _value(found[2], field)) < first:
            raise BadInput(f"the range {quoted(term)} runs backwards.")
        return range(first, last + 1, step)
    if not found[3]:
        return range(first, first + 1)
    # After `~`, a repetition still moves forward in time, and so counts down.
    values = (
        range(first, 0, -step) if field is _DAY_FROM_END else range(first, field.high + 1, step)
    )
    if len(values) < 2:
        raise BadInput(f"the {field.name} {quoted(term)} never repeats, so systemd refuses it too.")
    return values


def _value(digits: str, field: Field) -> int:
    value = int(digits)
    if field is YEAR_FIELD and value < 100:
        value += 2000 if value < 70 else 1900
    if not field.low <= value <= field.high:
        raise BadInput(f"{value} is not a valid {field.name}: use {field.low} to {field.high}.")
    return value
