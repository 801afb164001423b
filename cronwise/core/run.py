"""A run: one attempt at one slot, or the record of slots that did not run."""

from enum import StrEnum
from typing import NamedTuple


class Status(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    TIMED_OUT = "timed_out"
    CANCELLED = "cancelled"
    SKIPPED = "skipped"
    MISSED = "missed"
    LOST = "lost"


UNFINISHED = (Status.QUEUED, Status.RUNNING)
FAILURES = (Status.FAILED, Status.TIMED_OUT, Status.LOST)


class Trigger(StrEnum):
    SCHEDULE = "schedule"
    CATCH_UP = "catch_up"
    MANUAL = "manual"


class Stretch(NamedTuple):
    """Consecutive slots of one job."""

    first: int
    last: int
    slots: int


class Outcome(NamedTuple):
    """How a run ended."""

    status: Status
    finished_at: int
    reason: str | None = None
    started_at: int | None = None
    exit_code: int | None = None
    signal: int | None = None
    output_size: int = 0  # What the job wrote.
    log_size: int = 0  # How much of that was kept.


class Run(NamedTuple):
    id: int
    job_id: int
    job: str
    revision: int
    origin: str
    slot: int
    attempt: int
    trigger: str
    status: str
    reason: str | None
    last_slot: int
    slots: int
    started_at: int | None
    finished_at: int | None
    exit_code: int | None
    signal: int | None
    output_size: int
    log_size: int


class Glance(NamedTuple):
    """As much of a run as a list of thousands of jobs has time for."""

    id: int
    status: str
    finished_at: int | None


class Claim(NamedTuple):
    """A run that has been handed to a runner, and whose end is not yet recorded."""

    id: int
    job_id: int
    job: str
    runner: str
    takes_worker: bool
    started_at: int
    stop_reason: str | None  # Set once someone has asked for it to be stopped.
    abandoned_at: int | None  # When its processes were sent TERM because its runner died.
