"""Which lane a job's runs queue in, and the order of the runs in a lane."""

from typing import NamedTuple

from cronwise.core.jobs.spec import JobSpec
from cronwise.core.model.lanes import Lane
from cronwise.core.model.limits import DEFAULT_GROUP


def lane_of(spec: JobSpec) -> Lane:
    takes_worker = not (spec.at_boot or spec.flow)
    return Lane(spec.group or DEFAULT_GROUP, tuple(spec.resource), takes_worker, spec.queue)


class Candidate(NamedTuple):
    """A ready run, which needs only the worker and resources of its lane."""

    id: int
    lane: Lane
    priority: int
    turn: int  # Orders runs of equal priority: the slot, or the time a backfill run was queued.
    job_id: int
    at_once: int  # How many runs of its job may be running, itself included.
    since: int

    @property
    def order(self) -> tuple[int, int, int]:
        return -self.priority, self.turn, self.id
