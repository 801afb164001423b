"""One run's process, from its spawn until there is a result to report."""

import os
import subprocess
import time
from contextlib import suppress

from cronwise.core.text import printable, to_bytes
from cronwise.host import processes
from cronwise.runner.identity import Identity, WrongAccount, identity_for
from cronwise.runner.journal import Ended
from cronwise.runner.logs import LogWriter
from cronwise.runner.orders import Start

# Seconds. After a job exits, a `tee` behind it may still be writing its last lines.
_LINGER = 0.2
_LOOK_AGAIN = 0.05
_GIVE_UP_AFTER_KILL = 5.0
_CHUNK = 64 * 1024  # What a pipe holds. A larger buffer would be mapped afresh for each read.


def now() -> int:
    return time.time_ns() // 1_000_000


class Child:
    def __init__(self, order: Start, environment: dict[bytes, bytes]) -> None:
        self.order = order
        self.identity = identity_for(order, environment)
        self.started_at = now()
        self._process, self.pipe = _spawn(order, self.identity)
        self.pid = self._process.pid
        self.start_time = processes.start_time(self.pid)
        self._log = LogWriter(order.log_folder, order.run, order.log_cap)
        self._pipe_closed = False
        self._timeout_at = time.monotonic() + order.timeout / 1000 if order.timeout else None
        self._stopped: str | None = None
        self._kill_at = float("inf")
        self._look_at = 0.0
        self._ended_at = 0
        self._linger_until = 0.0

    def copy_output(self) -> bool:
        """Says whether the pipe is still open."""
        with suppress(BlockingIOError):
            data = os.read(self.pipe, _CHUNK)
            self._log.write(data)
            self._pipe_closed = not data
        return not self._pipe_closed

    def exited(self, wait_status: int) -> None:
        self._process.returncode = os.waitstatus_to_exitcode(wait_status)
        self._ended_at, self._look_at = now(), 0.0
        self._linger_until = time.monotonic() + _LINGER

    def stop(self, why: str, kill_within: int | None = None) -> None:
        if self._stopped is None:
            if self._process.returncode is not None:
                return  # It ended by itself, and what it left behind lives on.
            self._stopped = why
            processes.terminate(self._members())
        grace = min(each for each in (self.order.kill_after, kill_within) if each is not None)
        self._kill_at = min(self._kill_at, time.monotonic() + grace / 1000)

    def advance(self, clock: float) -> float | None:
        """Enforce the deadlines. Returns when to call again, or None once the run is over."""
        if self._process.returncode is None and self._stopped is None:
            if self._timeout_at is None or clock < self._timeout_at:
                return self._timeout_at or float("inf")
            self.stop("timeout")
        if self._stopped is not None and not self._session_gone(clock):
            return self._look_at
        return None if self._pipe_closed or clock >= self._linger_until else self._linger_until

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
        self._log.close()
        code = self._process.returncode
        return Ended(
            at=now() if self._stopped else self._ended_at,
            exit_code=code if code >= 0 else None,
            signal=-code if code < 0 else None,
            stopped=self._stopped,
            output_size=self._log.output_size,
            log_size=self._log.log_size,
        )

    def _members(self) -> list[int]:
        return processes.session_members(self.pid, self.start_time)


def _spawn(order: Start, identity: Identity) -> tuple[subprocess.Popen[bytes], int]:
    # A pipe, not the log file itself, which `>/dev/stderr` would truncate.
    reader, writer = os.pipe()
    stdin = None  # The runner's own, which is /dev/null.
    try:
        os.set_blocking(reader, False)
        if identity.switch:  # Or the job could not open /dev/stderr.
            os.fchown(writer, identity.switch["user"], identity.switch["group"])
        if order.stdin is not None:
            stdin = os.memfd_create("stdin")
            os.pwrite(stdin, to_bytes(order.stdin), 0)
        process = subprocess.Popen(
            [to_bytes(word) for word in order.argv],
            stdin=stdin,
            stdout=writer,
            stderr=writer,
            cwd=to_bytes(order.cwd),
            env=identity.environment,
            start_new_session=True,
            close_fds=False,  # Every descriptor of ours closes on exec already.
            restore_signals=False,  # The runner ignores none.
            **identity.switch,
        )
    except BaseException:
        os.close(reader)
        raise
    finally:
        os.close(writer)
        if stdin is not None:
            os.close(stdin)
    return process, reader


def explain_failed_spawn(order: Start, error: Exception) -> str:
    if isinstance(error, WrongAccount):
        return str(error)
    cause = error.strerror if isinstance(error, OSError) else str(error)
    if not (os.path.isdir(order.cwd) and os.access(order.cwd, os.X_OK)):
        return f"cannot enter the working folder {printable(order.cwd)[:300]}: {cause}"
    return f"cannot start {printable(order.argv[0])[:300]}: {cause}"


def _keep_draining(pipe: int) -> None:
    """What the job left in the background must never block or get SIGPIPE, even once we exit."""
    os.set_blocking(pipe, True)
    path = {"PATH": os.pathsep.join([os.defpath, *os.get_exec_path()])}  # NixOS has no /bin/cat.
    with suppress(OSError):
        drain = subprocess.Popen(
            ["cat"], stdin=pipe, stdout=subprocess.DEVNULL, env=path, start_new_session=True
        )
        drain.returncode = 0  # The runner's loop reaps it.
