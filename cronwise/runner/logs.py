"""A run's output on disk.

It is kept in pieces: `RUN.log`, then `RUN.log.OFFSET`, each named for where it lies in the
output. Whatever is dropped, for the size cap or a full disk, shows as a gap between pieces.
The times of its lines are kept beside each piece, by `log_times.py`.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from cronwise.runner.log_times import Mark, TimesWriter, read_marks, times_path, whole_blocks

_TAIL_PIECES = 4
_CHUNK = 256 * 1024


class Chunk(NamedTuple):
    offset: int  # Where it lies in the output.
    data: bytes
    marks: Sequence[Mark] = ()
    is_gap: bool = False  # Its data is our note about what was dropped.


def _path(folder: str, run: int, offset: int) -> str:
    return os.path.join(folder, f"{run}.log.{offset}" if offset else f"{run}.log")


class LogWriter:
    """Keeps the first half of the cap, and rolls the other half along with the output.

    No file stays open between writes, so a run needs no descriptor but its pipe.
    """

    def __init__(self, folder: str, run: int, cap: int, started_at: int = 0) -> None:
        self._times = TimesWriter(started_at)
        self._folder, self._run, self._cap = folder, run, cap
        self._head_size = cap // 2
        self._piece_size = (cap - self._head_size) // _TAIL_PIECES
        self._tail: deque[list[int]] = deque()  # Offset and size of each piece that may go.
        self._piece = ""  # The path of the piece that is being written.
        self._space_left = 0  # In that piece.
        self.output_size = 0
        self.log_size = 0
        self.error: str | None = None  # Why output was first lost, other than to the cap.

    def write(self, data: bytes, at: int = 0) -> None:
        end = self.output_size + len(data)
        try:
            while data:
                if (descriptor := self._reopen_piece()) is None:
                    data = self._skip_what_would_roll_off(data)
                    descriptor = self._open_piece()
                try:
                    self._times.note(self._piece, self.output_size, at)
                    data = data[self._append(descriptor, data[: self._space_left]) :]
                finally:
                    os.close(descriptor)
        except OSError as error:
            self.error = self.error or error.strerror
            self._abandon_piece()
        self.output_size = end

    def paths(self) -> list[str]:
        offsets = {0, *(offset for offset, _ in self._tail)} if self.log_size else ()
        return [_path(self._folder, self._run, offset) for offset in offsets] + self._times.paths()

    def size_with_times(self) -> int:
        """What it counts for against `max_total_log_size`."""
        return self.log_size + self._times.disk_use()

    def _skip_what_would_roll_off(self, data: bytes) -> bytes:
        excess = len(data) - self._cap
        if excess <= 0 or self.output_size < self._head_size:
            return data
        self.output_size += excess
        return data[excess:]

    def _reopen_piece(self) -> int | None:
        """None if it is full, or if someone has deleted it."""
        with suppress(FileNotFoundError):
            return os.open(self._piece, os.O_WRONLY | os.O_APPEND) if self._space_left else None
        return None

    def _open_piece(self) -> int:
        path = _path(self._folder, self._run, self.output_size)
        descriptor = self._create(path)
        self._piece, self._space_left = path, self._head_size - self.output_size
        if self._space_left <= 0:
            self._space_left = self._piece_size
            self._tail.append([self.output_size, 0])
        return descriptor

    def _create(self, path: str) -> int:
        flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
        for _ in range(3):  # Pruning may remove the folder while it is still empty.
            with suppress(FileNotFoundError):
                return os.open(path, flags, 0o600)
            # Its parent too, since deleting all the logs is how people free a disk.
            for folder in (os.path.dirname(self._folder), self._folder):
                with suppress(FileExistsError):
                    os.mkdir(folder, 0o700)
        return os.open(path, flags, 0o600)

    def _append(self, descriptor: int, data: bytes) -> int:
        while self.log_size + len(data) > self._cap:
            offset, size = self._tail.popleft()
            self.log_size -= size
            self._times.drop(piece := _path(self._folder, self._run, offset))
            with suppress(FileNotFoundError):
                os.unlink(piece)
        written = os.write(descriptor, data)
        self.output_size += written
        self.log_size += written
        self._space_left -= written
        if self._tail:
            self._tail[-1][1] += written
        return written

    def _abandon_piece(self) -> None:
        """Later output goes to a new piece, so that what was lost shows as a gap."""
        if self._space_left and self._piece == _path(self._folder, self._run, self.output_size):
            self._times.drop(self._piece)
            with suppress(OSError):
                os.unlink(self._piece)  # Nothing was written to it.
            if self._tail:
                self._tail.pop()
        self._space_left = 0


def chunks_from(
    folder: str, run: int, position: int, timed: bool = False, output_size: int = 0
) -> Iterator[Chunk]:
    """Given the output's final size, only a log of several pieces needs the folder to be listed."""
    found = [(0, _path(folder, run, 0))]
    if not output_size or _size(found[0][1]) != output_size:
        found = pieces(folder, [run])
    for offset, path in found:
        with suppress(FileNotFoundError), open(path, "rb", buffering=0) as file:
            position = max(position, offset)
            file.seek(position - offset)
            while data := file.read(_CHUNK):
                end = position + len(data)
                yield Chunk(position, data, read_marks(path, position, end) if timed else ())
                position = end


