"""Starting a run's process: the shell itself, or a launcher that first reads its secrets."""

import marshal
import os
import subprocess
import sys
from typing import Any

import cronwise
from cronwise.core.text import printable, to_bytes
from cronwise.runner.identity import Identity, WrongAccount
from cronwise.runner.orders import Start

Process = subprocess.Popen[bytes]


def bare_python(module: str) -> list[str]:
    """A command that calls a module's `main`, on the standard library alone, whatever PYTHON*."""
    start = f"import sys;sys.path.append(sys.argv[1]);from {module} import main;main()"
    return [sys.executable, "-I", "-S", "-c", start, os.path.dirname(cronwise.__path__[0])]


def spawn(order: Start, identity: Identity) -> tuple[Process, int, int | None]:
    """The process, its output, and the launcher's report if it has a launcher."""
    # A pipe, not the log file itself, which `>/dev/stderr` would truncate.
    reader, writer = os.pipe()
    stdin = report = None  # Without input of its own, it gets the runner's /dev/null.
    try:
        os.set_blocking(reader, False)
        if identity.switch:  # Or the job could not open /dev/stderr.
            os.fchown(writer, identity.switch["user"], identity.switch["group"])
        if order.stdin is not None:
            stdin = _in_memory(to_bytes(order.stdin))
        argv, cwd = [to_bytes(word) for word in order.argv], to_bytes(order.cwd)
        if order.lenient and not os.path.isdir(cwd):
            cwd = b"/"
        # Every descriptor of ours closes on exec already.
        how: dict[str, Any] = {"cwd": cwd, "env": identity.environment, "close_fds": False}
        how |= identity.switch
        if order.secrets or order.env_file:
            report = _in_memory(_plan(order, identity, argv, cwd))
            argv = [*map(os.fsencode, bare_python("cronwise.runner.launcher")), b"%d" % report]
            how = {"pass_fds": [report]}
        process = subprocess.Popen(
            argv, stdin=stdin, stdout=writer, stderr=writer, start_new_session=True, **how
        )
    except BaseException:
        _close(reader, report)
        raise
    finally:
        _close(writer, stdin)
    return process, reader, report


def _plan(order: Start, identity: Identity, argv: list[bytes], cwd: bytes) -> bytes:
    plan = {"argv": argv, "cwd": cwd, "environment": identity.environment}
    sources = {"env_file": order.env_file, "secrets": order.secrets or {}}
    return marshal.dumps({**plan, **sources, "switch": identity.switch, "lenient": order.lenient})


def read_report(report: int) -> tuple[list[bytes], str | None]:
    """The launcher's secrets, and why it did not become the job. It writes before any output."""
    try:
        secrets, error = marshal.loads(os.pread(report, os.fstat(report).st_size, 0))
    except (EOFError, ValueError, TypeError):  # It was stopped before it got that far.
        return [], None
    return secrets, error


def _in_memory(data: bytes) -> int:
    descriptor = os.memfd_create("cronwise")
    try:
        os.pwrite(descriptor, data, 0)
    except OSError:
        os.close(descriptor)
        raise
    return descriptor


def _close(*descriptors: int | None) -> None:
    for descriptor in descriptors:
        if descriptor is not None:
            os.close(descriptor)


def explain_failed_spawn(order: Start, error: Exception) -> str:
    if isinstance(error, WrongAccount):
        return str(error)
    cause = error.strerror if isinstance(error, OSError) else str(error)
    if not (os.path.isdir(order.cwd) and os.access(order.cwd, os.X_OK)):
        return f"cannot enter the working folder {printable(order.cwd)[:300]}: {cause}"
    return f"cannot start {printable(order.argv[0])[:300]}: {cause}"
