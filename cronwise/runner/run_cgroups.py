"""A cgroup for each run, where we have been delegated one to put them in.

    the delegated cgroup
        runner/      the runner, and in a container the daemon too
        runs/        limited, so that all runs together leave the machine some memory
            PID-1/   one run of the runner with this pid

A process starts in its parent's cgroup, so the runner enters a run's just for the spawn.
"""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from cronwise.host import processes
from cronwise.host.cgroups import Cgroup, cgroup_of
from cronwise.runner.orders import Limits

RUNNER_CGROUP = "runner"

_CONTROLLERS = ("cpu", "memory")
_MIB = 1024 * 1024
_MEMORY_LEFT_FREE = 512 * _MIB  # Or a quarter of a small machine's.
_CPU_PERIOD = 100_000  # Microseconds.
# Making and removing a cgroup for each run would slow a burst, so they are used again. Their peak
# cannot be reset, but up to this size it is hidden by that of the run's first process.
_REUSED_BELOW_PEAK = 8 * _MIB
_MOST_SPARE = 64


class Usage(NamedTuple):
    cpu_time: int = 0  # Milliseconds.
    peak_memory: int = 0
    was_out_of_memory: bool = False


class RunCgroup(NamedTuple):
    cgroup: Cgroup
    cpu_before: int = 0  # Microseconds that earlier runs used in it.


def delegated_cgroup() -> Cgroup | None:
    own = cgroup_of()
    if own and own.name == RUNNER_CGROUP:  # An earlier runner has moved our daemon here.
        own = own.parent
    return own if own and own.is_delegated() else None


class RunCgroups:
    def __init__(self, root: Cgroup) -> None:
        """Raises `OSError` if we may not manage the root after all."""
        self._own, self._runs = root.make_child(RUNNER_CGROUP), root.make_child("runs")
        self._own.enter()
        self._enable_controllers(root)
        self.controllers = self._runs.read("cgroup.subtree_control")
        self._numbers = count(1)
        self._spare: list[RunCgroup] = []
        # Those that may still hold what a run left in the background.
        self._left = deque(filter(_runner_is_gone, self._runs.children()))

    def _enable_controllers(self, root: Cgroup) -> None:
        """The kernel allows that only once the root itself has no processes."""
        if set(others := root.own_members()) <= set(processes.ancestors()):
            for pid in others:
                with suppress(OSError):
                    self._own.enter(pid)
        memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        settings: list[tuple[Cgroup, str, object]] = [
            (parent, "cgroup.subtree_control", f"+{name}")
            for parent in (root, self._runs)
            for name in _CONTROLLERS
        ]
        settings += [
            (self._own, "cpu.weight", 1000),
            (self._runs, "memory.max", memory - min(memory // 4, _MEMORY_LEFT_FREE)),
        ]
        for cgroup, file, value in settings:
            with suppress(OSError):
                cgroup.write(file, value)

    def enter(self, limits: Limits | None) -> RunCgroup | None:
        """Moves the runner into a cgroup for a new run. None means that the run gets none."""
        try:
            taken = self._spare.pop() if self._spare and not limits else RunCgroup(self._make())
            taken.cgroup.enter()
        except OSError:
            return None
        return taken

    def _make(self) -> Cgroup:
        while True:
            with suppress(FileExistsError):
                return self._runs.make_child(f"{os.getpid()}-{next(self._numbers)}", exist_ok=False)

    def leave(self) -> bool:
        """If this fails, the run must not treat its cgroup as its own, or it could kill us."""
        with suppress(OSError):
            self._own.enter()
            return True
        return False

    def release(self, taken: RunCgroup, is_reusable: bool) -> Usage:
        """Call it once the run has ended. Pass `is_reusable` only for a success without limits."""
        cgroup, has_memory = taken.cgroup, "memory" in self.controllers
        cpu = cgroup.number("cpu.stat", "usage_usec")
        peak = cgroup.number("memory.peak") if has_memory else 0
        kills = cgroup.number("memory.events", "oom_kill") if has_memory and not is_reusable else 0
        # Before Linux 5.19 the peak is unknown, so the next run might inherit a kill.
        is_small = 0 < peak < _REUSED_BELOW_PEAK or not has_memory
        is_reusable = is_reusable and is_small and len(self._spare) < _MOST_SPARE
        if is_reusable and not cgroup.number("cgroup.events", "populated"):
            self._spare.append(RunCgroup(cgroup, cpu))
        else:
            self._left.appendleft(cgroup)
            self._remove_some(3)
        return Usage(max(0, cpu - taken.cpu_before) // 1000, peak, kills > 0)

    def _remove_some(self, most: int) -> None:
        for _ in range(min(most, len(self._left))):
            if not (cgroup := self._left.popleft()).remove():
                self._left.append(cgroup)

    def close(self) -> None:
        self._left += [each.cgroup for each in self._spare]
        self._remove_some(len(self._left))


def _runner_is_gone(cgroup: Cgroup) -> bool:
    return not os.path.exists(f"/proc/{cgroup.name.partition('-')[0]}")


def apply_limits(cgroup: Cgroup | None, limits: Limits) -> Iterator[str]:
    """Yields the name of each limit that could not be set."""
    if limits.memory and not _set(cgroup, "memory.max", limits.memory):
        yield "its memory limit"
    if limits.cpu and not _set(cgroup, "cpu.max", f"{limits.cpu * _CPU_PERIOD:.0f} {_CPU_PERIOD}"):
        yield "its CPU limit"
    if limits.memory:
        _set(cgroup, "memory.swap.max", 0)  # Or the run would only be slowed down by swapping.
        _set(cgroup, "memory.oom.group", 1)  # A pipeline that lost one part could still exit 0.
    if limits.nice is not None:
        _set(cgroup, "cpu.weight.nice", limits.nice)  # Its own niceness counts only within this.


def _set(cgroup: Cgroup | None, file: str, value: object) -> bool:
    if cgroup:
        with suppress(OSError):
            cgroup.write(file, value)
            return True
    return False
