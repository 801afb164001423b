"""The kinds of value that options and settings take: how each is read, checked and shown."""

import os.path
import re
from collections.abc import Callable
from datetime import date, time
from functools import lru_cache, partial
from typing import Any, NamedTuple

from cronwise.core.errors import BadInput
from cronwise.core.schedule.cron.parser import REBOOT, parse_cron
from cronwise.core.text import listed, printable, quoted, to_bytes
from cronwise.core.time.durations import format_duration, parse_duration, to_seconds
from cronwise.core.time.instants import END_OF_TIME, format_instant
from cronwise.core.time.parsing import parse_time
from cronwise.core.time.zones import zone_cache, zone_or_rule

# Linux takes at most 128 KiB in one argument or variable.
LONGEST_TEXT = 64 * 1024
MOST_TAGS = 32
_SIZE_UNITS = {1000**n: name for n, name in enumerate(["B", "kB", "MB", "GB", "TB"])} | {
    1024**n: name for n, name in enumerate(["KiB", "MiB", "GiB", "TiB"], 1)
}


class Context(NamedTuple):
    """The time, zone and folder against which relative input is resolved."""

    now: int = 0
    zone: str = "UTC"
    folder: str = "/"


NO_CONTEXT = Context()  # For kinds that take no relative input.


def _unchanged(value: Any) -> Any:
    return value


class Kind(NamedTuple):
    metavar: str
    stored_as: type
    read: Callable[[Any, Context], Any]  # From a flag's text or a TOML value.
    to_json: Callable[[Any], Any] = _unchanged
    to_text: Callable[[Any], Any] = _unchanged  # Gives text that `read` accepts.
    words: tuple[str, ...] = ()  # The allowed words, if this is a choice.
    shape: str = ""  # A pattern that stored text must match, if other code parses that text.
    least: int = 0  # The lowest number that can be stored.
    adds_up: bool = True  # For a repeatable option: new items are added and do not replace the old.

    def could_store(self, value: Any) -> bool:
        """A quick check of a stored value, so that a damaged one never reaches a runner."""
        if type(value) is not self.stored_as:
            return False
        if isinstance(value, dict | list):
            items = value.values() if isinstance(value, dict) else value
            return all(isinstance(item, str) for item in items)
        if isinstance(value, int):
            return self.least <= value < END_OF_TIME
        if self.shape:
            return bool(re.fullmatch(self.shape, str(value)))
        return not self.words or value in self.words


def read_text(value: object, limit: int = LONGEST_TEXT) -> str:
    if type(value) is str and value.isascii() and len(value) <= limit and "\0" not in value:
        return value
    if isinstance(value, bool) or not isinstance(value, (str, int, float, date, time)):
        raise BadInput(f"expected text, not {quoted(value)}.")
    text = str(value)
    if not text.isascii() and re.search("[\ud800-\udc7f\udd00-\udfff]", text):  # JSON allows these.
        raise BadInput("it holds half of a UTF-16 pair, which is not a character.")
    if len(text) > limit or (not text.isascii() and len(to_bytes(text)) > limit):
        raise BadInput(f"it is longer than the limit of {limit:,} bytes.")
    if "\0" in text:
        raise BadInput("it holds a NUL byte, which no program can be given.")
    return text


def _read_non_empty(value: object, limit: int = LONGEST_TEXT) -> str:
    text = read_text(value, limit)
    if not text.strip():
        raise BadInput("it is empty.")
    return text


def text(metavar: str, limit: int = LONGEST_TEXT) -> Kind:
    return Kind(metavar, str, lambda value, _: read_text(value, limit) or None)


# The jobs of a file share a few lengths and zones.
parse_length = lru_cache(1024)(parse_duration)
_zone_or_rule = zone_cache(256)(zone_or_rule)


def duration(least: int = 0) -> Kind:
    def read(value: object, _: Context) -> int:
        length = parse_length(read_text(value))
        if length < least:
            raise BadInput(f"{quoted(value)} is too short: the least is {format_duration(least)}.")
        return length

    return Kind("DURATION", int, read, to_seconds, format_duration)


def number(least: int, most: int) -> Kind:
    def read(value: object, _: Context) -> int:
        digits = read_text(value).strip()
        if not re.fullmatch(r"[-+]?[0-9]{1,18}", digits) or not least <= int(digits) <= most:
            raise BadInput(f"{quoted(value)} is not a whole number from {least} to {most:,}.")
        return int(digits)

    return Kind("N", int, read, least=min(0, least))


def choice(*words: str) -> Kind:
    def read(value: object, _: Context) -> str:
        typed = read_text(value).strip().lower().replace("-", "_")
        for word in words:
            if word.replace("-", "_") == typed:
                return word
        raise BadInput(f"{quoted(value)} is not one of {listed(words, 'or')}.")

    return Kind("|".join(words), str, read, words=words)


def _read_flag(value: object, _: Context) -> bool:
    if not isinstance(value, bool):
        raise BadInput(f"expected true or false, not {quoted(value)}.")
    return value


