"""Queued runs that need the same things share a lane, of which only the first is ever looked at.

So 10,000 runs that wait for one resource cost the others no more than one does.
"""

from functools import lru_cache
from typing import NamedTuple

from cronwise.core.jobs.spec import JobSpec
from cronwise.core.model.limits import DEFAULT_GROUP
from cronwise.core.model.nodes import DEFAULT_QUEUE

NO_WORKER = "!"  # Begins the lanes of runs that take none. It sorts before any name.


class Lane(NamedTuple):
    group: str
    resources: tuple[str, ...]
    takes_worker: bool
    queue: str = DEFAULT_QUEUE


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
    takes_worker = not (spec.at_boot or spec.flow)
    return Lane(spec.group or DEFAULT_GROUP, tuple(spec.resource), takes_worker, spec.queue)


@lru_cache(maxsize=4096)
def encode_lane(lane: Lane) -> str:
    names = ("" if lane.takes_worker else NO_WORKER) + ",".join([lane.group, *lane.resources])
    return names if lane.queue == DEFAULT_QUEUE else f"{names}@{lane.queue}"


@lru_cache(maxsize=4096)
def decode_lane(text: str) -> Lane:
    names, _, queue = str(text).partition("@")
    group, *resources = names.removeprefix(NO_WORKER).split(",")
    return Lane(group, tuple(resources), not names.startswith(NO_WORKER), queue or DEFAULT_QUEUE)
