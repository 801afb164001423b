"""What can be wrong with the scheduler, and what a daemon or worker reports about itself."""

import re
from enum import StrEnum, auto
from typing import NamedTuple


class Fault(StrEnum):
    """The values are public. A heartbeat carries a member's position, so add new ones last."""

    DOWN = auto()
    FROZEN = auto()
    STOPPING = auto()
    DISK_FULL = auto()
    DATABASE_LOCKED = auto()
    OUTAGE = auto()  # Any other error that fails every pass.
    RUNNER_FAILS = auto()
    RUNNER_STUCK = auto()
    OUTDATED = auto()
    STALLED = auto()
    REPLICATION = auto()

    @property
    def stops_scheduling(self) -> bool:
        return self not in (Fault.OUTDATED, Fault.STALLED)


class Vitals(NamedTuple):
    """The signs of life of one daemon or worker."""

    name: str
    is_daemon: bool
    version: str | None
    fault: Fault | None = None
    silent_for: int = 0


def is_older(version: str | None, than: str) -> bool:
    """An unknown version is not older."""
    return version is not None and _numbers(version) < _numbers(than)


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]
