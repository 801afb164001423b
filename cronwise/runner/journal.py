"""A runner's journal: what it meant to start, what it started, and how each run ended.

It is lines of JSON followed by reserved, zeroed space. The runner holds a lock on it for as
long as it lives. A journal outlives upgrades, so a change to a kind of line needs a new
VERSION. A new kind of line does not, since readers pass over the kinds that they do not know.
"""

import json
import os
from contextlib import closing, suppress
from enum import StrEnum
from typing import Any, NamedTuple

from cronwise.host.open_files import is_locked
from cronwise.host.processes import boot_identity

VERSION = 1
JOURNAL_SUFFIX, CONTROL_SUFFIX = ".journal", ".control"

_BYTES_PER_RUN = 4096
_GROWTH = 64 * 1024
_CHUNK = 8192
_encode = json.JSONEncoder(check_circular=False).encode
_decode = json.JSONDecoder().raw_decode  # A third of the time of `loads`, for three lines a run.


class Intent(NamedTuple):
    """Written before a spawn: a claim without one has certainly not started."""

    key: str
    kill_after: int


class Spawned(NamedTuple):
    at: int
    pid: int
    start_time: int | None


class RunNote(StrEnum):
    """Something that happened to a run. Each becomes the event `run.VALUE`."""

    BLOCKED = "blocked"  # Its start is taking long. The text says what it waits for.
    UNBLOCKED = "unblocked"
    OUTPUT_LOST = "output_lost"  # Its log could not be written. The text says why.
    SURVIVED = "survived"  # Processes of it outlived KILL. The text names them.
    NOT_MAILED = "not_mailed"
    NOT_LIMITED = "not_limited"  # The text names an option that had no effect, and says why.


class Confinement(NamedTuple):
    """What a daemon's runner can do to contain its runs. It is written before the first run."""

    controllers: list[str] | None  # None if its runs get no cgroups.
    scope_problem: str | None  # Why it has no scope, though its daemon is a service.


class Ended(NamedTuple):
    """`error` is why it could not start, or what is wrong with its values.

    If it was stopped before it could start, `error` is what its launcher was doing.
    """

    at: int
    exit_code: int | None = None
    signal: int | None = None
    stopped: str | None = None  # `timeout`, `request`, `lease`, `memory` or a `Stopping`
    error: str | None = None
    output_size: int = 0
    log_size: int = 0
    duration: int | None = None
    cpu_time: int | None = None
    peak_memory: int | None = None
    values: dict[str, str] | None = None  # What it passes on.


def start_journal(descriptor: int) -> None:
    _reserve(descriptor, 0)
    os.write(descriptor, _line("journal", VERSION, boot_identity()))


def _reserve(descriptor: int, offset: int) -> None:
    """By writing zeros, since not every file system and C library has `posix_fallocate`."""
    end = offset + _GROWTH
    while offset < end:
        offset += os.pwrite(descriptor, bytes(end - offset), offset)


def _line(*values: object) -> bytes:
    return _encode(values).encode() + b"\n"


class JournalWriter:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._offset = os.lseek(descriptor, 0, os.SEEK_CUR)
        self._reserved = os.fstat(descriptor).st_size
        self.unwritten = b""

    def reserve(self, runs: int, extra: object = None) -> bool:
        """Make sure that this many runs can record their ends, however full the disk gets."""
        needed = self._offset + len(self.unwritten) + (runs + 1) * _BYTES_PER_RUN
        needed += len(_line(extra)) if extra else 0
        while needed > self._reserved:
            try:
                _reserve(self._descriptor, max(self._reserved, self._offset))
            except OSError:
                return False
            self._reserved = max(self._reserved, self._offset) + _GROWTH
        return True

    def append(self, kind: str, *values: object) -> bool:
        self.unwritten += _line(kind, *values)
        return self.flush()

    def flush(self) -> bool:
        """Copy-on-write disks can refuse even reserved space. What they refuse is kept."""
        with suppress(OSError):
            while self.unwritten:
                written = os.pwrite(self._descriptor, self.unwritten, self._offset)
                self._offset += written
                self.unwritten = self.unwritten[written:]
        return not self.unwritten

    def touch(self) -> None:
        """After a power cut, the journal's time shows how long its runs lived."""
        with suppress(OSError):
            os.utime(self._descriptor)

    def sync(self) -> None:
        with suppress(OSError):
            os.fdatasync(self._descriptor)


