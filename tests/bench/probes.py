"""What an installation's daemon and runner use, read from outside."""

import os
from contextlib import suppress
from pathlib import Path

from support import processes


def memory(pids):
    """Resident, in MB. Pages that they share count twice."""
    return _total(pids, lambda pid: int(processes.status(pid)["VmRSS"].split()[0])) * 1024 / 1e6


def cpu_time(pids):
    """In milliseconds."""
    return (
        _total(pids, lambda pid: int(Path(f"/proc/{pid}/schedstat").read_text().split()[0])) / 1e6
    )


def cpu_time_of_all_threads(pid):
    """In seconds, and coarser. It includes the threads that have ended."""
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def descriptors(pids):
    return _total(pids, lambda pid: len(os.listdir(f"/proc/{pid}/fd")))


def disk_use(paths):
    """In MB, of the blocks that they take."""
    return _total(paths, lambda path: path.stat().st_blocks) * 512 / 1e6


def _total(things, measure):
    total = 0
    for thing in things:
        with suppress(FileNotFoundError, ProcessLookupError, KeyError):  # It has gone meanwhile.
            total += measure(thing)
    return total
