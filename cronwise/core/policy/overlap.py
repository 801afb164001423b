"""What a new run does while earlier runs of its job are unfinished."""

from typing import NamedTuple

from cronwise.core.jobs.spec import JobSpec
from cronwise.core.model.cause import Cause, CauseKind
from cronwise.core.model.run import Trigger

# How many runs may queue behind a catch-up, on top of the catch-up itself.
MAX_QUEUED_BEHIND_CATCH_UP = 1000


class Load(NamedTuple):
    """The runs in a job's queue. All counts but the last leave out backfill and nested runs."""

    running: int = 0
    queued: int = 0
    catching_up: int = 0  # How many of these runs are for late slots.
    waiting: int = 0  # How many queued runs wait only for a retry or a condition.
    backfill_or_nested: int = 0

    @property
    def total(self) -> int:
        return self.running + self.queued


class Verdict(NamedTuple):
    refusal: Cause | None = None  # Why the run is skipped, if it is.
    replaces: bool = False  # The earlier runs are stopped.
    at_once: int = 1  # The run starts when fewer than this many earlier runs are unfinished.


def max_concurrent_runs(spec: JobSpec, workers: int) -> int:
    return (spec.max_running or max(1, workers // 2)) if spec.overlap == "allow" else 1


def is_catching_up(spec: JobSpec, load: Load) -> bool:
    """Whether the job's runs must go one at a time, whatever its overlap policy."""
    return spec.catch_up == "all" and bool(load.catching_up or load.waiting)


def judge(spec: JobSpec, trigger: Trigger, load: Load, workers: int) -> Verdict:
    if is_catching_up(spec, load) or (spec.catch_up == "all" and trigger == Trigger.CATCH_UP):
        if load.queued >= spec.catch_up_limit + MAX_QUEUED_BEHIND_CATCH_UP:
            return Verdict(Cause(CauseKind.CATCH_UP_BACKLOG))
        return Verdict()
    if spec.overlap == "allow":
        most = max_concurrent_runs(spec, workers)
        if load.total >= most:
            return Verdict(Cause(CauseKind.MAX_RUNNING, number=most))
        return Verdict(at_once=most)
    if not load.total:
        return Verdict()
    if spec.overlap == "replace":
        return Verdict(replaces=True)
    if spec.overlap == "queue":
        if load.queued >= spec.max_queued:
            return Verdict(Cause(CauseKind.MAX_QUEUED, number=spec.max_queued))
        return Verdict()
    return Verdict(Cause(CauseKind.PREVIOUS_RUNNING if load.running else CauseKind.PREVIOUS_QUEUED))
