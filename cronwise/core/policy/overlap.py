"""What a new run does while earlier runs of its job are unfinished."""

from typing import NamedTuple

from cronwise.core.jobs.spec import JobSpec
from cronwise.core.model.run import Trigger

# How many runs may queue behind a catch-up, on top of the catch-up itself.
MOST_BEHIND_CATCH_UP = 1000
# How each of `judge`'s reasons begins.
OVERLAP_REFUSALS = ("too many runs", "the job was at", "the job's queue", "the previous run")


class Load(NamedTuple):
    """The runs in a job's line. All counts but the last leave out guests."""

    running: int = 0
    queued: int = 0
    catching_up: int = 0  # How many of those are late slots.
    waiting: int = 0  # How many of those queued wait only for a retry or a condition.
    guests: int = 0  # Of a backfill or a nested flow.

    @property
    def total(self) -> int:
        return self.running + self.queued


class Verdict(NamedTuple):
    refusal: str | None = None  # Why the run is skipped, if it is.
    replaces: bool = False  # The earlier runs are stopped.
    at_once: int = 1  # It starts when fewer than this many earlier runs are unfinished.


def most_at_once(spec: JobSpec, workers: int) -> int:
    return (spec.max_running or max(1, workers // 2)) if spec.overlap == "allow" else 1


def judge(spec: JobSpec, trigger: Trigger, load: Load, workers: int) -> Verdict:
    is_behind = trigger == Trigger.CATCH_UP or load.catching_up or load.waiting
    if spec.catch_up == "all" and is_behind:
        if load.queued >= spec.catch_up_limit + MOST_BEHIND_CATCH_UP:
            return Verdict("too many runs were already waiting to catch up")
        return Verdict()
    if spec.overlap == "allow":
        most = most_at_once(spec, workers)
        if load.total >= most:
            return Verdict(f"the job was at its limit of {most} at once (max-running)")
        return Verdict(at_once=most)
    if not load.total:
        return Verdict()
    if spec.overlap == "replace":
        return Verdict(replaces=True)
    if spec.overlap == "queue":
        if load.queued >= spec.max_queued:
            return Verdict(f"the job's queue was full at {spec.max_queued} (max-queued)")
        return Verdict()
    return Verdict(f"the previous run was still {'running' if load.running else 'queued'}")
