"""The kinds of value that the options for flows, resources and groups take."""

import re
from collections.abc import Mapping
from typing import Any, TypeVar

from cronwise.core.errors import BadInput
from cronwise.core.model.graph import EDGES, LinkKind, split_edge
from cronwise.core.model.limits import Group, Rate, Resource
from cronwise.core.names import check_name
from cronwise.core.options.failure_kinds import factor
from cronwise.core.options.kinds import NO_CONTEXT, Context, Kind, choice, number, read_text
from cronwise.core.options.option import Option, find_option
from cronwise.core.text import quoted
from cronwise.core.time.durations import format_duration, parse_duration

MOST_UPSTREAMS = 10_000
MOST_NAMES = 32

Limit = TypeVar("Limit", Resource, Group)

_ENDING = choice(*map(str, EDGES))


def _items(value: object, most: int) -> list[str]:
    """A name cannot contain a comma, so `a,b` always means two names."""
    texts = map(read_text, value if isinstance(value, list | tuple) else [value])
    items = [item.strip() for text in texts for item in text.split(",")]
    if len(items) > most:
        raise BadInput(f"a job takes at most {most:,} of them.")
    return items


def _job(text: str) -> str:
    """An id becomes a name when the job is defined."""
    return text if text.isascii() and text.isdecimal() else check_name(text)


def _read_edges(value: object, context: Context) -> list[str]:
    endings: dict[str, str] = {}
    for item in _items(value, MOST_UPSTREAMS):
        name, word = split_edge(item)
        name, ending = _job(name.strip()), _ENDING.read(str(word), context)
        if endings.setdefault(name, ending) != ending:
            raise BadInput(
                f"{quoted(name)} cannot end in two ways.", f"For either, use {name}:always."
            )
    return [name if end == LinkKind.SUCCESS else f"{name}:{end}" for name, end in endings.items()]


def _read_jobs(value: object, _: Context) -> list[str]:
    return list(dict.fromkeys(map(_job, _items(value, MOST_NAMES))))


def _read_resources(value: object, _: Context) -> list[str]:
    return sorted({check_name(item, "resource") for item in _items(value, MOST_NAMES)})


def _read_queue(value: object, _: Context) -> str:
    """The name becomes part of a PostgreSQL channel's name, which is limited to 63 bytes."""
    return check_name(read_text(value, 32), "queue")


def _read_rate(value: object, _: Context) -> Rate:
    match = re.fullmatch(r"([0-9]{1,6})\s*(?:/|per)\s*(.+)", read_text(value, 100).strip().lower())
    if not match or not int(match[1]):
        raise BadInput(f"{quoted(value)} is not a rate.", "Write it like 10/m, 2/s or 100/6h.")
    period = parse_duration(f"1 {match[2]}" if match[2].isalpha() else match[2])
    if not period:
        raise BadInput(f"{quoted(value)} has no length of time.")
    return Rate(int(match[1]), period)


def _rate_text(rate: Rate) -> str:
    return f"{rate.starts}/{re.sub('^1(?=[a-z]+$)', '', format_duration(rate.period))}"


UPSTREAMS = Kind("JOB[:ENDING]", list, _read_edges, adds_up=False)
JOB = Kind("JOB", str, lambda value, _: _job(read_text(value)))
JOBS = Kind("JOB", list, _read_jobs)
RESOURCES = Kind("RESOURCE", list, _read_resources)
GROUP = Kind("GROUP", str, lambda value, _: check_name(read_text(value), "group"))
QUEUE = Kind("QUEUE", str, _read_queue)
RATE = Kind("N/TIME", Rate, _read_rate, _rate_text, _rate_text)

RESOURCE_OPTIONS = {
    "capacity": Option("capacity", number(1, 10**6), 1, "How many runs may hold it at once."),
    "rate": Option("rate", RATE, None, "How often a run may take it, such as 10/m, or `none`."),
}
GROUP_OPTIONS = {
    "workers": Option("workers", number(1, 1000), None, "The most workers it may use, or `none`."),
    "weight": Option(
        "weight", factor(0.01, 1000), 1, "Its share of the workers, relative to other groups."
    ),
}


def read_limit(base: Limit, given: Mapping[str, object]) -> Limit:
    """The value `none` resets a setting to its default."""
    options = RESOURCE_OPTIONS if isinstance(base, Resource) else GROUP_OPTIONS
    changes: dict[str, Any] = {}
    for key, value in given.items():
        option = find_option(key, options)
        is_none = str(value).lower() == "none"
        changes[option.name] = option.default if is_none else option.read(value, NO_CONTEXT)
    return base._replace(**changes)
