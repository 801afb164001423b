"""Showing output in a pager, once it has proved too long for the terminal."""

import io
import os
import shutil
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, TextIO, cast

from cronwise.cli.output import terminal

if TYPE_CHECKING:
    from subprocess import Popen

_NOT_RUNNABLE = (126, 127)  # How a shell exits if it cannot start a program.


@contextmanager
def paged(wanted: bool) -> Iterator[TextIO]:
    """The stream to write to. If the user quits the pager, the block ends early."""
    command = os.environ.get("PAGER", "less" if shutil.which("less") else "").strip()
    if not (wanted and command and sys.stdout.isatty() and os.environ.get("TERM") != "dumb"):
        yield sys.stdout
        return
    pager = _Pager(command)
    try:
        with suppress(BrokenPipeError):
            yield cast(TextIO, pager)
    finally:
        pager.finish()


class _Pager(io.TextIOBase):
    def __init__(self, command: str) -> None:
        self._command, self._held = command, ""
        self._size = shutil.get_terminal_size()
        self._process: Popen[bytes] | None = None

    def isatty(self) -> bool:
        return True

    def write(self, text: str) -> int:
        self._held += text
        if self._process is None and self._rows() >= self._size.lines:
            import subprocess

            # less then leaves the text on the screen, unless the user has settings of their own.
            environment = {"LESS": "FRX"} | dict(os.environ)
            self._process = subprocess.Popen(
                self._command, shell=True, stdin=subprocess.PIPE, env=environment
            )
        if self._process and self._process.stdin:
            held, self._held = self._held, ""
            self._process.stdin.write(held.encode(sys.stdout.encoding, "backslashreplace"))
            self._process.stdin.flush()
        return len(text)

    def _rows(self) -> int:
        columns = max(1, self._size.columns)
        return sum(1 + max(0, len(line) - 1) // columns for line in self._held.split("\n"))

    def finish(self) -> None:
        if self._process is None:
            sys.stdout.write(self._held)
            sys.stdout.flush()
            return
        # The pager has the terminal, and Ctrl-C is one of its keys.
        before = signal.signal(signal.SIGINT, signal.SIG_IGN)
        self._process.communicate()
        signal.signal(signal.SIGINT, before)
        if self._process.returncode in _NOT_RUNNABLE:
            terminal.warn("the pager could not be started. Change PAGER, or use --no-pager.")
