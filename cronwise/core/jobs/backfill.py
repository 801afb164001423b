"""A backfill: a request to run a job for a range of past slots."""

import json
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum

from cronwise.core.jobs.job import Job
from cronwise.core.jobs.spec import CALENDAR, OPTIONS, SCHEDULE, JobSpec, decode_spec
from cronwise.core.jobs.timetables import timetable_of

MOST_PARALLEL = 1000


class Progress(StrEnum):
    RUNNING = "running"
    DONE = "done"
    CANCELLED = "cancelled"


@dataclass
class Backfill:
    id: int
    job_id: int
    created_at: int
    schedule: str  # From `freeze_schedule` or `freeze_slots`.
    first: int
    last: int
    total: int
    parallel: int
    downstream: bool
    state: str
    cursor: int  # The last slot that was admitted.
    open_slots: list[int] = field(default_factory=list)  # Admitted slots that have not ended.
    others: list[int] = field(default_factory=list)  # The ids of further roots.
    succeeded: int = 0
    failed: int = 0
    skipped: int = 0
    finished_at: int | None = None

    @property
    def ended(self) -> int:
        return self.succeeded + self.failed + self.skipped

    def remaining(self) -> Iterator[int]:
        """The slots that have not been admitted, oldest first. They are computed lazily."""
        schedule = json.loads(self.schedule)
        if isinstance(schedule, list):
            yield from schedule[bisect_right(schedule, self.cursor) :]
            return
        timetable = timetable_of(decode_spec(schedule.pop("spec")), **schedule).unavoided()
        for slot in timetable.slots_after(self.cursor):
            if slot > self.last:
                return
            yield slot


def freeze_schedule(job: Job) -> str:
    """Copy the schedule, so that a later edit of the job does not change the backfill's slots."""
    timing = [key for key, option in OPTIONS.items() if option.section in (SCHEDULE, CALENDAR)]
    spec = JobSpec(command=":", **{key: getattr(job.spec, key) for key in timing})
    facts = {"zone": job.zone, "anchor": job.anchor, "seed": job.seed, "avoided": job.avoided}
    return json.dumps({"spec": spec.but(avoid=spec.avoid and "its calendar").encode(), **facts})


def freeze_slots(slots: list[int]) -> str:
    return json.dumps(slots)
