"""What a process that systemd started asks of its manager: a scope, and why it is stopping.

The service signals only the daemon, so that a restart spares the jobs. Jobs that stayed in its
cgroup would then get KILL and no TERM at poweroff. In a scope, they get TERM and time to finish.
`Delegate=yes` on the service itself is no way out: it breaks a restart during a job.
"""

import os
import select
import subprocess
from enum import StrEnum
from typing import NamedTuple

from cronwise.core.errors import CronwiseError
from cronwise.core.text import from_bytes, printable
from cronwise.host.cgroups import Cgroup, cgroup_of

# Seconds.
STOP_TIMEOUT = 90  # A user's manager has 120 in all.
_ANSWER_WITHIN = 30.0


class Stopping(StrEnum):
    """The values are stored."""

    SHUTDOWN = "shutdown"
    LOGOUT = "logout"


class Service(NamedTuple):
    unit: str
    slice: str | None
    of_user: bool


class NoScope(CronwiseError):
    """The manager did not make a scope."""


def own_service() -> Service | None:
    """The service whose main process this is. A process that only runs inside one has none."""
    manager, cgroup = os.environ.get("MANAGERPID", "1"), cgroup_of()
    if "INVOCATION_ID" not in os.environ or manager != str(os.getppid()):
        return None
    if cgroup is None or not cgroup.name.endswith(".service"):
        return None
    parent = cgroup.parent.name
    return Service(cgroup.name, parent if parent.endswith(".slice") else None, manager != "1")


def enter_scope(service: Service, leaf: str, stops_after_service: bool) -> Cgroup:
    """Moves this process to a child of a new, delegated scope. Returns the scope's cgroup.

    systemd-run makes a scope only for a command of its own, so a shell holds it until we are in.
    """
    properties = ["Delegate=yes", "TasksMax=infinity", f"TimeoutStopSec={STOP_TIMEOUT}"]
    # Units stop in the reverse of this order, so jobs keep their mounts and network to the end.
    properties.append("After=basic.target")
    if not service.of_user:
        properties += ["After=network.target", "After=remote-fs.target"]
    if stops_after_service:
        properties.append(f"Before={service.unit}")
    command = [
        *("systemd-run", "--user" if service.of_user else "--system", "--scope", "--collect"),
        *("--quiet", f"--unit=cronwise-runs-{os.urandom(4).hex()}", "--description=cronwise runs"),
        *([f"--slice={service.slice}"] if service.slice else []),
        *(f"--property={each}" for each in properties),
        *("/bin/sh", "-c", "echo; read line"),
    ]
    pipe = subprocess.PIPE
    try:
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0) as holder:
            scope = _scope_of(holder)
            scope.make_child(leaf).enter()
    except OSError as error:
        raise NoScope(f"systemd-run made no scope: {error.strerror}") from error
    return scope


def _scope_of(holder: subprocess.Popen[bytes]) -> Cgroup:
    assert holder.stdout and holder.stderr
    has_answered = select.select([holder.stdout], [], [], _ANSWER_WITHIN)[0]
    if has_answered and holder.stdout.read(1) and (scope := cgroup_of(holder.pid)):
        return scope
    holder.kill()
    said = from_bytes(holder.stderr.read()).strip().partition("\n")[0]
    raise NoScope(f"systemd-run made no scope: {printable(said)[:300] or 'it did not answer'}")


def why_stopping(service: Service) -> Stopping | None:
    """None if the service alone is being stopped or restarted."""
    if _is_stopping("--system"):
        return Stopping.SHUTDOWN
    return Stopping.LOGOUT if service.of_user and _is_stopping("--user") else None


def _is_stopping(manager: str) -> bool:
    command = ["systemctl", manager, "is-system-running"]
    try:
        answer = subprocess.run(command, capture_output=True, timeout=_ANSWER_WITHIN / 3)
    except (OSError, subprocess.TimeoutExpired):
        return False
    return answer.stdout.strip() == b"stopping"
