"""Looking at processes from outside, independently of the product's own code for that."""

import os
import signal
import time
from pathlib import Path

from support.waiting import wait_for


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


def wait_until_gone(*pids):
    wait_for(lambda: not any(map(is_alive, pids)), f"processes {pids} to end")


def kill(*pids):
    for pid in pids:
        os.kill(pid, signal.SIGKILL)
    wait_until_gone(*pids)


def freeze(pid):
    os.kill(pid, signal.SIGSTOP)
    wait_for(lambda: _stat(pid)[0] == b"T", f"process {pid} to stop")


def thaw(pid):
    os.kill(pid, signal.SIGCONT)


def status(pid):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}


def busiest_share(*pids, watching=1.0):
    """How much of a core the busiest of them uses. Other load on the machine only lowers it."""

    def ticks():
        return [int(fields[11]) + int(fields[12]) for fields in map(_stat, pids)]

    before, began = ticks(), time.monotonic()
    time.sleep(watching)
    most = max(new - old for old, new in zip(before, ticks(), strict=True))
    return most / os.sysconf("SC_CLK_TCK") / (time.monotonic() - began)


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
    """Until its exec, a job looks like the runner that it was forked from."""
    return b"runner" in _read(pid, "cmdline") and b"runner" not in _read(parent_of(pid), "cmdline")


def arguments(pid):
    return _read(pid, "cmdline")
