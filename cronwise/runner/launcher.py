"""The first moments of a job that has secrets or an env file: it reads them, and becomes the job.

It is the job's own process, so a slow read holds up no other job, and timeouts and kills reach it.
Its plan comes, and its report goes, through a file in memory, so neither shows in `ps`.
"""

import marshal
import os
import signal
import sys
from typing import Any

from cronwise.core.text import from_bytes, printable, to_bytes
from cronwise.runner.secrets import Unreadable, read_env_file, read_secret


def main() -> None:
    channel = int(sys.argv[-1])
    plan = marshal.loads(os.pread(channel, os.fstat(channel).st_size, 0))
    os.ftruncate(channel, 0)
    os.set_inheritable(channel, False)
    secrets: list[bytes] = []

    def report(error: str | None) -> None:
        os.pwrite(channel, marshal.dumps((secrets, error)), 0)

    try:
        _become(plan["switch"], plan["cwd"])
        environment = _environment(plan, secrets)
        report(None)
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        os.execvpe(plan["argv"][0], plan["argv"], environment)
    except Unreadable as error:
        report(str(error))
    except OSError as error:
        report(f"cannot start {printable(from_bytes(plan['argv'][0]))[:300]}: {error.strerror}")
    os._exit(1)


def _become(switch: dict[str, Any], folder: bytes) -> None:
    """Before anything is read, or an account could link its secret to a file of root's."""
    if switch:
        os.setgroups(switch["extra_groups"])
        os.setgid(switch["group"])
        os.setuid(switch["user"])
    try:
        os.chdir(folder)
    except OSError as error:
        shown = printable(from_bytes(folder))[:300]
        raise Unreadable(f"cannot enter the working folder {shown}: {error.strerror}") from None


def _environment(plan: dict[str, Any], secrets: list[bytes]) -> dict[bytes, bytes]:
    environment: dict[bytes, bytes] = plan["environment"]
    facts = {name: value for name, value in environment.items() if name.startswith(b"CRONWISE_")}
    found = {}
    for name, reference in [(None, plan["env_file"]), *plan["secrets"].items()]:
        try:
            if name is not None:
                found[to_bytes(name)] = read_secret(name, reference, environment)
                secrets.append(found[to_bytes(name)])
            elif reference is not None:
                environment |= read_env_file(reference)
        except Unreadable:
            if not plan["lenient"]:
                raise
    return environment | found | facts
