"""One run's process, from its spawn until there is a result to report."""

import os
import resource
import subprocess
import time
from contextlib import suppress

from cronwise.core.text import from_bytes, to_bytes
from cronwise.host import processes
from cronwise.runner.identity import identity_for
from cronwise.runner.journal import Ended
from cronwise.runner.logs import LogWriter
from cronwise.runner.masking import Masker
from cronwise.runner.orders import Start, since_boot
from cronwise.runner.spawning import read_report, spawn
from cronwise.runner.values_file import ValuesFile

# Seconds. After a job exits, a `tee` behind it may still be writing its last lines.
_LINGER = 0.2
_LOOK_AGAIN = 0.05
_GIVE_UP_AFTER_KILL = 5.0
_LEASE_CHECKS = 0.5  # Often, since a wait does not count the time asleep.
_KILL_UNLEASED_WITHIN = 500  # Milliseconds.
_CHUNK = 64 * 1024  # What a pipe holds. A larger buffer would be mapped afresh for each read.


def now() -> int:
    return time.time_ns() // 1_000_000


class Child:
    def __init__(self, order: Start, environment: dict[bytes, bytes]) -> None:
        self.order = order
        self.identity = identity_for(order, environment)
        self._values = ValuesFile(order, self.identity)
        self.started_at, self._began = now(), time.monotonic()
        try:
            self._process, self.pipe, self._report = spawn(order, self.identity)
        except BaseException:
            self._values.take([])
            raise
        self._masker: Masker | None = None
        self.pid = self._process.pid
        self.start_time = processes.start_time(self.pid)
        self._log = LogWriter(order.log_folder, order.run, order.log_cap)
        self._pipe_closed = False
        self._timeout_at = self._began + order.timeout / 1000 if order.timeout else None
        self._lease = order.lease
        self._stopped: str | None = None
        self._kill_at = float("inf")
        self._look_at = 0.0
        self._ended_at = 0
        self._exited = 0.0
        self._usage = (0, 0)

    def copy_output(self) -> bool:
        """Says whether the pipe is still open."""
        with suppress(BlockingIOError):
            data = os.read(self.pipe, _CHUNK)
            self._pipe_closed = not data
            if data and self._report is not None:
                self._masker = self._masker or Masker(read_report(self._report)[0])
                data = self._masker.mask(data)
            self._log.write(data)
        return not self._pipe_closed

    def exited(self, wait_status: int, usage: resource.struct_rusage) -> None:
        self._process.returncode = os.waitstatus_to_exitcode(wait_status)
        self._ended_at, self._exited, self._look_at = now(), time.monotonic(), 0.0
        self._usage = round((usage.ru_utime + usage.ru_stime) * 1000), usage.ru_maxrss * 1024

    def stop(self, why: str, kill_within: int | None = None) -> None:
        if self._stopped is None:
            if self._process.returncode is not None:
                return  # It ended by itself, and what it left behind lives on.
            self._stopped = why
            processes.terminate(self._members())
        grace = min(each for each in (self.order.kill_after, kill_within) if each is not None)
        self._kill_at = min(self._kill_at, time.monotonic() + grace / 1000)

    def renew(self, lease: float) -> None:
        if self._lease is not None and self._lease > since_boot():
            self._lease = max(self._lease, lease)

    def advance(self, clock: float) -> float | None:
        """Enforce the deadlines. Returns when to call again, or None once the run is over."""
        if self._lease is None:
            return self._advance(clock)
        if (left := self._lease - since_boot()) <= 0:
            self.stop("lease", _KILL_UNLEASED_WITHIN)  # Another worker may soon be given it.
        again = self._advance(clock)
        return again and min(again, clock + min(_LEASE_CHECKS, left if left > 0 else _LOOK_AGAIN))

    def _advance(self, clock: float) -> float | None:
        if self._process.returncode is None and self._stopped is None:
            if self._timeout_at is None or clock < self._timeout_at:
                return self._timeout_at or float("inf")
            self.stop("timeout")
        if self._stopped is not None and not self._session_gone(clock):
            return self._look_at
        linger_until = self._exited + _LINGER
        return None if self._pipe_closed or clock >= linger_until else linger_until

    def _session_gone(self, clock: float) -> bool:
        """A look scans every process, so it is not taken for each chunk of anyone's output."""
        if clock < self._look_at:
            return False
        members = self._members()
        if clock >= self._kill_at:
            processes.kill(members)
        # A process under `sudo`, or stuck in the kernel, may be beyond our reach.
        within_reach = members and clock < self._kill_at + _GIVE_UP_AFTER_KILL
        if self._process.returncode is None or within_reach:
            self._look_at = clock + _LOOK_AGAIN
            return False
        return True

    def finish(self) -> Ended:
        if not self._pipe_closed and self.copy_output():
            _keep_draining(self.pipe)
        os.close(self.pipe)
        if self._masker:
            self._log.write(self._masker.mask(b"", final=True))
        self._log.close()
        secrets: list[bytes] = []
        error = None
        if self._report is not None:
            secrets, error = read_report(self._report)
            os.close(self._report)
        values, problem = self._values.take(secrets)
        if error:
            shown = from_bytes(Masker(secrets).mask(to_bytes(error), final=True))
            return Ended(self._ended_at, error=shown[:1000])
        code = self._process.returncode
        return Ended(
            at=now() if self._stopped else self._ended_at,
            exit_code=code if code >= 0 else None,
            signal=-code if code < 0 else None,
            stopped=self._stopped,
            error=problem,
            output_size=self._log.output_size,
            log_size=self._log.log_size,
            duration=round((self._exited - self._began) * 1000),
            cpu_time=self._usage[0],
            peak_memory=self._usage[1],
            values=values,
        )

    def _members(self) -> list[int]:
        return processes.session_members(self.pid, self.start_time)


def _keep_draining(pipe: int) -> None:
    """What the job left in the background must never block or get SIGPIPE, even once we exit."""
    os.set_blocking(pipe, True)
    path = {"PATH": os.pathsep.join([os.defpath, *os.get_exec_path()])}  # NixOS has no /bin/cat.
    with suppress(OSError):
        drain = subprocess.Popen(
            ["cat"], stdin=pipe, stdout=subprocess.DEVNULL, env=path, start_new_session=True
        )
        drain.returncode = 0  # The runner's loop reaps it.
