"""Spelling a schedule of supercronic's so that cron's rules give the same times."""

import re

from cronwise.core.time.names import WEEKDAYS, name_index

_SPAN = re.compile(r"(\w+)(?:-(\w+))?(/[0-9]+)?")
_SUNDAY_TO_SEVEN = re.compile(r"(^|,)(0+|sun(day)?)-0?7\b", re.IGNORECASE)


def as_cron(fields: list[str]) -> list[str]:
    """Fields that mean the same to both are left as they are.

    To supercronic, only a plain `*` or `?` leaves a day field open, and the week ends at 6.
    """
    if len(fields) not in (5, 7):
        return fields
    fields = [_without_empty_terms(field) for field in fields]
    places = (2, 4) if len(fields) == 5 else (3, 5)
    days, weekdays = (fields[place].split(",") for place in places)
    weekdays = [_within_the_week(term) for term in weekdays]
    days, weekdays = (["*"] if len(f) > 1 and _is_open(f) else f for f in (days, weekdays))
    if not _is_open(days) and not _is_open(weekdays):
        # Either field is then enough, which cron allows only if neither starts with `*`.
        days[0], weekdays[0] = re.sub(r"^\*", "1-31", days[0]), re.sub(r"^\*", "0-6", weekdays[0])
    fields[places[0]], fields[places[1]] = ",".join(days), ",".join(weekdays)
    return fields


def weekday_warning(fields: list[str]) -> str | None:
    if len(fields) > 1 and _SUNDAY_TO_SEVEN.search(fields[4 if len(fields) == 5 else 5]):
        return "supercronic reads the weekdays 0-7 as Sunday alone. For every day, write *."
    return None


def _without_empty_terms(field: str) -> str:
    terms = [term for term in field.split(",") if term]
    return ",".join("*" if term == "?" and "," in field else term for term in terms) or field


def _is_open(terms: list[str]) -> bool:
    return "*" in terms or "?" in terms


def _within_the_week(term: str) -> str:
    """supercronic turns 7 into 0 before it works out a range."""
    if not (match := _SPAN.fullmatch(term)) or (first := _weekday(match[1])) is None:
        return term
    low, high, step = "0" if first == 7 else match[1], match[2], match[3] or ""
    if not high:
        return f"{low}-6{step}" if step else term
    # It refuses `5-7`, which can only mean what it means to cron.
    return "0" if first % 7 == 0 and _weekday(high) == 7 else f"{low}-{high}{step}"


def _weekday(word: str) -> int | None:
    return int(word) if re.fullmatch("0?[0-7]", word) else name_index(word, WEEKDAYS)
