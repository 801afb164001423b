"""A run: one attempt at one slot, or the record of slots that did not run."""

from enum import StrEnum
from typing import NamedTuple

from cronwise.core.model.cause import Cause, CauseKind
from cronwise.core.model.lanes import Lane
from cronwise.core.model.origin import Origin
from cronwise.core.model.run_state import RunState
from cronwise.core.model.waits import Wait, known_wait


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
VERDICTS = (Status.SUCCEEDED, *FAILURES)  # Only these tell whether a job works.


class Trigger(StrEnum):
    SCHEDULE = "schedule"
    CATCH_UP = "catch_up"
    MANUAL = "manual"
    UPSTREAM = "upstream"
    BACKFILL = "backfill"


class LogRemoval(StrEnum):
    """Why cronwise no longer has a run's log. The values are stored."""

    PRUNED = "pruned"
    RESTORED = "restored"


class SlotRange(NamedTuple):
    """Consecutive slots of one job."""

    first: int
    last: int
    slots: int


class Outcome(NamedTuple):
    """How a run ended."""

    status: Status
    finished_at: int
    cause: Cause | None = None
    started_at: int | None = None
    exit_code: int | None = None
    signal: int | None = None
    output_size: int = 0  # How much the job wrote.
    log_size: int = 0  # How much of that was kept, plus the disk that its times use.
    duration: int | None = None  # By a monotonic clock, which stops during sleep.
    cpu_time: int | None = None
    peak_memory: int | None = None  # In bytes: of its cgroup, or else of its largest process.
    outputs: str | None = None  # The values that it passes on, as JSON.


class Run(NamedTuple):
    id: int
    job_id: int
    job: str
    revision: int
    slot: int
    attempt: int
    trigger: str
    status: str
    state: str  # A `RunState`.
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
    waits_for: str | None  # The `Wait` that it is in, or will begin once it is no longer held.
    waiting_since: int | None  # When it began to wait for `--when`.
    by_hand: bool | None  # An attempt that `cronwise retry` asked for.
    duration: int | None
    cpu_time: int | None
    peak_memory: int | None
    trace: str | None  # A row that was never queued has none.
    root: int | None  # The job that its flow began with. Without one, it starts no other job.
    root_priority: int | None
    aged_priority: int | None
    outputs: str | None
    variables: str | None  # Those that `run --env` gave to its flow, as JSON.
    mail_error: str | None
    origin: Origin
    lane: Lane
    cause: Cause | None
    stop_cause: Cause | None  # Set once someone has asked for it to be stopped.

    @property
    def reason(self) -> str | None:
        """The reason to display. Code must decide by `cause`, never by this text."""
        unmailed = self.mail_error and f"its output was not mailed: {self.mail_error}"
        return "; ".join(filter(None, [self.cause and self.cause.sentence(), unmailed])) or None

    @property
    def cause_word(self) -> str | None:
        """The stable word for its reason, which scripts may rely on."""
        if self.cause is None and not self.mail_error:
            return None
        return (self.cause and self.cause.word) or self.status

    def has_cause(self, *kinds: CauseKind) -> bool:
        return self.cause is not None and self.cause.kind in kinds

    def was_stopped_for(self, kind: CauseKind) -> bool:
        return self.stop_cause is not None and self.stop_cause.kind == kind

    def as_cause(self, kind: CauseKind) -> Cause:
        """A cause for another run, which refers to this one."""
        return Cause(kind, job_id=self.job_id, job=self.job, run_id=self.id, status=self.status)

    @property
    def wait(self) -> Wait | None:
        """What it waits for, while it is queued."""
        match self.state:
            case RunState.JOINING:
                return Wait.UPSTREAM
            case RunState.HELD:
                return Wait.EARLIER_RUN
            case RunState.WAITING | RunState.CHECKING:
                return known_wait(self.waits_for)
            case RunState.READY:
                return Wait.RESOURCE if self.lane.resources else Wait.WORKER
        return None

    def waited(self, now: int) -> int | None:
        """For how long it was due, with its upstreams done, before it started or was dropped."""
        if self.due_at is None or self.state == RunState.JOINING or self.trace is None:
            return None
        return max(0, (self.started_at or self.finished_at or now) - self.due_at)

    @property
    def is_subflow(self) -> bool:
        """Whether it started as a `--flow` run, and so has no process or log."""
        return self.waits_for == Wait.FLOW

    @property
    def is_dead_letter(self) -> bool:
        return self.state == RunState.DEAD


class RunSummary(NamedTuple):
    """The few columns of a run that a list of thousands of jobs has time to read."""

    id: int
    status: str
    finished_at: int | None
    slot: int  # The last, if the row has several.
    is_rerun: bool  # A retry, a backfill or `run --at`, which may be for an old slot.


class Claim(NamedTuple):
    """A run that has been handed to a runner, and whose end is not yet recorded."""

    id: int
    job_id: int
    job: str
    attempt: int
    runner: str
    started_at: int
    abandoned_at: int | None  # When its processes were sent TERM because its runner died.
    stop_cause: Cause | None  # Set once someone has asked for it to be stopped.
    is_ahead: bool = False  # It was claimed ahead, and is not yet known to have started.
    due_at: int | None = None  # None for a catch-up run.


def traceparent(trace: str, run_id: int) -> str:
    """A W3C trace context. The runs of a flow share a trace, in which each attempt is a span."""
    return f"00-{trace}-{run_id:016x}-01"
