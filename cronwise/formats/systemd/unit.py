"""A unit's name, and its settings with the file and line that each came from."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import takewhile
from typing import NamedTuple

from cronwise.core.errors import BadInput
from cronwise.core.options.option import as_in_file
from cronwise.core.text import printable, quoted
from cronwise.formats.parsed import Note, Parsed

_MOST_LINES = 2000
_NAME = re.compile(r"([\w:.\\-]+?)(?:@([\w:.\\@-]*))?\.([a-z]+)", re.ASCII)


class UnitName(NamedTuple):
    prefix: str
    instance: str | None  # Empty for a template.
    kind: str

    @classmethod
    def parse(cls, name: str) -> "UnitName":
        if len(name) > 255 or not (found := _NAME.fullmatch(name)):
            raise BadInput(f"{quoted(name)} is not a name that systemd allows for a unit.")
        return cls(*found.groups())

    @property
    def stem(self) -> str:
        return self.prefix if self.instance is None else f"{self.prefix}@{self.instance}"

    def with_template(self) -> list["UnitName"]:
        return [self, self._replace(instance="")] if self.instance else [self]

    def __str__(self) -> str:
        return f"{self.stem}.{self.kind}"


class Setting(NamedTuple):
    section: str
    key: str
    value: str
    file: str
    line: int

    def note(self, message: str) -> Note:
        return Note(
            self.line or None, f"{printable(self.key[:100])}= {message}", printable(self.file)
        )


@dataclass
class Unit:
    """It tracks which settings were asked for, so that no other one can go unnoticed."""

    name: UnitName
    path: str
    parsed: Parsed
    settings: list[Setting] = field(default_factory=list)
    _taken: set[tuple[str, str]] = field(default_factory=set)

    def as_written(self, *keys: str, section: str | None = None) -> list[Setting]:
        """The default section is the unit's own, such as [Timer]."""
        wanted = {(section or self.name.kind.title(), key) for key in keys}
        self._taken |= wanted
        return [each for each in self.settings if (each.section, each.key) in wanted]

    def every(self, *keys: str, section: str | None = None) -> list[Setting]:
        """The values of settings that form one list, which an empty value resets."""
        newest_first = reversed(self.as_written(*keys, section=section))
        return list(takewhile(lambda setting: setting.value, newest_first))[::-1]

    def last(self, *keys: str, section: str | None = None) -> Setting | None:
        return next(reversed(self.every(*keys, section=section)), None)

    def not_taken(self) -> list[Setting]:
        return [each for each in self.settings if (each.section, each.key) not in self._taken]

    def warn(self, setting: Setting, message: str) -> None:
        self.parsed.warnings.append(setting.note(message))

    def refuse(self, setting: Setting, message: str) -> None:
        self.parsed.errors.append(setting.note(message))

    @contextmanager
    def reading(self, setting: Setting) -> Iterator[None]:
        """Record an error against the setting and go on, so that all errors show at once."""
        try:
            yield
        except BadInput as error:
            self.refuse(setting, f"cannot be imported: {as_in_file(error)}")

    def add_file(self, text: str, file: str) -> None:
        section = None
        for number, line in _joined_lines(text):
            key, equals, value = (part.strip(" \t") for part in line.partition("="))
            if len(self.settings) + len(self.parsed.errors) > _MOST_LINES:
                raise BadInput(f"{self.name} has more than the limit of {_MOST_LINES:,} lines.")
            if re.search("[\0\r\ud800-\udfff]", line):
                problem = "it is not UTF-8 text, which systemd requires."
            elif header := re.fullmatch(r"\[(.+)\]", line):
                section = header[1]
                continue
            elif not (key and equals):
                problem = f"{quoted(line)} is neither a [Section] nor of the form Key=value."
            elif section is None:
                problem = f"{quoted(key)} comes before the first [Section]."
            else:
                self.settings.append(Setting(section, key, value, file, number))
                continue
            self.parsed.errors.append(Note(number, problem, printable(file)))


def _joined_lines(text: str) -> Iterator[tuple[int, str]]:
    """Comments are left out, even those between a line and its continuation."""
    parts: list[str] = []
    first = 0
    for number, line in enumerate([*text.split("\n"), ""], start=1):
        if line.lstrip(" \t").startswith(("#", ";")):
            continue
        first = first if parts else number
        if (len(line) - len(line.rstrip("\\"))) % 2:
            parts.append(line[:-1])
            continue
        if whole := " ".join([*parts, line]).strip(" \t"):
            yield first, whole
        parts.clear()
