"""Why a run did not start, was stopped or went wrong.

A cause is stored, and decisions are made by its kind. Its sentence is only ever shown.
"""

from enum import StrEnum, auto
from typing import Any, NamedTuple

from cronwise.core.audience import with_flags
from cronwise.core.text import quoted
from cronwise.core.time.durations import format_duration


class CauseKind(StrEnum):
    """The values are stored, so a released one can never change."""

    # A slot was missed.
    CATCH_UP_SKIPS = auto()
    CATCH_UP_LATEST_ONLY = auto()
    CATCH_UP_LIMIT = auto()
    CATCH_UP_WINDOW = auto()
    ZONE_CHANGED = auto()
    PAUSED_FIRST = auto()
    RESUMED_FIRST = auto()
    CANCELLED_FIRST = auto()
    RESCHEDULED_FIRST = auto()
    # A run did not start.
    PAUSED = auto()
    CANCELLED = auto()
    AVOIDED = auto()
    BREAKER_OPEN = auto()
    QUEUE_FULL = auto()
    SUPERSEDED = auto()
    PREVIOUS_RUNNING = auto()
    PREVIOUS_QUEUED = auto()
    MAX_RUNNING = auto()
    MAX_QUEUED = auto()
    CATCH_UP_BACKLOG = auto()
    CONDITION_NOT_MET = auto()
    UNREADABLE = auto()
    RESTORED = auto()
    # Its flow decided.
    UPSTREAM_ENDED = auto()
    UPSTREAM_DID_NOT_RUN = auto()
    UPSTREAM_HAS_NO_RUN = auto()
    NO_LONGER_FOLLOWS = auto()
    OUTSIDE_BOUNDS = auto()
    INPUTS_TOO_LARGE = auto()
    FAIL_FAST = auto()
    INNER_RUN_ENDED = auto()
    OUTER_RUN_STOPPED = auto()
    ROOT_GONE = auto()
    BACKFILL_CANCELLED = auto()
    # It was stopped.
    TIMEOUT = auto()
    TIMEOUT_STARTING = auto()
    KILLED = auto()
    REPLACED = auto()
    STOPPED_TWICE = auto()
    CONTAINER_STOPPING = auto()
    SHUTDOWN = auto()
    LOGOUT = auto()
    OUT_OF_MEMORY = auto()
    # It was lost.
    RUNNER_DIED = auto()
    JOURNAL_GONE = auto()
    MACHINE_STOPPED = auto()
    LEASE_EXPIRED = auto()
    NODE_SILENT = auto()
    # Its runner reported an error, such as a missing folder.
    ERROR = auto()


