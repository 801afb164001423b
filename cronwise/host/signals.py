"""Signals as bytes on a pipe, so that a loop handles them where it chooses."""

import os
import signal
from collections.abc import Iterable


def signal_pipe(numbers: Iterable[int]) -> int:
    """A descriptor that yields the number of each of these signals as it arrives."""
    reader, writer = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
    for number in numbers:
        signal.signal(number, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    return reader
