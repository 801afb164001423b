"""Whether this machine can apply a job's --memory, --cpu, --nice and --ionice."""

import os
import shutil
from collections.abc import Iterator

from cronwise.core.audience import flag
from cronwise.core.errors import Problem
from cronwise.core.jobs.spec import JobSpec
from cronwise.engine.workspace import Workspace

_AS_A_SERVICE = "`cronwise service install` gives runs cgroups, on a machine with systemd."
_DELEGATE = "It needs cgroup v2, and `Delegate=cpu memory` in a drop-in for user@.service."


def limit_problems(space: Workspace, spec: JobSpec) -> Iterator[Problem]:
    """For a job on this machine. Only a daemon's runner knows which cgroups it has."""
    if wanted := [name for name in ("memory", "cpu") if getattr(spec, name)]:
        from cronwise.runner.journal import newest_confinement

        found = newest_confinement(space.home.runners)
        for name in wanted:
            effect = f"{flag(name)} has no effect"
            if found is None:
                yield Problem(f"{effect} until a daemon with a cgroup runs the job.", _AS_A_SERVICE)
            elif found.controllers is None:
                yield Problem(f"{effect}, as the daemon has no cgroup for runs.", _AS_A_SERVICE)
            elif name not in found.controllers:
                lack = f"the daemon's cgroup lacks the {name} controller"
                yield Problem(f"{effect}, as {lack}.", _DELEGATE)
    if spec.nice is not None and spec.nice < 0 and os.geteuid() != 0:
        yield Problem(f"{flag('nice')} below 0 needs a daemon that runs as root.", "Use 0 to 19.")
    if spec.ionice and not shutil.which("ionice"):
        problem = f"{flag('ionice')} has no effect without the program ionice."
        yield Problem(problem, "Install util-linux.")
