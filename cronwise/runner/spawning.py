"""Starting a run's process, without any call that could block the runner.

A spawn blocks until the program has been loaded in its working folder. So a job is spawned directly
only if neither is on a mount that may not answer, and nothing has to be looked up or read for it.
Any other job starts as a launcher (`launcher.py`), which takes some milliseconds longer.
"""

import marshal
import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any, NamedTuple

import cronwise
from cronwise.core.errors import CronwiseError
from cronwise.core.model.task import OrderId
from cronwise.core.text import printable, to_bytes
from cronwise.host.mounts import Mounts
from cronwise.runner.identity import Identity
from cronwise.runner.orders import Start
from cronwise.runner.pipes import Pipes


class Process(NamedTuple):
    popen: subprocess.Popen[bytes]
    output: int  # A pipe, not the log file itself, which `>/dev/stderr` would truncate.
    reports: int | None  # Its launcher's, if it has one.
    stop_feeding: list[Callable[[], None]]


def bare_python(module: str, function: str = "main") -> list[str]:
    """A command that calls a function, with the standard library alone, whatever PYTHON* says."""
    start = f"import sys;sys.path.append(sys.argv[1]);from {module} import {function};{function}()"
    return [sys.executable, "-I", "-S", "-c", start, os.path.dirname(cronwise.__path__[0])]


def spawn(order: Start, identity: Identity, mounts: Mounts, pipes: Pipes) -> Process:
    argv, cwd = [to_bytes(word) for word in order.argv], to_bytes(order.cwd)
    inputs: dict[int, bytes] = {}  # What to write to which pipe.
    reports = None
    with ExitStack() as theirs, ExitStack() as on_failure:

        def pipe(child_reads: bool) -> tuple[int, int]:
            """Our end, and the child's."""
            ours, child = os.pipe()[:: -1 if child_reads else 1]
            on_failure.callback(os.close, ours)
            theirs.callback(os.close, child)
            os.set_blocking(ours, False)
            return ours, child

        output, writer = pipe(child_reads=False)
        # Without input of its own, the job gets the runner's /dev/null.
        how: dict[str, Any] = {"stdout": writer, "stderr": writer, "start_new_session": True}
        if order.stdin is not None:
            feeder, how["stdin"] = pipe(child_reads=True)
            inputs[feeder] = to_bytes(order.stdin)
        if _can_start_directly(order, identity, mounts, argv[0], cwd):
            folder = b"/" if order.lenient and not os.path.isdir(cwd) else cwd
            # Every descriptor of ours closes on exec already.
            how |= {"cwd": folder, "env": identity.environment, "close_fds": False}
        else:
            (feeder, plan), (reports, reporter) = pipe(child_reads=True), pipe(child_reads=False)
            inputs[feeder] = _plan(order, identity, argv, cwd)
            launcher = bare_python("cronwise.runner.launcher", "main_with_pipes")
            argv = [*map(os.fsencode, launcher), b"%d" % plan, b"%d" % reporter]
            how |= {"pass_fds": [plan, reporter]}
        try:
            popen = subprocess.Popen(argv, **how)
        except OSError as error:
            if error.filename is not None and error.filename == how.get("cwd"):
                folder_shown = printable(order.cwd)[:300]
                raise CronwiseError(
                    f"cannot enter the working folder {folder_shown}: {error.strerror}"
                ) from error
            raise
        on_failure.pop_all()
    return Process(popen, output, reports, [pipes.feed(p, [data]) for p, data in inputs.items()])


def _can_start_directly(
    order: Start, identity: Identity, mounts: Mounts, program: bytes, cwd: bytes
) -> bool:
    if identity.switch is None or order.secrets or order.env_file or order.limits:
        return False
    path = identity.environment.get(b"PATH", os.fsencode(os.defpath))
    search = [b""] if b"/" in program else path.split(b":")
    programs = [] if program == b"/bin/sh" else [os.path.join(cwd, at, program) for at in search]
    return mounts.is_safe(cwd) and all(mounts.is_safe(p) and not _is_script(p) for p in programs)


def _is_script(path: bytes) -> bool:
    """A script's interpreter could be on any mount."""
    with suppress(OSError), open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb", 0) as file:
        return file.read(2) == b"#!"
    return False


def _plan(order: Start, identity: Identity, argv: list[bytes], cwd: bytes) -> bytes:
    return marshal.dumps(
        {
            "argv": argv,
            "cwd": cwd,
            "environment": identity.environment,
            "switch": identity.switch,
            "user": order.user,
            "sets_home": "HOME" not in order.env,
            "has_input": order.stdin is not None,
            "has_values": not OrderId(order.run).is_task,
            "env_file": order.env_file,
            "secrets": order.secrets or {},
            "overrides": list(map(to_bytes, order.overrides or ())),
            "lenient": order.lenient,
            "priority": order.limits and (order.limits.nice, order.limits.ionice),
        }
    )


def explain_failed_spawn(order: Start, error: Exception) -> str:
    if isinstance(error, CronwiseError):
        return str(error)
    cause = error.strerror if isinstance(error, OSError) else printable(str(error))[:300]
    return f"cannot start {printable(order.argv[0])[:300]}: {cause}"