def _size(path: str) -> int:
    with suppress(OSError):
        return os.path.getsize(path)
    return 0


class LogReader:
    """Reads a log from where it last stopped, so it can follow one that is being written."""

    def __init__(self, source: Callable[[int], Iterator[Chunk]]) -> None:
        self._chunks_from = source
        self._position = 0

    @classmethod
    def on_disk(cls, folder: str, run: int) -> "LogReader":
        return cls(partial(chunks_from, folder, run))

    def read(self, output_size: int = 0) -> Iterator[bytes]:
        return (chunk.data for chunk in self.read_chunks(output_size))

    def read_chunks(self, output_size: int = 0) -> Iterator[Chunk]:
        """What is new. Given the output's final size, it also marks a gap at the very end."""
        for chunk in self._chunks_from(self._position):
            yield from self._skip_to(chunk.offset)
            self._position += len(chunk.data)
            yield chunk
        yield from self._skip_to(output_size)

    def _skip_to(self, offset: int) -> Iterator[Chunk]:
        if offset > self._position:
            start, self._position = self._position, offset
            note = f"\n[cronwise: {offset - start:,} bytes of output dropped]\n"
            yield Chunk(start, note.encode(), is_gap=True)


def pieces(folder: str, runs: Iterable[int]) -> list[tuple[int, str]]:
    """The offset and path of each piece of these runs' logs, in order."""
    wanted = {str(run) for run in runs}
    found = []
    with suppress(FileNotFoundError, NotADirectoryError):
        for name in os.listdir(folder):
            run, _, rest = name.partition(".log")
            if run in wanted and (not rest or rest[1:].isdecimal()):
                found.append((int(rest[1:] or 0), os.path.join(folder, name)))
    return sorted(found)


def last_lines(folder: str, run: int, lines: int, size: int) -> str:
    """The end of a log, as text, at a cost that ignores the log's length."""
    data, start = b"", None
    with suppress(OSError):
        for offset, path in reversed(pieces(folder, [run])):
            with open(path, "rb") as file:
                length = file.seek(0, os.SEEK_END)
                if len(data) >= size or start not in (None, offset + length):
                    break
                file.seek(max(0, length - size))
                data, start = file.read() + data, offset
    return as_last_lines(data[-size:], lines)


def as_last_lines(data: bytes, lines: int) -> str:
    found = data.decode(errors="replace").rstrip().split("\n")[-lines:]
    # Of a progress bar, which writes over itself, only the last state.
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in found)


def stored_size(folder: str, run: int) -> int:
    total = 0
    with suppress(OSError):
        for _, path in pieces(folder, [run]):
            total += os.path.getsize(path)
    return total


def last_written(folder: str, run: int) -> int:
    """The instant, or 0 if there is no log."""
    with suppress(OSError):
        for _, path in pieces(folder, [run])[-1:]:
            return os.stat(path).st_mtime_ns // 1_000_000
    return 0


def delete_logs(folder: str, runs: Iterable[int]) -> None:
    """As far as it may: a folder that `sudo` left to root must not hold up other jobs."""
    with suppress(OSError):
        for _, path in pieces(folder, runs):
            _delete_piece(path)


def _delete_piece(piece: str) -> None:
    for path in (times_path(piece), piece):
        with suppress(OSError):
            os.unlink(path)


def delete_logs_of_sizes(folder: str, sizes: Mapping[int, int]) -> None:
    """Given each run's stored size, only a log of several pieces needs the folder to be listed."""
    in_pieces = set(sizes)
    for run, size in sizes.items():
        head = _path(folder, run, 0)
        if _size(head) + whole_blocks(_size(times_path(head))) == size:
            in_pieces.remove(run)
        _delete_piece(head)
    if in_pieces:
        delete_logs(folder, in_pieces)
