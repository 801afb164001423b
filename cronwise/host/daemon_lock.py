"""Locks that show whether a daemon is running. The kernel releases them however it exits."""

import fcntl
import json
import os
from contextlib import suppress
from typing import Any

from cronwise.core.errors import CronwiseError
from cronwise.core.model.health import Fault, Vitals
from cronwise.core.text import printable
from cronwise.host import heartbeat
from cronwise.host.home import Home
from cronwise.host.open_files import is_locked, is_still_at

_INFO_SIZE = 512
_FAULTS = (None, *Fault)  # By their codes in a heartbeat.
_FROZEN_AFTER = 12_000  # Milliseconds. An idle daemon's beats are up to six seconds apart.


class DaemonLock:
    """The daemon's two locks. Commands probe only the second, so they never block a start."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._lock = os.open(home.lock, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(self._lock)
            pid = (daemon_info(home) or {}).get("pid")
            raise CronwiseError(
                f"a daemon is already running for {printable(home.state)}"
                f"{f' (pid {pid})' if pid else ''}.",
                "Stop it first, or use another CRONWISE_HOME.",
            ) from None
        self._info = os.open(home.daemon_info, os.O_RDWR | os.O_CREAT, 0o600)

    def announce(self, info: dict[str, Any]) -> None:
        with suppress(OSError):  # Overwriting in place usually works even on a full disk.
            os.pwrite(self._info, json.dumps(info).encode().ljust(_INFO_SIZE), 0)
        fcntl.flock(self._info, fcntl.LOCK_EX)

    def beat(self, fault: Fault | None) -> None:
        heartbeat.beat(self._info, _FAULTS.index(fault))

    def still_held(self) -> bool:
        """False once the home is deleted or replaced, when a second daemon could start."""
        return is_still_at(os.fstat(self._lock), self._home.lock)

    def close(self) -> None:
        os.close(self._info)
        os.close(self._lock)


def daemon_info(home: Home) -> dict[str, Any] | None:
    """The information that the daemon has published, or None if no daemon is scheduling."""
    try:
        with open(home.daemon_info, "rb") as file:
            if not is_locked(file.fileno()):
                return None
            info: dict[str, Any] = json.loads(file.read())
            return info
    except FileNotFoundError:
        return None
    except ValueError:
        return {"pid": None}


def daemon_vitals(home: Home) -> Vitals | None:
    """A daemon without a heartbeat, such as one of version 0.1, is never called frozen."""
    if (info := daemon_info(home)) is None:
        return None
    vitals = Vitals("the daemon", True, info.get("version"))
    with suppress(FileNotFoundError), open(home.daemon_info, "rb") as file:
        if beat := heartbeat.last_beat(file.fileno()):
            reported = _FAULTS[beat.code] if beat.code < len(_FAULTS) else Fault.OUTAGE
            fault = Fault.FROZEN if beat.age > _FROZEN_AFTER else reported
            return vitals._replace(fault=fault, silent_for=beat.age)
    return vitals
