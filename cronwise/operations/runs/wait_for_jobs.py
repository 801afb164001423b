"""Waiting until jobs have nothing left to run."""

from collections.abc import Callable
from contextlib import closing, suppress
from typing import NamedTuple

from cronwise.core.errors import CronwiseError
from cronwise.core.jobs.job import Job, State
from cronwise.core.model.graph import reachable
from cronwise.core.model.run import Run
from cronwise.core.text import counted, quoted
from cronwise.core.time.display import relative
from cronwise.engine.flows.graph import Graph
from cronwise.engine.workspace import Workspace
from cronwise.host.pause import pause
from cronwise.operations.jobs.selection import Selection, select_jobs
from cronwise.operations.runs.inline import InlineScheduler
from cronwise.operations.workspaces import daemon_warning
from cronwise.store.db.database import StoreUnavailable

_POLL = 0.1  # Seconds.


class NothingWillStart(CronwiseError):
    pass


class Listener(NamedTuple):
    say: Callable[[str], None]
    on_poll: Callable[[list[Run]], None]  # It gets the unfinished runs.


def wait_for_jobs(space: Workspace, references: list[str], listener: Listener) -> list[Run]:
    """Returns the last attempt of each job's newest run, in the order in which they ended.

    Without references, a one-time job that failed earlier counts until it has been dealt with, so
    that the result does not depend on how soon after `at` this was called.
    """
    store = space.store
    if references:
        chosen = select_jobs(space, Selection(references, False, [], None))
        jobs = {job.id: job for job in space.jobs(chosen)}
        graph = Graph(store)
        names = reachable([job.name for job in jobs.values()], graph.upstream)
        _wait(space, [job.id for job in map(graph.job, names) if job], listener)
    else:
        jobs = {job.id: job for job in store.jobs.one_time_and_open() if _is_one_time(job)}
        while any(_work_left(space, list(jobs))):
            _wait(space, list(jobs), listener)
            jobs |= {job.id: job for job in store.jobs.one_time_and_open() if _is_one_time(job)}
    ended = store.jobs.these(jobs).values()
    for job in ended:
        if job.state in (State.PAUSED, State.CANCELLED) and job.cursor < (job.one_time_at or 0):
            if references:
                raise NothingWillStart(f"job {quoted(job.name)} is {job.state}, and has not run.")
            listener.say(f"Job {quoted(job.name)} is {job.state}, so it was not waited for.")
    results = filter(None, (_result(space, job) for job in ended))
    return sorted(results, key=lambda run: (run.finished_at or 0, run.id))


def _is_one_time(job: Job) -> bool:
    return job.one_time_at is not None


def _work_left(space: Workspace, job_ids: list[int]) -> tuple[list[Job], list[Run]]:
    """The one-time jobs that are not yet due, and the unfinished runs.

    A job's slot becomes a run in one commit, so read in this order, it is seen as one or the other.
    """
    jobs = space.store.jobs.these(job_ids).values()
    coming = [job for job in jobs if _is_one_time(job) and job.next_run_at() is not None]
    return coming, space.store.history.unfinished_among(job_ids)


def _wait(space: Workspace, job_ids: list[int], listener: Listener) -> None:
    coming, runs = _work_left(space, job_ids)
    if coming and (no_daemon := daemon_warning(space)):
        message = f"{quoted(coming[0].name)} would never start, as {no_daemon.message}"
        raise NothingWillStart(message, no_daemon.fix)
    if last := max(coming, key=lambda job: job.next_run_at() or 0, default=None):
        when = relative(last.next_run_at() or 0, space.clock())
        count = counted(len({*(job.id for job in coming), *(run.job_id for run in runs)}), "job")
        listener.say(f"Waiting for {count}. The last to be due is {last.name}, {when}.")
    had_daemon = True
    with closing(InlineScheduler(space)) as inline:
        while coming or runs:
            with suppress(StoreUnavailable):  # The journal keeps the results meanwhile.
                if runs:
                    inline.work_for(runs)
            no_daemon = daemon_warning(space) if coming else None
            if no_daemon and had_daemon:
                listener.say(f"Still waiting, but {no_daemon}")
            had_daemon = not no_daemon
            listener.on_poll(runs)
            pause(_POLL)
            coming, runs = _work_left(space, job_ids)


def _result(space: Workspace, job: Job) -> Run | None:
    """A slot that was skipped because the job was running does not count, nor one of a pause."""
    ignored = ("overlap",) if _is_one_time(job) else ("overlap", "paused")
    ended = (run for run in space.store.history.newest(job.id, limit=100) if run.finished_at)
    return next((run for run in ended if run.cause_word not in ignored), None)