def size(least: int = 1000) -> Kind:
    return Kind("SIZE", int, lambda value, _: _read_size(value, least), to_text=_format_size)


def _read_size(value: object, least: int) -> int:
    words = read_text(value, 100).strip().lower()
    match = re.fullmatch(r"([0-9]{1,15}(?:\.[0-9]+)?)\s*(?:([kmgt])(i)?)?b?", words)
    if not match:
        raise BadInput(f"{quoted(value)} is not a size.", "Write it like '10 MB' or '1 GiB'.")
    size = round(float(match[1]) * (1024 if match[3] else 1000) ** " kmgt".index(match[2] or " "))
    if not least <= size <= 10**15:
        raise BadInput(f"{quoted(value)} is not a size from {_format_size(least)} to 1,000 TB.")
    return int(size)


def _format_size(size: int) -> str:
    """In the largest unit that gives a whole number."""
    unit = max(each for each in _SIZE_UNITS if size % each == 0)
    return f"{size // unit} {_SIZE_UNITS[unit]}"


def _read_cron(value: object, _: Context) -> str:
    return _checked_cron(read_text(value, 1000))


@lru_cache(maxsize=16384)
def _checked_cron(text: str) -> str:
    expression = " ".join(text.split())
    if expression.lower() != REBOOT:
        try:
            parse_cron(expression)
        except BadInput as error:
            from cronwise.core.schedule.cron.advice import with_advice

            raise with_advice(expression, error) from None
    return expression.lower() if expression.startswith("@") else expression


def _read_time(value: object, context: Context, past: bool = False) -> int:
    return parse_time(read_text(value), context.zone, context.now, past)


def _read_folder(value: object, context: Context) -> str:
    folder = os.path.expanduser(_read_non_empty(value, 4096))
    return os.path.normpath(os.path.join(context.folder, folder))


def _read_program(value: object, context: Context) -> str:
    program = _read_non_empty(value, 4096)
    return _read_folder(program, context) if "/" in program else program


def _read_environment(value: object, _: Context) -> dict[str, str]:
    if isinstance(value, dict):
        pairs = list(value.items())
    else:
        pairs = []
        for item in value if isinstance(value, list | tuple) else [value]:
            name, equals, content = read_text(item).partition("=")
            if not equals:
                raise BadInput(f"{quoted(item)} is not of the form NAME=VALUE.")
            pairs.append((name, content))
    for name, _content in pairs:
        if not name or "=" in name:
            raise BadInput(f"{quoted(name)} cannot be the name of a variable.")
    variables = {
        read_text(name): str(content).lower() if isinstance(content, bool) else read_text(content)
        for name, content in pairs
    }
    read_text("".join(name + content for name, content in variables.items()))
    return variables


def _read_hours(value: object, _: Context) -> str:
    match = re.fullmatch(r"\s*([0-9]{1,2})\s*-\s*([0-9]{1,2})\s*", read_text(value))
    first, last = map(int, match.groups()) if match else (0, 0)
    if first > 23 or last > 24 or first == last:
        raise BadInput(f"{quoted(value)} is not a range of hours like 9-19 or 22-6.")
    return f"{first}-{last}"


def _read_account(value: object, _: Context) -> str:
    name = _read_non_empty(value, 256)
    if not re.fullmatch(r"\w[\w.@-]*\$?", name):
        raise BadInput(f"{quoted(name)} cannot be the name of an account.")
    return name


def _read_address(value: object, _: Context) -> str:
    address = _read_non_empty(value, 900).strip()
    if address != printable(address) or address.startswith("-"):
        raise BadInput(f"{quoted(address)} is not a mail address.")
    return address


def _read_tags(value: object, _: Context) -> list[str]:
    items = value if isinstance(value, list | tuple) else [value]
    tags = list(dict.fromkeys(_read_non_empty(item, 100).strip() for item in items))
    if len(tags) > MOST_TAGS:
        raise BadInput(f"a job takes at most {MOST_TAGS} tags.")
    return tags


ACCOUNT = Kind("ACCOUNT", str, _read_account)
ADDRESS = Kind("ADDRESS", str, _read_address)
COMMAND = Kind("COMMAND", str, lambda value, _: _read_non_empty(value), lambda line: line or None)
CRON = Kind("EXPR", str, _read_cron)
ENVIRONMENT = Kind("K=V", dict, _read_environment)
# Words never reach this kind, since they are first replaced by the options that they mean.
EVERY = duration(least=100)._replace(metavar="WORDS")
FLAG = Kind("", bool, _read_flag)
FOLDER = Kind("DIR", str, _read_folder)
HOURS = Kind("FROM-TO", str, _read_hours, shape=r"(1?[0-9]|2[0-3])-[0-9]{1,2}")
PAST_TIME = Kind("TIME", int, partial(_read_time, past=True))
PROGRAM = Kind("PROGRAM", str, _read_program)
SIZE = size()
TAGS = Kind("TAG", list, _read_tags)
TIME = Kind("TIME", int, _read_time, format_instant, format_instant)
ZONE = Kind("ZONE", str, lambda value, _: _zone_or_rule(read_text(value, 100)))
