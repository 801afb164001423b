"""Looking at processes from outside, independently of the product's own code for that."""

import os
from pathlib import Path


def _stat(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
    except OSError:
        return []


def is_alive(pid):
    return _stat(pid)[:1] not in ([], [b"Z"])


def parent_of(pid):
    fields = _stat(pid)
    return int(fields[1]) if fields else None


def all_pids():
    return [int(name) for name in os.listdir("/proc") if name.isdigit()]


def _read(pid, name):
    try:
        return Path(f"/proc/{pid}/{name}").read_bytes().split(b"\0")
    except OSError:
        return []


def with_variable(name, value):
    """Every living process that descends from one started with this variable."""
    entry = os.fsencode(f"{name}={value}")
    return [pid for pid in all_pids() if entry in _read(pid, "environ") and is_alive(pid)]


def is_runner(pid):
    return b"runner" in _read(pid, "cmdline")
