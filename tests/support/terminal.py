"""Running a command on a real pseudo-terminal."""

import fcntl
import os
import pty
import re
import struct
import termios
from contextlib import suppress


def on_terminal(cronwise, *arguments, columns=80, env=None, typed=b""):
    """Everything that the command showed, with plain newlines."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    environment = {"TERM": "xterm-256color"} | (env or {})
    process = cronwise.start(
        *arguments, env=environment, stdin=theirs, stdout=theirs, stderr=theirs
    )
    os.close(theirs)
    os.write(ours, typed)
    shown = b""
    with suppress(OSError):  # How Linux says that the other end has closed.
        while chunk := os.read(ours, 65536):
            shown += chunk
    os.close(ours)
    process.wait(timeout=30)
    return shown.decode().replace("\r\n", "\n")


def without_colour(text):
    return re.sub(r"\x1b\[[0-9;]*m", "", text)
