"""The syntax of a setting's value: words, booleans, time spans and sizes."""

import re
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from cronwise.core.errors import BadInput
from cronwise.core.text import from_bytes, quoted, to_bytes
from cronwise.core.time.durations import DAY, HOUR, MINUTE, SECOND

_IN_QUOTES = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_WORD = re.compile(rf"""(?:{_IN_QUOTES}|[^ \t'"\\]|\\.?)+|(?P<unclosed>['"])""")
_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{2}|[0-3][0-7]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.?)")
_ESCAPED = dict(zip("abfnrtvs\\\"'", "\a\b\f\n\r\t\v \\\"'", strict=True))
_NUMBER = r"[0-9]{1,18}(?:\.[0-9]{1,18})?"
_TIME_UNITS = {
    name: length
    for names, length in dict[str, int | Fraction](
        {
            "usec us \N{MICRO SIGN}s \N{GREEK SMALL LETTER MU}s": Fraction(1, 1000),
            "msec ms": 1,
            "seconds second sec s": SECOND,
            "minutes minute min m": MINUTE,
            "hours hour hr h": HOUR,
            "days day d": DAY,
            "weeks week w": 7 * DAY,
            "months month M": 2_629_800 * SECOND,
            "years year y": 31_557_600 * SECOND,
        }
    ).items()
    for name in names.split()
}
_SPAN_PART = rf"({_NUMBER})(?![0-9.])[ \t]*+([^\W\d]*+)[ \t]*+"
_SIZE_PART = rf"({_NUMBER})(?![0-9.]) *+([BKMGTPE]?+) *+"


class Word(NamedTuple):
    text: str
    as_written: str


def split_words(value: str) -> Iterator[Word]:
    """Quotes may open inside a word, and escapes work inside both kinds, unlike in a shell."""
    for word in _WORD.finditer(value):
        if word["unclosed"]:
            raise BadInput("a quote is never closed.")
        parts = re.findall(rf"""{_IN_QUOTES}|(?:[^'"\\]|\\.?)+""", word[0])
        text = "".join(_ESCAPE.sub(_unescape, p[1:-1] if p[0] in "'\"" else p) for p in parts)
        yield Word(from_bytes(to_bytes(text)), word[0])


def _unescape(escape: re.Match[str]) -> str:
    """An escape that systemd does not know stays as it is."""
    code = escape[1]
    if len(code) < 3:
        return _ESCAPED.get(code, escape[0])
    number = int(code, 8) if code[0].isdigit() else int(code[1:], 16)
    if not 0 < number <= 0x10FFFF or 0xD800 <= number <= 0xDFFF:
        raise BadInput(f"the escape {escape[0]} is not a character that a program can be given.")
    return chr(number) if code[0] in "uU" else from_bytes(bytes([number]))


def is_no(value: str) -> bool:
    return value.lower() in ("0", "no", "n", "false", "f", "off")


def boolean(value: str) -> bool:
    if not is_no(value) and value.lower() not in ("1", "yes", "y", "true", "t", "on"):
        raise BadInput(f"{quoted(value)} is neither yes nor no.")
    return not is_no(value)


def time_span(value: str) -> int:
    """In milliseconds, rounded up."""
    parts = re.findall(_SPAN_PART, value) if re.fullmatch(f"(?:{_SPAN_PART})+", value) else []
    if not parts or any(unit and unit not in _TIME_UNITS for _, unit in parts):
        raise BadInput(f"{quoted(value)} is not a time span.", "Write it like 90, 15min or 1h 30m.")
    return -(-sum(Fraction(number) * _TIME_UNITS[unit or "s"] for number, unit in parts) // 1)


def size(value: str) -> int:
    """In bytes. K, M and G are powers of 1024."""
    if not re.fullmatch(f"(?:{_SIZE_PART})+", value):
        raise BadInput(f"{quoted(value)} is not a size.", "Write it like 512M or 2G.")
    parts = re.findall(_SIZE_PART, value)
    return int(sum(Fraction(n) * 1024 ** "BKMGTPE".index(unit or "B") for n, unit in parts))


def percentage(value: str) -> float:
    """As a share, where 100% is 1."""
    if not re.fullmatch(f"{_NUMBER}%", value):
        raise BadInput(f"{quoted(value)} is not a percentage, such as 50%.")
    return float(Fraction(value[:-1]) / 100)