class JournalReader:
    def __init__(self, folder: str, runner: str) -> None:
        self._base = os.path.join(folder, runner)
        self._descriptor = os.open(self._base + JOURNAL_SUFFIX, os.O_RDONLY)
        self.size = 0  # As far as it has been read.
        self.alive = True
        self.accepting = True  # Its daemon may still hand it runs.
        self.stalled = False  # It is holding runs back, for want of disk space.
        self.this_boot = False
        self.confinement: Confinement | None = None
        self.cgroups: dict[int, str] = {}  # The path of each run's.
        self.intents: dict[int, Intent] = {}
        self.handed_back: set[tuple[int, int]] = set()  # Runs, each with the time of its claim.
        self.spawned: dict[int, Spawned] = {}
        self.ended: dict[int, Ended] = {}
        self.notes: list[tuple[int, str, str]] = []  # Each with its run, its kind and its text.

    def refresh(self, only_start: bool = False) -> None:
        # The lock first: what is read after it has been released is complete.
        if self.alive and not is_locked(self._descriptor):
            self.alive = self.accepting = False
        size = _CHUNK
        while True:
            written = os.pread(self._descriptor, size, self.size).partition(b"\0")[0]
            complete = written[: written.rfind(b"\n") + 1]
            self.size += len(complete)
            for line in complete.decode(errors="replace").splitlines():
                try:
                    self._take(*_decode(line)[0])
                except (ValueError, TypeError):
                    continue  # Torn by a power cut.
            if len(written) < size or only_start:
                return
            size *= 1 if complete else 4  # A line with values can be long.

    def _take(self, kind: str, *values: Any) -> None:
        match kind, values:
            case "intent", (run, *rest):
                self.intents[run], self.stalled = Intent(*rest), False
            case "spawned", (run, *rest):
                self.spawned[run] = Spawned(*rest)
            case "ended", (run, *rest):
                self.ended[run] = Ended(*rest)
            case "handed_back", (run, claimed_at):
                self.handed_back.add((run, claimed_at))
            case "cgroup", (run, path):
                self.cgroups[run] = path
            case "confinement", _:
                self.confinement = Confinement(*values)
            case "note", (run, note, text):
                self.notes.append((run, note, text))
            case "unmailed", (run, text):
                self.notes.append((run, RunNote.NOT_MAILED, text))
            case "journal", (version, boot):
                self.this_boot = version == VERSION and boot == boot_identity()
            case "stalled", _:
                self.stalled = True
            case "closed", _:
                self.accepting = self.stalled = False
            case "exit", _:
                self.alive = self.accepting = False

    def forget_ended(self, keep: set[int]) -> None:
        for run in self.ended.keys() - keep:
            self.intents.pop(run, None)
            self.spawned.pop(run, None)
            self.cgroups.pop(run, None)
            del self.ended[run]

    def last_sign_of_life(self) -> int:
        return os.fstat(self._descriptor).st_mtime_ns // 1_000_000

    def delete(self) -> None:
        """Also the files of values that were written too late for their runner to take them."""
        for suffix in (CONTROL_SUFFIX, JOURNAL_SUFFIX):
            with suppress(FileNotFoundError):
                os.unlink(self._base + suffix)
        folder = os.path.dirname(self._base)
        for base, suffix in (os.path.splitext(each.path) for each in os.scandir(folder)):
            if suffix[1:].isdecimal() and not os.path.exists(base + JOURNAL_SUFFIX):
                with suppress(OSError):
                    os.unlink(base + suffix)

    def close(self) -> None:
        os.close(self._descriptor)


def newest_confinement(folder: str) -> Confinement | None:
    """That of the live runner which wrote last, among those that a daemon started."""
    found = {}
    for name in os.listdir(folder):
        if name.endswith(JOURNAL_SUFFIX):
            runner = name.removesuffix(JOURNAL_SUFFIX)
            with suppress(OSError), closing(JournalReader(folder, runner)) as journal:
                journal.refresh(only_start=True)
                if journal.alive and journal.accepting and journal.confinement:
                    found[journal.last_sign_of_life()] = journal.confinement
    return found[max(found)] if found else None
