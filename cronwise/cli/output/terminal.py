"""Writing to a terminal or a pipe. A user's text is never interpreted as markup."""

import codecs
import io
import json
import os
import re
import shutil
import sys
from functools import cache
from typing import TextIO

from cronwise.core.errors import Problem
from cronwise.core.text import printable, without_colours

_STYLES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}


def prepare() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # It was closed, as by the shell's `>&-`.
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def width() -> int | None:
    """The terminal's width, or None in a pipe, where lines are not wrapped."""
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else None


def has_unicode() -> bool:
    return sys.stdout.encoding.lower().startswith("utf")


@cache
def has_colour(stream: TextIO) -> bool:
    return not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb" and stream.isatty()


def styled(text: str, style: str) -> str:
    return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if style and text else text


def paint(text: str, style: str, stream: TextIO | None = None) -> str:
    return styled(text, style) if has_colour(stream or sys.stdout) else text


def wrapped(line: str, indent: int) -> str:
    """Wrap the line to fit the terminal. In a pipe it is left unchanged."""
    from textwrap import fill

    columns = width()
    if columns is None or len(line) <= columns:
        return line
    return fill(
        line, max(columns, indent + 20), subsequent_indent=" " * indent, break_on_hyphens=False
    )


def say(line: str = "") -> None:
    print(line)


def say_json(data: object) -> None:
    print(json.dumps(data, indent=2 if sys.stdout.isatty() else None))


def note(line: str) -> None:
    _print_to_stderr(paint(printable(line), "dim", sys.stderr))


def warn(warning: str | Problem) -> None:
    _print_to_stderr(f"{paint('warning:', 'yellow', sys.stderr)} {printable(str(warning))}")


def complain(line: str) -> None:
    print(f"{paint('cronwise:', 'red', sys.stderr)} {line}", file=sys.stderr)


def _print_to_stderr(line: str) -> None:
    sys.stdout.flush()
    print(line, file=sys.stderr)


class OutputCopier:
    """Copies a job's output, unchanged to a pipe and with control codes escaped to a terminal."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
        self._mid_line = False

    def write(self, data: bytes, final: bool = False) -> None:
        if not self._stream.isatty():
            self._stream.buffer.write(data)
        elif text := without_colours(self._decoder.decode(data, final)):
            self._stream.write(re.sub(r"[^\n\r\t]+", lambda part: printable(part[0]), text))
            self._mid_line = not text.endswith("\n")
        self._stream.flush()

    def discard_the_rest(self) -> None:
        os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())

    def end_line(self) -> None:
        self.write(b"", final=True)
        if self._mid_line:
            self.write(b"\n")
