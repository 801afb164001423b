"""Finding a job's processes on Linux, without mistaking a recycled pid for one of them."""

import os
import signal
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache

_STATE, _PARENT, _START_TIME = 0, 1, 19


@cache
def boot_identity() -> str:
    """An id that changes with each boot and container start.

    A stored pid is valid only within one.
    """
    boot = _read("/proc/sys/kernel/random/boot_id").decode().strip()
    namespace = ""
    with suppress(OSError):
        namespace = os.readlink("/proc/self/ns/pid")
    return f"{boot} {namespace} {_init_start_time()}"


def given_environment() -> dict[bytes, bytes]:
    """Our environment, without the LC_CTYPE that Python sets for itself under the C locale."""
    environment = dict(os.environb)
    if given := _read("/proc/self/environ"):
        environment.pop(b"LC_CTYPE", None)
        for entry in given.split(b"\0"):
            if entry.startswith(b"LC_CTYPE="):
                environment[b"LC_CTYPE"] = entry.partition(b"=")[2]
    return environment


def start_time(pid: int) -> int | None:
    fields = _stat(pid) if _proc_is_ours() else []
    return int(fields[_START_TIME]) if fields else None


def session_members(leader: int, started: int | None) -> list[int]:
    """The living processes of a job's session, whether or not its leader is among them."""
    # The kernel does not reuse a pid while a session has it, so a new process means an empty
    # session.
    if started is not None and start_time(leader) not in (None, started):
        return []
    return [pid for pid in _all_pids() if _session_of(pid) == leader and not _is_zombie(pid)]


def session_with_variable(name: str, value: str) -> int | None:
    """Find the session of a job whose runner died before it could record the job's pid."""
    entry = f"{name}={value}".encode()
    for pid in _all_pids() if _proc_is_ours() else ():
        if entry in _read(f"/proc/{pid}/environ").split(b"\0"):
            return _session_of(pid)
    return None


def ancestors() -> Iterator[int]:
    pid = os.getppid()
    while pid and (fields := _stat(pid)):
        yield pid
        pid = int(fields[_PARENT])


def terminate(pids: Iterable[int]) -> None:
    """TERM, and CONT so that a stopped process can act on it."""
    _send(pids, signal.SIGTERM, signal.SIGCONT)


def kill(pids: Iterable[int]) -> None:
    _send(pids, signal.SIGKILL)


def _send(pids: Iterable[int], *numbers: int) -> None:
    """Signal their process groups, to reach children forked since. A group never spans sessions."""
    groups = set()
    for pid in pids:
        with suppress(ProcessLookupError, PermissionError):
            groups.add(os.getpgid(pid))
    for group in sorted(groups - {0, 1}):  # For `killpg`, 0 is our group and 1 is everyone.
        with suppress(ProcessLookupError, PermissionError):
            for number in numbers:
                os.killpg(group, number)


@cache
def _proc_is_ours() -> bool:
    """This is false in a new pid namespace that kept its parent's /proc."""
    try:
        return os.readlink("/proc/self") == str(os.getpid())
    except OSError:
        return False


def _all_pids() -> Iterable[int]:
    if _proc_is_ours():
        return sorted(int(name) for name in os.listdir("/proc") if name.isdigit())
    return range(2, int(_read("/proc/sys/kernel/ns_last_pid") or 32768) + 1)


def _session_of(pid: int) -> int | None:
    try:
        return os.getsid(pid)
    except OSError:
        return None


def _is_zombie(pid: int) -> bool:
    return _proc_is_ours() and _stat(pid)[: _STATE + 1] in ([], [b"Z"])


def _init_start_time() -> int | None:
    """When process 1 of our namespace started. Namespace numbers alone are reused."""
    if _proc_is_ours():
        return start_time(1)
    ancestor: int | str = "self"
    while fields := _stat(ancestor):
        status = _read(f"/proc/{ancestor}/status").splitlines()
        if any(line.startswith(b"NSpid:") and line.endswith(b"\t1") for line in status):
            return int(fields[_START_TIME])
        ancestor = int(fields[_PARENT])
    return None


def _stat(pid: int | str) -> list[bytes]:
    """The fields after the process's name, which may itself hold spaces and brackets."""
    try:
        descriptor = os.open(f"/proc/{pid}/stat", os.O_RDONLY)  # Half the cost of a file object.
        try:
            return os.read(descriptor, 4096).rpartition(b")")[2].split()
        finally:
            os.close(descriptor)
    except OSError:
        return []


def _read(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError:
        return b""
