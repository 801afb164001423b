"""Removing jobs, with their history and logs."""

import shutil
import time
from contextlib import closing
from functools import partial

from cronwise.background.observers import catch_up_with_events, observe_all
from cronwise.background.settle import new_collector
from cronwise.core.jobs.job import Job
from cronwise.engine.workspace import Workspace
from cronwise.host.pause import pause
from cronwise.operations.jobs.draft import Draft, change_jobs
from cronwise.operations.jobs.editor import Editor
from cronwise.operations.jobs.lifecycle import cancel_jobs
from cronwise.operations.jobs.link_checks import refuse_if_depended_on
from cronwise.runner.link import tell_runner
from cronwise.runner.orders import Stop
from cronwise.store.events import event_row

_KILL_REMOVED_WITHIN = 2000

_WAIT_FOR_REMOVED = 10.0
_ROWS_PER_STEP, _JOBS_PER_STEP = 2000, 1000


def removable_jobs(space: Workspace, references: list[str]) -> list[Job]:
    """Find the jobs, and raise an error if another job depends on one of them."""
    jobs = space.jobs(references)
    refuse_if_depended_on(Editor(space), jobs)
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
    _delete_history(space, sorted(ids))
    change_jobs(space, partial(_plan_deletion, jobs))
    for job in jobs:
        shutil.rmtree(space.home.job_logs(job.id), ignore_errors=True)
    return jobs


def _delete_history(space: Workspace, job_ids: list[int]) -> None:
    """If the command is killed meanwhile, the jobs stay, cancelled, with part of their history."""

    def step(now: int) -> bool:
        observe_all(space)
        if not space.store.jobs.delete_history(job_ids[-_JOBS_PER_STEP:], _ROWS_PER_STEP):
            del job_ids[-_JOBS_PER_STEP:]
        return bool(job_ids)

    catch_up_with_events(space)
    space.in_steps(step)


def _plan_deletion(jobs: list[Job], draft: Draft) -> None:
    space = draft.space
    refuse_if_depended_on(draft, jobs)
    draft.other_writes += [
        partial(observe_all, space),
        partial(space.store.jobs.delete, [job.id for job in jobs]),
    ]
    draft.other_events += [
        event_row(draft.now, "job.removed", None, job.name, None, {"by": space.actor})
        for job in jobs
    ]