_K = CauseKind
# For each kind: its word in JSON, if that is not simply the run's status, and its sentence.
WORDING: dict[CauseKind, tuple[str | None, str]] = {
    _K.CATCH_UP_SKIPS: (None, "late, and the catch-up policy is skip"),
    _K.CATCH_UP_LATEST_ONLY: (None, "late, and only the latest slot is caught up"),
    _K.CATCH_UP_LIMIT: (None, "late, and past the catch-up limit of {number}"),
    _K.CATCH_UP_WINDOW: (None, "late by more than the catch-up window of {duration}"),
    _K.ZONE_CHANGED: (None, "the system's zone changed"),
    _K.PAUSED_FIRST: (None, "the job was paused before it could run"),
    _K.RESUMED_FIRST: (None, "the job was resumed before it could run"),
    _K.CANCELLED_FIRST: (None, "the job was cancelled before it could run"),
    _K.RESCHEDULED_FIRST: (None, "the schedule was changed before it could run"),
    _K.PAUSED: ("paused", "the job was paused"),
    _K.CANCELLED: ("cancelled", "the job was cancelled"),
    _K.AVOIDED: ("avoided", "its {--avoid} calendar has {event}"),
    _K.BREAKER_OPEN: ("breaker_open", "its circuit breaker was open"),
    _K.QUEUE_FULL: ("queue_full", "the queue was full (max_queue_length)"),
    _K.SUPERSEDED: ("superseded", "it was superseded by a newer run"),
    _K.PREVIOUS_RUNNING: ("overlap", "the previous run was still running"),
    _K.PREVIOUS_QUEUED: ("overlap", "the previous run was still queued"),
    _K.MAX_RUNNING: ("overlap", "the job was at its limit of {number} at once (max-running)"),
    _K.MAX_QUEUED: ("overlap", "the job's queue was full at {number} (max-queued)"),
    _K.CATCH_UP_BACKLOG: ("overlap", "too many runs were already waiting to catch up"),
    _K.CONDITION_NOT_MET: ("condition", "{--when} did not succeed within {duration}: {text}"),
    _K.UNREADABLE: (None, "the job's definition cannot be read"),
    _K.RESTORED: (
        None,
        "the database was restored from a backup, which cannot tell whether it ran",
    ),
    _K.UPSTREAM_ENDED: ("upstream", "upstream {job} {ended}"),
    _K.UPSTREAM_DID_NOT_RUN: ("upstream", "upstream {job} did not run"),
    _K.UPSTREAM_HAS_NO_RUN: ("upstream", "upstream {job} has no run for this slot"),
    _K.NO_LONGER_FOLLOWS: (None, "the job no longer follows another, or cannot be read"),
    _K.OUTSIDE_BOUNDS: (None, "the slot is not between the job's {--start} and {--until}"),
    _K.INPUTS_TOO_LARGE: (None, "the values passed to it are over the limit of {number} KiB"),
    _K.FAIL_FAST: ("fail_fast", "its flow fails fast, and {job} {ended}"),
    _K.INNER_RUN_ENDED: (None, "in its flow, {run} {ended}"),
    _K.OUTER_RUN_STOPPED: (None, "{run}, which it is part of, was stopped"),
    _K.ROOT_GONE: (None, "the root of its flow is gone, or cannot be read"),
    _K.BACKFILL_CANCELLED: (None, "backfill {number} was cancelled by {text}"),
    _K.TIMEOUT: (None, "it ran past its timeout"),
    _K.TIMEOUT_STARTING: (None, "it ran past its timeout while it was still {text}"),
    _K.KILLED: (None, "killed by {text}"),
    _K.REPLACED: (None, "replaced by a newer run"),
    _K.STOPPED_TWICE: (None, "the {text} was told to stop twice"),
    _K.CONTAINER_STOPPING: (None, "the container was stopping"),
    _K.SHUTDOWN: ("shutdown", "the machine was shutting down"),
    _K.LOGOUT: ("logout", "the user had logged out"),
    _K.OUT_OF_MEMORY: ("out_of_memory", "it ran out of memory"),
    _K.RUNNER_DIED: (None, "its runner died while it ran"),
    _K.JOURNAL_GONE: (None, "its runner's journal is gone or unreadable"),
    _K.MACHINE_STOPPED: (None, "the machine or container stopped while it ran"),
    _K.LEASE_EXPIRED: (None, "its worker lost touch with the database, so it was stopped"),
    _K.NODE_SILENT: (None, "{text} was not heard from for {duration}"),
    _K.ERROR: (None, "{text}"),
}
UPSTREAM_KINDS = (_K.UPSTREAM_ENDED, _K.UPSTREAM_DID_NOT_RUN, _K.UPSTREAM_HAS_NO_RUN)
CATCH_UP_KINDS = (_K.CATCH_UP_SKIPS, _K.CATCH_UP_LATEST_ONLY, _K.CATCH_UP_LIMIT, _K.CATCH_UP_WINDOW)

_ENDINGS = {"succeeded": "succeeded", "failed": "failed", "timed_out": "timed out"}


class Cause(NamedTuple):
    kind: CauseKind
    text: str | None = None  # Words that are not ours: a name, a calendar's event, or output.
    number: int | None = None  # A limit, a duration or a backfill's id.
    # The other job that it refers to. The name is kept for when that job has been removed.
    job_id: int | None = None
    job: str | None = None
    run_id: int | None = None
    status: str | None = None  # How that job's run ended.

    @property
    def word(self) -> str | None:
        return WORDING[self.kind][0]

    def sentence(self) -> str:
        return with_flags(
            WORDING[self.kind][1],
            text=self.text,
            event=quoted(self.text) if self.text else "an event",
            number=self.number,
            duration=format_duration(self.number or 0),
            job=self.job,
            run=f"run {self.run_id} of {self.job}" if self.run_id else self.job,
            ended=ending_in_words(self.status),
        )

    def to_stored(self) -> dict[str, Any]:
        return {key: value for key, value in self._asdict().items() if value is not None}

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> "Cause":
        """Raises ValueError or TypeError if it is damaged."""
        cause = cls(**stored)._replace(kind=CauseKind(stored["kind"]))
        if not all(isinstance(each, int | None) for each in (cause.number, cause.job_id)):
            raise TypeError("a number is not one")
        return cause


def ending_in_words(status: str | None) -> str:
    return _ENDINGS.get(status or "", f"was {status}")
