"""Mailing a run's output as cron does: through the system's sendmail, as the job's account."""

import os
import signal
import subprocess
import time
from binascii import b2a_base64
from collections.abc import Callable
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from cronwise.core.model.events import ending
from cronwise.core.text import printable
from cronwise.host.accounts import find_sendmail
from cronwise.host.mounts import Mounts
from cronwise.runner.identity import Identity
from cronwise.runner.journal import Ended
from cronwise.runner.logs import LogReader
from cronwise.runner.orders import Start
from cronwise.runner.pipes import Pipes

_TIMEOUT = 60.0
_MOST_AT_ONCE = 64


class _Sending(NamedTuple):
    run: int
    process: subprocess.Popen[bytes]
    stop_feeding: Callable[[], None]
    give_up_at: float


class Mailer:
    """It never waits for sendmail, so a slow one delays no job."""

    def __init__(self, environment: dict[bytes, bytes], mounts: Mounts, pipes: Pipes) -> None:
        self._environment, self._mounts, self._pipes = environment, mounts, pipes
        self.sending: dict[int, _Sending] = {}  # By pid.

    def send(self, order: Start, identity: Identity, ended: Ended) -> str | None:
        """Returns what went wrong, if anything has so far."""
        failed = ended.exit_code != 0 or ended.stopped is not None
        if not order.mail_to or not (failed if order.mail_on == "failure" else ended.output_size):
            return None
        if identity.switch is None:
            return None  # The account was not found, and we never mail for it as ourselves.
        sendmail = find_sendmail(self._mounts.is_safe)
        if sendmail is None:
            # Mail to the owner is only cron's default, which most machines no longer deliver.
            return None if order.mail_to == identity.name else "there is no sendmail"
        if len(self.sending) >= _MOST_AT_ONCE:
            return "sendmail is stuck on earlier mail"
        sender = printable(order.env.get("MAILFROM", "")).lstrip("-")
        try:
            headers = _headers(order, identity.name, sender, ended)
            process = subprocess.Popen(
                [sendmail, "-FCronDaemon", "-i", "-t", *(["-f", sender] if sender else [])],
                stdin=subprocess.PIPE,
                env=identity.environment if identity.switch else self._environment,
                start_new_session=True,
                **identity.switch,
            )
            assert process.stdin
            with process.stdin:
                pipe = os.dup(process.stdin.fileno())
        except Exception as error:  # Whatever it is, it must not end the other runs.
            return f"cannot start sendmail: {getattr(error, 'strerror', error)}"
        output = LogReader.on_disk(order.log_folder, order.run).read(ended.output_size)
        stop_feeding = self._pipes.feed(pipe, chain([headers], output))
        deadline = time.monotonic() + _TIMEOUT
        self.sending[process.pid] = _Sending(order.run, process, stop_feeding, deadline)
        return None

    def exited(self, pid: int, wait_status: int) -> tuple[int, str] | None:
        """The run and the error, if this was a sendmail that failed."""
        if pid not in self.sending:
            return None
        run, process, stop_feeding, _ = self.sending.pop(pid)
        stop_feeding()
        code = process.returncode = os.waitstatus_to_exitcode(wait_status)
        how = ending(code, None) if code > 0 else ending(None, -code)
        return (run, f"sendmail ended with {how}") if code else None

    def end_overdue(self, clock: float) -> None:
        for pid, sending in self.sending.items():
            if clock > sending.give_up_at:
                with suppress(OSError):
                    os.killpg(pid, signal.SIGKILL)


def _headers(order: Start, account: str, sender: str, ended: Ended) -> bytes:
    how = "timed out" if ended.stopped == "timeout" else ending(ended.exit_code, ended.signal)
    headers = {
        "From": sender or f'"(Cron Daemon)" <{account}>',
        "To": order.mail_to or "",
        "Subject": _encoded(f"Cron <{account}@{os.uname().nodename}> {order.argv[-1][:200]}"),
        "MIME-Version": "1.0",
        "Content-Type": order.env.get("CONTENT_TYPE", "text/plain; charset=UTF-8"),
        "Content-Transfer-Encoding": order.env.get("CONTENT_TRANSFER_ENCODING", "8bit"),
        "Auto-Submitted": "auto-generated",
        "Precedence": "bulk",
        "X-Cronwise-Job": _encoded(order.env["CRONWISE_JOB"]),
        "X-Cronwise-Run": f"{order.run} ({how})",
    }
    # `printable` spells out line breaks, so no value can start a header of its own.
    lines = [f"{name}: {printable(value)}\n" for name, value in headers.items()]
    note = "" if ended.output_size else f"The job printed nothing, and ended: {how}.\n"
    return "".join([*lines, "\n", note]).encode()


def _encoded(text: str) -> str:
    """RFC 2047, by hand because the `email` package would add megabytes to the runner."""
    text = printable(text)
    if text.isascii() and "=?" not in text:
        return text
    parts = (text[start : start + 11].encode() for start in range(0, len(text), 11))
    return " ".join(f"=?UTF-8?B?{b2a_base64(part, newline=False).decode()}?=" for part in parts)
