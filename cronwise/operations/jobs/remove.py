"""Removing jobs, with their history and logs."""

import shutil
import time
from contextlib import closing

from cronwise.background.observers import observe_all
from cronwise.background.settle import new_collector
from cronwise.core.jobs.job import Job
from cronwise.engine.workspace import Workspace
from cronwise.host.pause import pause
from cronwise.operations.jobs.lifecycle import cancel_jobs
from cronwise.operations.jobs.link_checks import refuse_if_depended_on
from cronwise.runner.link import tell_runner
from cronwise.runner.orders import Stop

_KILL_REMOVED_WITHIN = 2000

_WAIT_FOR_REMOVED = 10.0


def removable_jobs(space: Workspace, references: list[str]) -> list[Job]:
    """Find the jobs, and raise an error if another job depends on one of them."""
    jobs = space.jobs(references)
    refuse_if_depended_on(space.store, jobs)
    return jobs


def remove_jobs(space: Workspace, references: list[str]) -> list[Job]:
    """Their runs are stopped first, so that no process or log outlives its record."""
    removable_jobs(space, references)
    jobs = cancel_jobs(space, references, kill=True)
    ids = {job.id for job in jobs}
    deadline = time.monotonic() + _WAIT_FOR_REMOVED
    with closing(new_collector(space)) as collector:
        while time.monotonic() < deadline:
            collector.settle()
            running = [claim for claim in space.store.queue.claims() if claim.job_id in ids]
            if not running:
                break
            for claim in running:
                tell_runner(space.home, claim.runner, Stop(claim.id, _KILL_REMOVED_WITHIN))
            pause(0.05)
    with space.change() as now:
        refuse_if_depended_on(space.store, jobs)
        observe_all(space)
        for job in jobs:
            space.store.jobs.delete(job.id)
            space.store.events.add(now, "job.removed", job=job.name, by=space.actor)
    for job in jobs:
        shutil.rmtree(space.home.job_logs(job.id), ignore_errors=True)
    return jobs
