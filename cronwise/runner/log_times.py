"""When each part of a log was printed, to the second.

Beside a piece `RUN.log.OFFSET` lies `RUN.times.OFFSET`. It gets a mark for the first write of each
second, so a flood adds no more than a trickle does. Output that no mark precedes was printed in the
second in which the run started, so a quick run needs no file.
"""

import os
import struct
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

_MARK = struct.Struct("<QQ")
_BLOCK = 4096
_ALWAYS_ALLOWED = 64 * 1024  # Beyond this, a piece's marks grow at most half as fast as the piece.


class Mark(NamedTuple):
    offset: int  # In the run's output.
    at: int


def pack_marks(marks: Iterable[Mark]) -> bytes:
    return b"".join(_MARK.pack(*mark) for mark in marks)


def unpack_marks(data: bytes) -> list[Mark]:
    return list(map(Mark._make, _MARK.iter_unpack(data[: len(data) - len(data) % _MARK.size])))


def times_path(piece: str) -> str:
    before, _, offset = piece.rpartition(".log")
    return f"{before}.times{offset}"


def whole_blocks(size: int) -> int:
    """The disk that a file of this size uses."""
    return -(-size // _BLOCK) * _BLOCK


class TimesWriter:
    def __init__(self, started_at: int) -> None:
        self._first_second = self._second = started_at // 1000
        self._piece, self._start = "", 0
        self._sizes: dict[str, int] = {}  # Of the marks of each piece that has any.

    def note(self, piece: str, offset: int, at: int) -> None:
        """Call before the write, so that a reader never sees output without its mark."""
        if piece != self._piece:  # It must not depend on earlier pieces, which may be dropped.
            self._piece, self._start, self._second = piece, offset, self._first_second
        size = self._sizes.get(piece, 0)
        if at // 1000 == self._second or size >= _ALWAYS_ALLOWED + (offset - self._start) // 2:
            return
        self._second = at // 1000
        with suppress(OSError):  # The output matters more than its time.
            descriptor = os.open(times_path(piece), os.O_WRONLY | os.O_CREAT, 0o600)
            try:
                self._sizes[piece] = size
                if os.pwrite(descriptor, _MARK.pack(offset, at), size) == _MARK.size:
                    self._sizes[piece] += _MARK.size
            finally:
                os.close(descriptor)

    def drop(self, piece: str) -> None:
        if self._sizes.pop(piece, None) is not None:
            with suppress(OSError):
                os.unlink(times_path(piece))

    def paths(self) -> list[str]:
        return list(map(times_path, self._sizes))

    def disk_use(self) -> int:
        return sum(map(whole_blocks, self._sizes.values()))


def read_marks(piece: str, start: int, end: int) -> list[Mark]:
    """The marks that give the times of this stretch of the piece."""
    with suppress(OSError), open(times_path(piece), "rb") as file:

        def offset_of(index: int) -> int:
            return int(_MARK.unpack(os.pread(file.fileno(), _MARK.size, index * _MARK.size))[0])

        indexes = range(file.seek(0, os.SEEK_END) // _MARK.size)
        first = max(0, bisect_right(indexes, start, key=offset_of) - 1)
        count = bisect_left(indexes, end, first, key=offset_of) - first
        return unpack_marks(os.pread(file.fileno(), count * _MARK.size, first * _MARK.size))
    return []
