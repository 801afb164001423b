"""Reading a cron expression into explicit lists of values, as cronie does."""

import re
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

from cronwise.core.audience import flag, worded
from cronwise.core.errors import BadInput, NeverFires
from cronwise.core.text import quoted, suggestion
from cronwise.core.time.names import MONTHS, WEEKDAYS, name_index

REBOOT = "@reboot"
NICKNAMES = {
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@hourly": "0 * * * *",
}


class Field(NamedTuple):
    name: str
    low: int
    high: int
    names: tuple[str, ...] = ()


SECOND_FIELD = Field("second", 0, 59)
MINUTE_FIELD = Field("minute", 0, 59)
HOUR_FIELD = Field("hour", 0, 23)
DAY_FIELD = Field("day of month", 1, 31)
MONTH_FIELD = Field("month", 1, 12, MONTHS)
WEEKDAY_FIELD = Field("day of week", 0, 7, WEEKDAYS)
YEAR_FIELD = Field("year", 1970, 2199)
FIELDS = (SECOND_FIELD, MINUTE_FIELD, HOUR_FIELD, DAY_FIELD, MONTH_FIELD, WEEKDAY_FIELD, YEAR_FIELD)


class DayRule(NamedTuple):
    """The two day fields. Weekdays count from Sunday, which is 0."""

    days: tuple[int, ...]
    weekdays: tuple[int, ...]
    special_days: tuple[str, ...]  # `L`, `LW`, `15W`
    special_weekdays: tuple[str, ...]  # `5#2`, `L5`
    either: bool  # A day needs to match only one field. This is so when neither starts with `*`.


class CronPattern(NamedTuple):
    seconds: tuple[int, ...]
    minutes: tuple[int, ...]
    hours: tuple[int, ...]
    days: DayRule
    months: tuple[int, ...]
    years: tuple[int, ...] | None
    wildcard: bool  # Minute or hour starts with `*`, which decides what a clock change does.


def parse_cron(expression: str, seed: int = 0) -> CronPattern:
    """`seed` decides the value of each `~`, so that a job gets the same value every time."""
    return _parse(expression, seed if "~" in expression else 0)


@lru_cache(maxsize=16384)  # About 5 MB when full.
def _parse(expression: str, seed: int) -> CronPattern:
    second, minute, hour, day, month, weekday, year = _seven_fields(expression)
    return CronPattern(
        seconds=_expand(second, SECOND_FIELD, seed),
        minutes=_expand(minute, MINUTE_FIELD, seed),
        hours=_expand(hour, HOUR_FIELD, seed),
        days=_day_rule(day, weekday, seed),
        months=_expand(month, MONTH_FIELD, seed),
        years=None if year == "*" else _expand(year, YEAR_FIELD, seed),
        wildcard=minute.startswith("*") or hour.startswith("*"),
    )


@lru_cache(maxsize=1024)
def _day_rule(day: str, weekday: str, seed: int) -> DayRule:
    plain_days, special_days = _split_special(day, DAY_FIELD)
    plain_weekdays, special_weekdays = _split_special(weekday, WEEKDAY_FIELD)
    return DayRule(
        days=() if plain_days is None else _expand(plain_days, DAY_FIELD, seed),
        weekdays=() if plain_weekdays is None else _expand(plain_weekdays, WEEKDAY_FIELD, seed),
        special_days=special_days,
        special_weekdays=special_weekdays,
        either=not day.startswith("*") and not weekday.startswith("*"),
    )


def _seven_fields(expression: str) -> list[str]:
    text = " ".join(expression.split())
    if text.startswith("@"):
        if text.lower().startswith("@every"):
            way = worded("`cronwise add --every`", flag("every"))
            raise BadInput("cron has no @every.", f"For an interval, use {way}.")
        if text.lower() not in NICKNAMES:
            hint = suggestion(text, [*NICKNAMES, REBOOT]) or "Try @hourly, @daily or @weekly."
            raise BadInput(f"unknown cron word {quoted(text)}.", hint)
        text = NICKNAMES[text.lower()]
    fields = ["*" if field == "?" else field for field in text.split()]
    if len(fields) == 6:
        raise BadInput("six cron fields are ambiguous.", "Give five, or seven with the seconds.")
    if len(fields) not in (5, 7):
        raise BadInput(
            f"a cron expression has five fields (minute hour day month weekday) or seven, but "
            f"{quoted(text)} has {len(fields)}.",
            "Put it in quotes, like '0 2 * * *'.",
        )
    return fields if len(fields) == 7 else ["0", *fields, "*"]


