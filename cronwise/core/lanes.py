"""Queued runs that need the same things share a lane, of which only the first is ever looked at.

So 10,000 runs that wait for one resource cost the others no more than one does.
"""

from functools import lru_cache
from typing import NamedTuple

from cronwise.core.limits import DEFAULT_GROUP
from cronwise.core.spec import JobSpec

NO_WORKER = "!"  # Begins the lanes of runs that take none. It sorts before any name.


class Lane(NamedTuple):
    group: str
    resources: tuple[str, ...]
    takes_worker: bool


class Candidate(NamedTuple):
    """A queued run that needs nothing but what its lane says."""

    id: int
    lane: Lane
    priority: int
    turn: int  # Its slot, or for a backfill, when it was queued.
    since: int

    @property
    def order(self) -> tuple[int, int, int]:
        return -self.priority, self.turn, self.id


def lane_of(spec: JobSpec) -> Lane:
    return Lane(spec.group or DEFAULT_GROUP, tuple(spec.resource), not (spec.at_boot or spec.flow))


@lru_cache(maxsize=4096)
def encode_lane(lane: Lane) -> str:
    return ("" if lane.takes_worker else NO_WORKER) + ",".join([lane.group, *lane.resources])


@lru_cache(maxsize=4096)
def decode_lane(text: str) -> Lane:
    group, *resources = str(text).removeprefix(NO_WORKER).split(",")
    return Lane(group, tuple(resources), not str(text).startswith(NO_WORKER))
