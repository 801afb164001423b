"""Named pipes, for short messages to a process that may not be there.

Unlike a socket's, their path has no length limit.
"""

import os
from contextlib import suppress


def listen(path: str) -> int:
    with suppress(FileNotFoundError):
        os.unlink(path)
    os.mkfifo(path, 0o600)
    # Opening it for writing too prevents an end-of-file each time a sender closes it.
    return os.open(path, os.O_RDWR | os.O_NONBLOCK)


def send(path: str, message: bytes = b".") -> bool:
    """Send without blocking, and return whether a listener got the message."""
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_NONBLOCK)
        try:
            os.write(descriptor, message)
        finally:
            os.close(descriptor)
    except OSError:
        return False
    return True


def read_available(descriptor: int) -> bytes:
    try:
        return os.read(descriptor, 65536)
    except BlockingIOError:
        return b""
