"""Putting a user's text into messages, without letting it control the terminal."""

import re
from collections.abc import Iterable, Sequence

# Controls, line and direction overrides, and the surrogates that stand for undecodable bytes.
_UNPRINTABLE = "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
_LONGEST_QUOTE = 80


def printable(text: str) -> str:
    """Escape the characters that a terminal would interpret instead of showing."""
    return text if text.isprintable() else re.sub(_UNPRINTABLE, _escape, text)


def _escape(match: re.Match[str]) -> str:
    code = ord(match[0])
    if 0xDC80 <= code <= 0xDCFF:
        return f"\\x{code - 0xDC00:02x}"
    return match[0].encode("unicode_escape").decode()


def without_colours(text: str) -> str:
    return re.sub(r"\x1b\[[0-9;]*m", "", text)


def to_bytes(text: str) -> bytes:
    """The bytes that the user gave, whether or not they were UTF-8."""
    return text.encode("utf-8", "surrogateescape")


def from_bytes(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def quoted(value: object) -> str:
    text = str(value)
    if len(text) > _LONGEST_QUOTE:
        text = text[: _LONGEST_QUOTE - 3] + "..."
    return f"'{printable(text)}'"


def suggestion(word: str, choices: Iterable[str]) -> str | None:
    """A fix that names the closest choice, or None if no choice is close."""
    from difflib import get_close_matches

    by_folded = {choice.casefold(): choice for choice in choices}
    close = get_close_matches(word.casefold()[:_LONGEST_QUOTE], by_folded, n=1)
    return f"Did you mean {quoted(by_folded[close[0]])}?" if close else None


def listed(items: Sequence[str], last: str = "and") -> str:
    if len(items) < 2:
        return "".join(items)
    return f"{', '.join(items[:-1])} {last} {items[-1]}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