def _split_special(text: str, field: Field) -> tuple[str | None, tuple[str, ...]]:
    """Separate the terms whose meaning depends on the month from the plain ones."""
    if set(text).isdisjoint("LWlw#"):
        return text, ()
    plain, special = [], []
    for term in text.split(","):
        if spelled := _special_term(term.upper(), field):
            special.append(spelled)
        else:
            plain.append(term)
    return ",".join(plain) if plain else None, tuple(special)


def _special_term(term: str, field: Field) -> str | None:
    if field is DAY_FIELD:
        if match := re.fullmatch(r"([0-9]+)W", term):
            return f"{_value(match[1], field)}W"
        return term if term in ("L", "LW") else None
    if match := re.fullmatch(r"(\w+)#(.*)", term):
        if match[2] not in ("1", "2", "3", "4", "5"):
            raise BadInput(f"in {quoted(term)}, the number after # must be from 1 to 5.")
        return f"{_value(match[1], field) % 7}#{match[2]}"
    if match := re.fullmatch(r"(\w+)L|L([0-9])", term):
        return f"L{_value(match[1] or match[2], field) % 7}"
    return None


@lru_cache(maxsize=1024)  # Many different expressions are made of few different fields.
def _expand(text: str, field: Field, seed: int) -> tuple[int, ...]:
    values = {
        value % 7 if field is WEEKDAY_FIELD else value
        for position, term in enumerate(text.split(","))
        for value in _expand_term(term, field, crc32(f"{seed} {field.name} {position}".encode()))
    }
    return tuple(sorted(values))


def _expand_term(term: str, field: Field, random_number: int) -> range:
    body, slash, step_text = term.partition("/")
    if slash and not re.fullmatch(r"0*[1-9][0-9]{0,8}", step_text):
        raise BadInput(f"the step in {field.name} {quoted(term)} must be a number above 0.")
    step = int(step_text or 1)
    if body == "*":
        return range(field.low, field.high + 1, step)
    if "~" in body:
        low, _, high = body.partition("~")
        top = 6 if field is WEEKDAY_FIELD else field.high  # Otherwise Sunday would count twice.
        choices = _range(low or str(field.low), high or str(top), field, term)
        if slash:
            return choices[random_number % min(step, len(choices)) :: step]
        return choices[random_number % len(choices) :][:1]
    low, dash, high = body.partition("-")
    if not dash:
        high = str(field.high) if slash else low
    return _range(low, high, field, term)[::step]


def _range(low: str, high: str, field: Field, term: str) -> range:
    first, last = _value(low, field), _value(high, field)
    if field is WEEKDAY_FIELD and first > last == 0:
        last = 7  # `fri-sun`
    if first > last:
        how = "" if field is YEAR_FIELD or "~" in term else " to wrap around"
        raise NeverFires(
            f"the {field.name} range {quoted(term)} runs backwards, so cron never matches it.",
            f"Write {wrapped_around(term, field)}{how}.",
        )
    return range(first, last + 1)


def wrapped_around(term: str, field: Field) -> str:
    """A backwards range as terms that run forwards. Its step carries on past the field's end."""
    if match := re.fullmatch(r"(\w+)([-~])(\w+)(/0*[1-9][0-9]{0,8})?", term):
        low, sign, high, step = match.groups("")
        with suppress(BadInput):
            first, last = _value(low, field), _value(high, field)
            if first <= last or (field is WEEKDAY_FIELD and last == 0):
                return term
            if field is YEAR_FIELD:
                return f"{high}{sign}{low}{step}"
            if sign == "~":  # One draw cannot cover both parts.
                return f"{low}~{field.high}{step}"
            top, by = 6 if field is WEEKDAY_FIELD else field.high, int(step[1:] or 1)
            before = range(first, top + 1, by)
            after = range(first + len(before) * by - (top + 1 - field.low), last + 1, by)
            return ",".join(
                f"{part[0]}-{part[-1]}{step}" if len(part) > 1 else str(part[0])
                for part in (before, after)
                if part
            )
    return term


def _value(text: str, field: Field) -> int:
    index = name_index(text, field.names)
    if index is not None:
        return field.low + index
    is_number = text.isascii() and text.isdigit() and len(text) <= 9
    if is_number and field.low <= int(text) <= field.high:
        return int(text)
    names = f" or a name like {field.names[1][:3].lower()}" if field.names else ""
    raise BadInput(
        f"{quoted(text)} is not a valid {field.name}: use {field.low} to {field.high}{names}."
    )
