"""A launcher lowers or raises its own priority, which every process of the run then inherits."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import suppress

# Without a level, best-effort is what a process has anyway, so it gets the lowest.
_IONICE_ARGUMENTS = {"idle": ["-c3"], "best-effort": ["-c2", "-n7"]}


def set_priority(nice: int | None, ionice: str | None) -> Iterator[str]:
    """Yields a sentence for each that could not be set."""
    if nice is not None:
        try:
            os.setpriority(os.PRIO_PROCESS, 0, nice)
        except PermissionError:
            own = os.getpriority(os.PRIO_PROCESS, 0)
            yield f"its nice value, as only root may go below the daemon's own {own}"
        # With autogroups, niceness counts only within a session unless the session has it too.
        with suppress(OSError), open("/proc/self/autogroup", "w") as autogroup:
            autogroup.write(str(nice))
    if ionice:
        # Python has no call for it.
        command = ["ionice", *_IONICE_ARGUMENTS[ionice], f"-p{os.getpid()}"]
        try:
            subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True)
        except (OSError, subprocess.CalledProcessError):
            yield "its I/O class, as the program `ionice` is missing or failed"
