"""Runs that were stopped, but whose processes are stuck in the kernel and outlived KILL.

Each further try would leave another such process, so their number must be bounded.
"""

from typing import NamedTuple

from cronwise.host.mounts import Mounts
from cronwise.runner.child import Child
from cronwise.runner.orders import Start

_MOST_FOR_A_COMMAND = 10


class _Survivor(NamedTuple):
    child: Child
    mounts_version: int


class Survivors:
    def __init__(self, mounts: Mounts) -> None:
        self._mounts = mounts
        self._all: list[_Survivor] = []

    def add(self, child: Child) -> None:
        self._forget_outdated()
        self._all.append(_Survivor(child, self._mounts.version()))

    def in_the_way_of(self, order: Start) -> Child | None:
        """An earlier run that shows that this one would get stuck too."""
        if not self._like(order):
            return None
        self._forget_outdated()
        like = self._like(order)
        blocked = next((child for child in like if child.blocked_step), None)
        return blocked or (like[-1] if len(like) >= _MOST_FOR_A_COMMAND else None)

    def _like(self, order: Start) -> list[Child]:
        return [
            child
            for child, _ in self._all
            if _start_of(child.order) == _start_of(order)
            and (child.blocked_step or child.order.argv == order.argv)
        ]

    def _forget_outdated(self) -> None:
        """Once something has been mounted or unmounted, a new try may well succeed."""
        version = self._mounts.version()
        self._all = [e for e in self._all if e.mounts_version == version and e.child.members()]


def _start_of(order: Start) -> tuple[object, ...]:
    return order.cwd, order.argv[0], order.user, order.env_file, order.secrets
