"""Starting and stopping runs by hand."""

import os
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress

from cronwise.core.errors import CronwiseError
from cronwise.core.run import UNFINISHED, Outcome, Run, Status, Trigger
from cronwise.core.text import quoted
from cronwise.host.pause import pause
from cronwise.host.presence import daemon_info
from cronwise.operations.admission import Moment, enqueue
from cronwise.operations.collector import Collector
from cronwise.operations.endings import drop_queued, finish, move_on, stop_running
from cronwise.operations.retention import prune
from cronwise.operations.stand_in import StandIn
from cronwise.operations.states import refuse_if_cancelled
from cronwise.operations.workspace import Workspace
from cronwise.runner.logs import LogReader
from cronwise.store.database import StoreUnavailable

POLL = 0.02


def request_run(space: Workspace, reference: str) -> Run:
    """Queue a run for now, under the job's overlap policy, leaving its schedule alone."""
    workers = (daemon_info(space.home) or {}).get("workers", space.config.workers)
    with space.change() as now:
        job = space.job(reference)
        refuse_if_cancelled(job)
        moment = Moment(now, f"manual.{os.urandom(4).hex()}", workers)
        run_id = enqueue(space.store, job, [(now, Trigger.MANUAL)], moment)
        space.store.events.add(now, "run.requested", job.id, job.name, run_id, by=space.actor)
        return space.run(str(run_id))


def see_through(
    space: Workspace, first: Run, interrupted: Callable[[], bool]
) -> Iterator[bytes | Run]:
    """Yield the output of each attempt, and then the attempt as it ended.

    While there is no daemon, do a daemon's work for the run, its alerts included.
    """
    run: Run | None = first
    with closing(StandIn(space)) as stand_in:
        while run:
            ended = yield from _see_attempt_through(space, run, stand_in, interrupted)
            yield ended
            later = space.store.history.attempts(ended)
            run = next((each for each in later if each.attempt > ended.attempt), None)
        with suppress(StoreUnavailable):  # The outbox keeps them meanwhile.
            while stand_in.deliver_for(first) and not interrupted():
                pause(POLL)


def _see_attempt_through(
    space: Workspace, run: Run, stand_in: StandIn, interrupted: Callable[[], bool]
) -> Generator[bytes, None, Run]:
    log, stopping = LogReader(space.home.job_logs(run.job_id), run.id), False
    while run.status in UNFINISHED:
        with suppress(StoreUnavailable):  # The journal keeps the result meanwhile.
            if interrupted() and not stopping:
                with space.change() as now:
                    _stop(space, space.run(str(run.id)), now)
                stopping = True
            stand_in.work_for(run)
        yield from log.read()
        pause(POLL)
        run = space.store.history.get(run.id) or run._replace(status=Status.LOST)
    yield from log.read(run.output_size)
    return run


def tidy_without_daemon(space: Workspace) -> None:
    """Retention must hold for those who only ever use `cronwise run`, too."""
    if daemon_info(space.home) is None:
        with suppress(StoreUnavailable):
            for _ in prune(space):
                pass


def kill_job(space: Workspace, reference: str) -> list[Run]:
    with space.change() as now:
        job, reason = space.job(reference), f"killed by {space.actor}"
        running = stop_running(space.store, job, reason)
        running += drop_queued(space.store, job, Status.CANCELLED, reason, now, only_waiting=True)
        move_on(space.store, job.id, job.name, now)
    if not running:
        raise CronwiseError(f"job {quoted(job.name)} is not running.")
    return _pass_on(space, running)


def kill_run(space: Workspace, reference: str) -> list[Run]:
    with space.change() as now:
        run = space.run(reference)
        if run.status not in UNFINISHED:
            raise CronwiseError(f"run {run.id} is not running: its status is {run.status}.")
        _stop(space, run, now)
    return _pass_on(space, [run])


def _stop(space: Workspace, run: Run, now: int) -> None:
    reason = f"killed by {space.actor}"
    if run.status == Status.RUNNING:
        space.store.queue.ask_to_stop(run.id, reason)
    elif run.status == Status.QUEUED:
        finish(space.store, run, Outcome(Status.CANCELLED, now, reason), now)
        move_on(space.store, run.job_id, run.job, now)


def _pass_on(space: Workspace, runs: list[Run]) -> list[Run]:
    """Tell the runners, and give the runs a moment, since most end at once."""
    deadline = time.monotonic() + 0.5
    with closing(Collector(space)) as collector:
        while True:
            collector.settle()
            runs = [space.store.history.get(run.id) or run for run in runs]
            if time.monotonic() > deadline or all(run.status not in UNFINISHED for run in runs):
                return runs
            pause(POLL)
