"""`keep_done`: removing one-time jobs some time after they have ended."""

import shutil

from cronwise.core.time.durations import format_duration
from cronwise.engine.workspace import Workspace
from cronwise.host.config import Unset
from cronwise.runner.logs import delete_logs_of_sizes

_JOBS_EXAMINED = 100
_RUNS_DELETED = 10


def remove_done_jobs(space: Workspace, trusted_time: int, after: int) -> int | None:
    """Take one step among the jobs with ids above `after`, in the caller's transaction.

    Returns the id to go on from, or None if no job is left.
    """
    store, keep, budget = space.store, space.config.keep_done, _RUNS_DELETED
    if isinstance(keep, Unset):  # An upgrade must not remove what the user expects to stay.
        after = max(after, store.done_jobs.last_before_upgrade())
    job_ids, reached = store.done_jobs.removable(trusted_time - keep, after, _JOBS_EXAMINED)
    for job_id in job_ids:
        if budget <= 0:
            return job_id - 1
        job, folder = store.jobs.get(job_id), space.home.job_logs(job_id)
        if job is None or job.option_if_set("at") is None:
            budget -= 1
            continue
        runs = store.pruning.oldest_of_job(job_id, _RUNS_DELETED + 1)
        if len(runs) > _RUNS_DELETED:  # It was run again by hand, and takes several steps.
            store.pruning.delete_runs(runs[:-1])
            delete_logs_of_sizes(folder, {run.run_id: run.log_size for run in runs[:-1]})
            return job_id - 1
        store.jobs.delete([job_id])
        reason = f"it had been done for longer than keep_done ({format_duration(keep)})"
        store.events.add(space.clock(), "job.removed", job=job.name, reason=reason)
        shutil.rmtree(folder, ignore_errors=True)  # Before the commit, so no log is left behind.
        budget -= max(1, len(runs))
    return reached
