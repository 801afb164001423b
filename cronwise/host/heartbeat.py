"""A heartbeat that is written nowhere, and that a reader never has to wait for.

It is a lock on a range of an open file. The range's start is the time of the beat, and its length
is a small code. The time is CLOCK_MONOTONIC's, which neither a step of the clock nor sleep moves.
"""

import fcntl
import os
import struct
import time
from contextlib import suppress
from typing import NamedTuple

_FLOCK = struct.Struct("hhqqi4x")  # Type, whence, start, length and pid.
_CODES = 256  # The bytes for each millisecond. So two beats never touch, and are never merged.


class Beat(NamedTuple):
    age: int  # In milliseconds.
    code: int


def beat(descriptor: int, code: int) -> None:
    start, length = _now() * _CODES, 1 + code
    with suppress(OSError):  # Without such locks there is no heartbeat, but jobs still run.
        # The new lock comes first, so that a reader always finds one.
        _lock(descriptor, fcntl.F_OFD_SETLK, fcntl.F_WRLCK, start, length)
        _lock(descriptor, fcntl.F_OFD_SETLK, fcntl.F_UNLCK, 0, start)
        _lock(descriptor, fcntl.F_OFD_SETLK, fcntl.F_UNLCK, start + length, 0)


def last_beat(descriptor: int) -> Beat | None:
    try:
        kind, _, start, length, _ = _lock(descriptor, fcntl.F_OFD_GETLK, fcntl.F_RDLCK, 0, 0)
    except OSError:
        return None
    # NFS shows a `flock` as a lock without an end, whose length is 0.
    if kind == fcntl.F_UNLCK or not 0 < length < _CODES:
        return None
    return Beat(max(0, _now() - start // _CODES), length - 1)


def _lock(descriptor: int, command: int, kind: int, start: int, length: int) -> tuple[int, ...]:
    request = _FLOCK.pack(kind, os.SEEK_SET, start, length, 0)
    return _FLOCK.unpack(fcntl.fcntl(descriptor, command, request))


def _now() -> int:
    return time.monotonic_ns() // 1_000_000
