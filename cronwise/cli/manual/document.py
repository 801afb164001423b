"""The few kinds of block that a manual is made of. In text, `backticks` mark what is literal."""

from typing import NamedTuple


class Heading(NamedTuple):
    title: str
    level: int = 1


class Terms(NamedTuple):
    rows: list[tuple[str, str]]  # A literal term, and what it means.
    title: str = ""


class Example(NamedTuple):
    lines: list[str]
    language: str = "sh"


Block = Heading | Terms | Example | str  # A string is a paragraph.
