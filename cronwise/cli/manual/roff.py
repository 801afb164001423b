"""A document as a man page."""

import re
from collections.abc import Iterator
from textwrap import wrap

from cronwise.cli.manual.document import Block, Example, Heading, Terms

# The date is fixed so that generating the pages again changes nothing. Update it for each release.
_DATE = "2026-12-25"
_ESCAPES = {"\\": r"\e", "-": r"\-", "'": r"\(aq", "`": r"\(ga", "~": r"\(ti", "^": r"\(ha"}


def man_page(section: int, summary: str, blocks: list[Block]) -> str:
    lines = [
        r".\" Made by `make generated`. Do not edit.",
        f".TH CRONWISE {section} {_DATE} cronwise",
        ".nh",  # A flag that is hyphenated cannot be searched for or copied.
        ".ad l",
        ".SH NAME",
        rf"cronwise \- {_escaped(summary)}",
    ]
    for block in blocks:
        for line in _block(block):
            if line != ".PP" or not lines[-1].startswith((".SH", ".SS")):
                lines.append(line)
    return "\n".join(lines) + "\n"


def _block(block: Block) -> Iterator[str]:
    match block:
        case Heading(title, 1):
            yield f'.SH "{_escaped(title.upper())}"'
        case Heading(title):
            yield f'.SS "{_escaped(title)}"'
        case Terms(rows, title):
            if title:
                yield from (".PP", rf"\fI{_escaped(title)}:\fR")
            for term, text in rows:
                yield from (".TP", rf"\fB{_escaped(term)}\fR", *_text(text))
        case Example(lines):
            yield from (".PP", ".RS 4", ".nf")
            yield from (_as_text(_escaped(line)) for line in lines)
            yield from (".fi", ".RE")
        case str():
            yield from (".PP", *_text(block))


def _text(text: str) -> list[str]:
    parts = map(_escaped, re.split(r"`([^`]+)`", " ".join(text.split())))
    marked = "".join(rf"\fB{part}\fR" if index % 2 else part for index, part in enumerate(parts))
    lines = wrap(marked, 76, break_long_words=False, break_on_hyphens=False)
    return [_as_text(line) for line in lines]


def _as_text(line: str) -> str:
    """Escape a leading dot, which roff would read as a request."""
    return rf"\&{line}" if line.startswith(".") else line


def _escaped(text: str) -> str:
    return "".join(
        _ESCAPES.get(each, each) if each.isascii() else rf"\[u{ord(each):04X}]" for each in text
    )
