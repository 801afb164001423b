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
    UPSTREAM = "upstream"
    BACKFILL = "backfill"


class Wait(StrEnum):
    """What a run waits for, holding no worker."""

    RETRY = "retry"
    CONDITION = "when"
    UPSTREAM = "upstream"  # It is not in its job's line yet.
    NEEDS = "needs"
    FLOW = "flow"  # It is running, and has no process.


class SlotRange(NamedTuple):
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
    duration: int | None = None  # By a clock that is never stepped, and stands still in sleep.
    cpu_time: int | None = None
    peak_memory: int | None = None  # In bytes, of its largest process.
    outputs: str | None = None  # The values that it passes on, as JSON.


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
    created_at: int
    due_at: int | None  # The slot plus its jitter, or the end of a retry's delay.
    ready_at: int | None  # From when it needed only a worker.
    held: bool | None  # It waits for earlier runs of its job.
    waits_for: str | None
    unresolved: str | None  # Of a failure: `retrying`, or `dead` for a dead letter.
    by_hand: bool | None  # An attempt that `cronwise retry` asked for.
    duration: int | None
    cpu_time: int | None
    peak_memory: int | None
    trace: str | None
    stop_reason: str | None
    root: int | None  # The job that its flow began with. Without one, it starts no other job.
    root_priority: int | None
    aged_priority: int | None
    lane: str | None
    outputs: str | None


class RunSummary(NamedTuple):
    """As much of a run as a list of thousands of jobs has time for."""

    id: int
    status: str
    finished_at: int | None


class Claim(NamedTuple):
    """A run that has been handed to a runner, and whose end is not yet recorded."""

    id: int
    job_id: int
    job: str
    attempt: int
    runner: str
    started_at: int
    stop_reason: str | None  # Set once someone has asked for it to be stopped.
    abandoned_at: int | None  # When its processes were sent TERM because its runner died.
    is_plain: bool  # If it succeeds, nothing else changes: no line, streak, flow or job's state.


def traceparent(trace: str, run_id: int) -> str:
    """W3C's. The runs of a flow share a trace, in which each attempt is a span."""
    return f"00-{trace}-{run_id:016x}-01"
