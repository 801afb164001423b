"""The lines and components of an ICS file, with their values as they are written.

icalendar's own reader is not used. It refuses a whole file for one bad value, has no line numbers,
and keeps the first definition of a zone's name for all later files of the process.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from cronwise.core.errors import BadInput, MissingExtra
from cronwise.core.text import quoted, to_bytes
from cronwise.core.time.instants import MILLISECOND, to_wall

_BEGIN = re.compile(r"BEGIN:VCALENDAR[ \t\r]*$", re.I | re.M)
_END = re.compile(r"^END:VCALENDAR", re.I | re.M)
_LINE = re.compile(r'([\w-]+)[ \t]*((?:;(?:"[^"]*+"|\([^()]*+\)|[^:])*+)?):(.*)', re.S)
_PARAMETER = re.compile(r';\s*+([\w-]++)\s*+=\s*+(?:"([^"]*+)"|([^;]*+))')
_TIME = re.compile(r"(\d{4})-?(\d\d)-?(\d\d)(?:T(\d\d):?(\d\d)(?::?(\d\d)(?:\.\d+)?)?)?(Z?)")


class Property(NamedTuple):
    name: str
    parameters: dict[str, str]
    value: str

    def split(self) -> list["Property"]:
        """One property for each value of a list."""
        items = (each.strip(" \t\\") for each in self.value.split(","))
        return [self._replace(value=each) for each in items if each]

    def unreadable(self) -> BadInput:
        return BadInput(f"its {self.name} cannot be read: {quoted(self.value)}.")


@dataclass
class Component:
    name: str
    line: int
    properties: dict[str, list[Property]] = field(default_factory=dict)
    children: list["Component"] = field(default_factory=list)

    def all(self, name: str) -> list[Property]:
        return self.properties.get(name, [])

    def listed(self, name: str) -> list[Property]:
        return [item for each in self.all(name) for item in each.split()]

    def one(self, name: str) -> Property | None:
        """A property that may be repeated, but only with the same value."""
        found = self.all(name)
        if any(each != found[0] for each in found):
            raise BadInput(f"it has more than one {name}.")
        return found[0] if found else None

    def required(self, name: str) -> Property:
        if found := self.one(name):
            return found
        raise BadInput(f"it has no {name}.")

    def text(self, name: str) -> str:
        return unescaped(found[0].value) if (found := self.all(name)) else ""

    def named(self, *names: str) -> list["Component"]:
        return [each for each in self.children if each.name in names]


class WrittenTime(NamedTuple):
    wall: int
    is_day: bool
    is_utc: bool


def library() -> Any:
    try:
        import icalendar
    except ImportError:
        raise MissingExtra("ICS") from None
    return icalendar


def is_calendar(text: str) -> bool:
    return bool(re.search(r"(?im)(?:^|>)[ \t\ufeff]*+BEGIN:VCALENDAR[ \t\r]*$", text))


def read_calendars(text: str) -> list[Component]:
    """Text around the calendars is ignored, unless it has events, which would be lost."""
    calendars, position, line = list[Component](), 0, 1
    while True:
        begin = _BEGIN.search(text, position)
        end = begin and _END.search(text, begin.end())
        outside = text[position : begin.start() if begin else None]
        has_events = re.search(r"(?im)^(BEGIN|END):VEVENT", outside)
        if has_events or not (end if begin else calendars):
            raise BadInput("it is not a whole ICS calendar, from BEGIN:VCALENDAR to END:VCALENDAR.")
        if not begin or not end:
            return calendars
        line += outside.count("\n")
        calendars.append(_calendar(text[begin.end() : end.start()], line))
        position, line = end.end(), line + text.count("\n", begin.start(), end.end())


def _calendar(body: str, first_line: int) -> Component:
    stack = [Component("VCALENDAR", first_line)]
    for number, line in _unfolded(body, first_line):
        found = _property(line)
        kind = found.value.upper()
        if found.name == "BEGIN":
            if kind == "VEVENT" and len(stack) > 1:
                break
            stack.append(Component(kind, number))
            stack[-2].children.append(stack[-1])
        elif found.name == "END":
            if len(stack) == 1:
                raise BadInput(f"it is not a valid ICS calendar: line {number} ends nothing.")
            stack.pop()
        elif found.value:  # Some programs write every property, even with nothing to say.
            stack[-1].properties.setdefault(found.name, []).append(found)
    if len(stack) > 1:
        raise BadInput(f"it is not a valid ICS calendar: line {stack[-1].line} has no END.")
    return stack[0]


def _unfolded(body: str, first_line: int) -> Iterator[tuple[int, str]]:
    """Lines are joined as bytes, since a fold may be in the middle of a character."""
    start, parts = first_line, list[bytes]()
    for number, line in enumerate([*to_bytes(body).split(b"\n"), b"END"], first_line):
        if line[:1] in (b" ", b"\t"):
            parts.append(line[1:].rstrip(b"\r"))
        elif line := line.rstrip(b"\r"):
            if joined := b"".join(parts).strip():
                yield start, joined.decode(errors="replace")
            start, parts = number, [line]


def _property(line: str) -> Property:
    """A line with no colon is its own value, so that it is an error wherever it is needed."""
    found = _LINE.fullmatch(line)
    if not found:
        name = re.split(r"[^\w-]", line, maxsplit=1)[0].upper()
        return Property("" if name in ("BEGIN", "END") else name, {}, line)
    parameters = {key.upper(): (a or b).strip() for key, a, b in _PARAMETER.findall(found[2])}
    return Property(found[1].upper(), parameters, found[3].strip())


def unescaped(text: str) -> str:
    return re.sub(r"\\([\\;,nN])", lambda found: "\n" if found[1] in "nN" else found[1], text)


def read_time(written: Property) -> WrittenTime:
    """The value decides whether it is a date, since VALUE=DATE is often missing or wrong."""
    found = _TIME.fullmatch(written.value.upper())
    if not found:
        raise written.unreadable()
    year, month, day, hour, minute, second = (int(each or 0) for each in found.groups()[:6])
    try:
        time = datetime(year, month, day, hour, minute, 59 if second == 60 else second)
    except ValueError:
        raise written.unreadable() from None
    return WrittenTime(to_wall(time), not found[4], bool(found[4] and found[7]))


def read_duration(written: Property) -> int:
    try:
        return int(library().vDuration.from_ical(written.value.upper()) // MILLISECOND)
    except (ValueError, OverflowError):
        raise written.unreadable() from None
