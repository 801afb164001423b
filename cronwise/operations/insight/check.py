"""One verdict on the scheduler and its jobs, for monitoring."""

from typing import Any, NamedTuple

from cronwise.core.jobs.job import Job, State
from cronwise.core.model.cause import ending_in_words
from cronwise.core.model.run import FAILURES
from cronwise.core.text import counted
from cronwise.core.time.durations import format_duration
from cronwise.engine.workspace import Workspace
from cronwise.operations.insight.blocked import blocked_jobs
from cronwise.operations.insight.health import scheduler_health

_SHOWN = 3


class Complaint(NamedTuple):
    kind: str
    message: str
    job: str | None = None


class Verdict(NamedTuple):
    complaints: list[Complaint]
    jobs: int | None  # How many were checked. None if only the scheduler was.
    full_pool: str | None

    def summary(self) -> str:
        parts = [each.message for each in self.complaints[:_SHOWN]]
        if more := len(self.complaints[_SHOWN:]):
            parts.append(f"and {counted(more, 'more problem')}")
        if not parts:
            parts = ["the scheduler is working"]
            parts += [] if self.jobs is None else [f"{counted(self.jobs, 'job')} checked"]
            parts += [self.full_pool.rstrip(".")] if self.full_pool else []
        return "; ".join(parts)

    def to_json(self) -> dict[str, Any]:
        return {
            "healthy": not self.complaints,
            "message": self.summary(),
            "jobs": self.jobs,
            "problems": [each._asdict() for each in self.complaints],
        }


def check_scheduler(space: Workspace) -> Verdict:
    health = scheduler_health(space)
    complaints = [Complaint(s.fault, s.problem.message.rstrip(".")) for s in health.symptoms]
    return Verdict(complaints, None, health.full_pool)


def check_with_jobs(space: Workspace, references: list[str], max_age: int | None) -> Verdict:
    """Without references it checks the active jobs, since no success is expected of the others."""
    jobs = space.jobs(references) or [
        job for job in space.store.jobs.all(ended_too=False) if job.state == State.ACTIVE
    ]
    verdict, blocked = check_scheduler(space), blocked_jobs(space)
    found = (_complaint(space, job, blocked.get(job.id), max_age) for job in jobs)
    return verdict._replace(complaints=[*verdict.complaints, *filter(None, found)], jobs=len(jobs))


def _complaint(
    space: Workspace, job: Job, blocked_on: str | None, max_age: int | None
) -> Complaint | None:
    standing, name = space.store.standing, job.name
    if job.problem():
        return Complaint("failing", f"the definition of {name} cannot be read", name)
    if blocked_on:
        return Complaint("blocked", f"{name} is blocked {blocked_on}", name)
    last = standing.newest(job.id)
    if last and last.status in FAILURES:
        return Complaint("failing", f"run {last.id} of {name} {ending_in_words(last.status)}", name)
    if max_age is None:
        return None
    # The alert state remembers a success that has been pruned from the history.
    succeeded_at = last.finished_at if last else space.store.alert_states.get(job.id).succeeded_at
    if succeeded_at is None or space.clock() - succeeded_at > max_age:
        message = f"{name} has had no success within {format_duration(max_age)}"
        return Complaint("stale", message, name)
    return None
