"""The kinds of value that the options for rules, working days and exceptions take."""

import re
from collections.abc import Callable
from importlib.util import find_spec

from cronwise.core.errors import BadInput, MissingExtra
from cronwise.core.options.kinds import FOLDER, TIME, Context, Kind, read_text
from cronwise.core.schedule.workdays import calendar_name
from cronwise.core.text import quoted
from cronwise.core.time.instants import format_instant, in_zone
from cronwise.core.time.parsing import names_a_whole_day
from cronwise.core.time.zones import load_zone
from cronwise.core.urls import masked_url

MOST_EXCEPTIONS = 10_000


def _read_rule(value: object, _: Context) -> str:
    from cronwise.core.schedule.rrule.parser import parse_rule, tidy_rule

    rule = tidy_rule(read_text(value, 4096))
    parse_rule(rule)
    return rule


def _read_on_calendar(value: object, _: Context) -> str:
    from cronwise.core.schedule.on_calendar import matching

    expressions = dict.fromkeys(matching.expressions_in(read_text(value, 4096)))
    text = f"{matching.SEPARATOR} ".join(expressions)
    matching.check_calendar(text)
    return text


def _exceptions(metavar: str, read_one: Callable[[str, Context], str]) -> Kind:
    def read(value: object, context: Context) -> list[str]:
        items = value if isinstance(value, list | tuple) else [value]
        if len(items) > MOST_EXCEPTIONS:
            raise BadInput(f"a job takes at most {MOST_EXCEPTIONS:,} of them.")
        return sorted({read_one(read_text(item), context) for item in items})

    return Kind(metavar, list, read)


def _read_time(text: str, context: Context) -> str:
    return format_instant(TIME.read(text, context))


def read_day_or_time(text: str, context: Context) -> str:
    """A day is kept as a date, so that it follows the job's zone."""
    instant = TIME.read(text, context)
    if not names_a_whole_day(text, context.zone):
        return format_instant(instant)
    # Count from the end of yesterday, so that `fri` means today on a Friday.
    today = in_zone(context.now, load_zone(context.zone)).date()
    if not re.search("today|tomorrow|yesterday|next", text.lower()):
        instant = TIME.read(text, context._replace(now=TIME.read(today, context) - 1))
    return in_zone(instant, load_zone(context.zone)).date().isoformat()


def _read_move(text: str, context: Context) -> str:
    origin, equals, target = text.partition("=")
    if not equals:
        raise BadInput(f"{quoted(text)} is not of the form TIME=TIME.")
    return f"{_read_time(origin, context)}={_read_time(target, context)}"


def _read_source(value: object, context: Context) -> str | None:
    """An error never quotes a URL, as it may hold a secret."""
    text = read_text(value, 4096).strip()
    if text and find_spec("icalendar") is None:
        raise MissingExtra("it")
    if "://" not in text:
        return FOLDER.read(text, context) if text else None
    if not re.fullmatch(r"(?i:https?|webcal)://[^/\s]\S*", text):
        raise BadInput("it is neither a file nor a URL like https://example.com/team.ics.")
    return re.sub(r"(?i)^webcal", "https", text)


def shown_source(source: str) -> str:
    return masked_url(source) if "://" in source else source


RULE = Kind("RULE", str, _read_rule)
ON_CALENDAR = Kind("CALENDAR", str, _read_on_calendar)
WORKDAYS = Kind(
    "weekdays|COUNTRY[-REGION]", str, lambda value, _: calendar_name(read_text(value, 100))
)
SKIPS = _exceptions("DATE|TIME", read_day_or_time)
MOVES = _exceptions("TIME=TIME", _read_move)
TIMES = _exceptions("TIME", _read_time)
SOURCE = Kind("FILE|URL", str, _read_source, shown_source, shown_source)
