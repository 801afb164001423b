"""Launching a runner and talking to it: the daemon's end of the pipe."""

import fcntl
import json
import os
import subprocess
import sys
import termios
from contextlib import ExitStack, suppress

from cronwise.host import fifo
from cronwise.host.accounts import own_account
from cronwise.host.home import DATABASE_VARIABLE, HOME_VARIABLE, Home
from cronwise.host.processes import given_environment
from cronwise.runner.identity import ACCOUNT_VARIABLE
from cronwise.runner.journal import CONTROL_SUFFIX, JOURNAL_SUFFIX, start_journal
from cronwise.runner.orders import ExpectTerm, Renew, Start, Stop, encode_order
from cronwise.runner.placement import PLACEMENT_VARIABLE, Placement
from cronwise.runner.spawning import bare_python

# What systemd tells the daemon about itself would make a job believe that it is the service.
_NOT_FOR_JOBS = (
    *(b"NOTIFY_SOCKET", b"WATCHDOG_", b"LISTEN_FD", b"LISTEN_PID"),
    *(b"INVOCATION_ID", b"JOURNAL_STREAM", b"SYSTEMD_EXEC_PID", b"MANAGERPID"),
    b"CRONWISE_IN_",  # Nor do a job's values reach the jobs that it runs in place.
)


class RunnerLink:
    def __init__(self, home: Home, placement: Placement | None = None) -> None:
        self.name = home.node + os.urandom(6).hex()
        self.runs_sent = self.bytes_sent = self._bytes_written = 0
        self.unsent = b""
        base = os.path.join(home.runners, self.name)
        with ExitStack() as theirs, ExitStack() as on_failure:
            for suffix in (".new", CONTROL_SUFFIX, JOURNAL_SUFFIX):
                on_failure.callback(_unlink, base + suffix)
            # Locked before it gets its name, so that no one ever takes it for a dead runner's.
            journal = os.open(base + ".new", os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600)
            theirs.callback(os.close, journal)
            fcntl.flock(journal, fcntl.LOCK_EX)
            os.rename(base + ".new", base + JOURNAL_SUFFIX)
            start_journal(journal)
            control = fifo.listen(base + CONTROL_SUFFIX)
            theirs.callback(os.close, control)
            orders, self.pipe = os.pipe()
            theirs.callback(os.close, orders)
            on_failure.callback(os.close, self.pipe)
            self._process = _launch((orders, control, journal), home, placement)
            on_failure.pop_all()
        self.pid = self._process.pid
        os.set_blocking(self.pipe, False)  # A frozen runner must not freeze the daemon.

    def send(self, orders: list[Start]) -> None:
        self.runs_sent += len(orders)
        self._send(b"".join(map(encode_order, orders)))

    def ping(self) -> None:
        """Send an order that changes nothing, to see by `bytes_read` whether it is taken."""
        self._send(encode_order(Renew(0)))

    def bytes_read(self) -> int:
        in_pipe = int.from_bytes(fcntl.ioctl(self.pipe, termios.FIONREAD, bytes(4)), sys.byteorder)
        return self._bytes_written - in_pipe

    def _send(self, data: bytes) -> None:
        self.bytes_sent += len(data)
        self.unsent += data
        self.flush()

    def flush(self) -> None:
        try:
            while self.unsent:
                written = os.write(self.pipe, self.unsent)
                self._bytes_written += written
                self.unsent = self.unsent[written:]
        except BlockingIOError:
            pass
        except BrokenPipeError:
            self.unsent = b""  # Its journal shows that these never started.

    def close(self) -> None:
        """The runner finishes what it has started, and exits."""
        os.close(self.pipe)
        self._process.returncode = 0  # Whoever reaps it, it is not `subprocess`.


def tell_runner(home: Home, runner: str, order: Stop | Renew | ExpectTerm) -> bool:
    """Works from any process, also on a runner whose daemon has gone."""
    return fifo.send(os.path.join(home.runners, runner + CONTROL_SUFFIX), encode_order(order))


def _launch(
    descriptors: tuple[int, int, int], home: Home, placement: Placement | None
) -> subprocess.Popen[bytes]:
    place = {PLACEMENT_VARIABLE: placement.encode()} if placement else {}
    return subprocess.Popen(
        [*bare_python("cronwise.runner.main"), "runner", *map(str, descriptors), home.wake],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        env=_environment_for_jobs(home) | place,
        pass_fds=descriptors,
        start_new_session=True,
    )


def _environment_for_jobs(home: Home) -> dict[bytes, bytes]:
    given = given_environment()
    if os.environ.get(HOME_VARIABLE):  # Absolute, for jobs that call cronwise from elsewhere.
        given[HOME_VARIABLE.encode()] = os.fsencode(home.data)
    given[ACCOUNT_VARIABLE] = json.dumps(own_account()).encode()
    if home.url:
        given[DATABASE_VARIABLE.encode()] = os.fsencode(home.database)  # Without its password.
        given.pop(b"PGPASSWORD", None)
    return {name: text for name, text in given.items() if not name.startswith(_NOT_FOR_JOBS)}


def _unlink(path: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(path)
