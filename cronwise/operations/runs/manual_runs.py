"""Starting and stopping runs by hand."""

import time
from contextlib import closing, suppress

from cronwise.background.retention import prune
from cronwise.background.settle import new_collector
from cronwise.core.audience import worded
from cronwise.core.errors import BadInput, CronwiseError
from cronwise.core.jobs.job import Job
from cronwise.core.jobs.spec import OPTIONS
from cronwise.core.model.cause import Cause, CauseKind
from cronwise.core.model.origin import Origin
from cronwise.core.model.run import UNFINISHED, Run, Status, Trigger
from cronwise.core.model.waits import Wait
from cronwise.core.options.kinds import Context
from cronwise.core.options.period import read_at
from cronwise.core.text import quoted
from cronwise.engine.flows.graph import Graph
from cronwise.engine.runs.admission import Moment, enqueue
from cronwise.engine.runs.transitions import drop_queued, note_stop, stop_run, stop_running
from cronwise.engine.workspace import Workspace
from cronwise.host.acting_as_owner import require_readable_installation
from cronwise.host.pause import pause
from cronwise.operations.access.redaction import refuse_to_start_others
from cronwise.operations.jobs.lifecycle import refuse_if_cancelled
from cronwise.operations.runs.wait import POLL
from cronwise.store.db.database import StoreUnavailable
from cronwise.store.values import encode_values


def request_run(
    space: Workspace,
    reference: str,
    downstream: bool = False,
    at: str | None = None,
    env: object = None,
    zone: str | None = None,
) -> Run:
    """Queue a run, under the job's overlap policy, leaving its schedule alone.

    It is for the slot `at`, which is read in `zone` or else the schedule's, or for now. Every run
    of its flow gets the variables in `env`.
    """
    variables = _read_variables(env) if env else None
    if is_inline := space.needs_inline_scheduler():
        require_readable_installation()
    workers = (space.daemon() or {}).get("workers", space.config.workers)
    with space.change() as now:
        job = space.job(reference)
        refuse_if_cancelled(job)
        if downstream:
            refuse_to_start_others(space, job.id)
        slot = now if at is None else slot_at(space, job, at, zone)
        origin, config = Origin.manual(at is not None), space.config.but(workers=workers or 1)
        moment = Moment(now, origin, config, variables=variables)
        run_id = enqueue(space.store, job, [(slot, Trigger.MANUAL)], moment, alone=not downstream)
        space.store.events.add(
            now, "run.requested", job.id, job.name, run_id, by=space.actor, inline=is_inline or None
        )
        return space.run(str(run_id))


def _read_variables(env: object) -> str | None:
    variables = OPTIONS["env"].read(env, Context())
    if own := [name for name in variables if name.startswith("CRONWISE_") or name == "TRACEPARENT"]:
        raise BadInput(f"cronwise sets {own[0]} itself.", worded("Choose the slot with --at."))
    return encode_values(variables)


def slot_at(space: Workspace, job: Job, at: str, zone: str | None) -> int:
    """The first slot in that day or minute, or else that very time."""
    root = Graph(space.store).first_root(job)
    period = read_at(at, Context(space.clock(), zone or root.zone))
    slot = root.timetable().unavoided().after(period.first - 1)
    return slot if slot is not None and period.holds(slot) else period.first


def tidy_without_daemon(space: Workspace) -> None:
    """Prune if there is no daemon, so that retention also works with only `cronwise run`."""
    if space.needs_inline_scheduler():
        with suppress(StoreUnavailable):
            for _ in prune(space):
                pass


def kill_job(space: Workspace, reference: str) -> list[Run]:
    with space.change() as now:
        job, cause = space.job(reference), Cause(CauseKind.KILLED, space.actor)
        running = stop_running(space.store, job, cause)
        running += drop_queued(
            space.store, job, Status.CANCELLED, cause, now, _waits_for_more_than_a_worker
        )
        note_stop(space.store, running, space.actor, now)
    if not running:
        raise CronwiseError(f"job {quoted(job.name)} is not running.")
    return _forward_stop(space, running)


def _waits_for_more_than_a_worker(run: Run) -> bool:
    return run.wait not in (Wait.WORKER, Wait.EARLIER_RUN)


def runs_to_kill(unfinished: list[Run]) -> list[Run]:
    """Of a job's runs, those that `kill_job` stops or else those that wait for a worker."""
    going = [run for run in unfinished if not run.stop_cause]
    first = list(filter(_waits_for_more_than_a_worker, going))
    return first or [run for run in going if run.wait == Wait.WORKER]


def kill_unless_ended(space: Workspace, references: list[str]) -> None:
    """For runs that the user saw a moment ago, so one that has ended since is no error."""
    with space.change() as now:
        runs = [run for run in map(space.run, references) if run.status in UNFINISHED]
        _kill(space, runs, now)
    _forward_stop(space, runs)


def _kill(space: Workspace, runs: list[Run], now: int) -> None:
    note_stop(space.store, runs, space.actor, now)
    for run in runs:
        stop_run(space.store, run.id, Cause(CauseKind.KILLED, space.actor), now)


def kill_run(space: Workspace, reference: str) -> list[Run]:
    with space.change() as now:
        run = space.run(reference)
        if run.status not in UNFINISHED:
            raise CronwiseError(f"run {run.id} is not running: its status is {run.status}.")
        _kill(space, [run], now)
    return _forward_stop(space, [run])


def out_of_reach(space: Workspace, runs: list[Run]) -> list[str]:
    """A warning for each silent worker that has one of these runs."""
    if (cluster := space.store.cluster) is None:
        return []
    ids = {run.id for run in runs}
    return [
        f"{node.name} is silent, so its runs stop only when their lease ends."
        for node in cluster.nodes.all()
        if node.state(space.clock()) == "silent"
        and any(held.id in ids for held in cluster.orders.held_by(node.key).values())
    ]


def _forward_stop(space: Workspace, runs: list[Run]) -> list[Run]:
    """Forward the stop requests to the runners, and wait briefly, as most runs end at once."""
    deadline = time.monotonic() + 0.5
    with closing(new_collector(space)) as collector:
        while True:
            collector.settle()
            runs = [space.store.history.get(run.id) or run for run in runs]
            if time.monotonic() > deadline or all(run.status not in UNFINISHED for run in runs):
                return runs
            pause(POLL)
